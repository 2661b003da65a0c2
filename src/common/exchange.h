/*
 * The way of one collective's data through one node. Each node adds its data to
 * its children's and sends that up the tree; the root sends the whole down.
 * Once a subtree has too much for that, only sizes go up and offsets come down,
 * and spread.h moves the data.
 */
#ifndef WIREUP_EXCHANGE_H
#define WIREUP_EXCHANGE_H

#include "common/spread.h"
#include "common/tuning.h"

enum {
	EXCHANGE_KEY_SIZE = 16,
	/* Message type, key, sequence number. */
	EXCHANGE_HEADING_SIZE = 4 + EXCHANGE_KEY_SIZE + 4,
	EXCHANGE_AWAITED_MAX = 2 * RING_STEPS_MAX,
};

enum exchange_phase {
	/* Other nodes have spoken of it, and this one has not entered. */
	EXCHANGE_HEARD_OF,
	EXCHANGE_AWAITING_CHILDREN,
	EXCHANGE_AWAITING_PARENT,
	EXCHANGE_SPREADING,
	EXCHANGE_COMPLETE,
	/* Only the root finds that it is past EXCHANGE_MAX. */
	EXCHANGE_TOO_LARGE,
};

/* The owner fills in the fields down to `send`, and zeroes the rest. */
struct exchange {
	const uint8_t *key;
	uint32_t sequence;
	uint32_t node;
	/* It need not be built until this node enters. */
	const struct tree *tree;
	const struct tuning *tuning;
	void *owner;
	/* Like courier_send(). */
	void (*send)(void *owner, uint32_t node, struct blob *message,
		     struct slice tail);

	enum exchange_phase phase;
	/* Once it is complete: all nodes' data, and what holds it. */
	struct reader data;
	struct blob *result;

	struct contribution *contributions;
	/* A message with this node's data, and then perhaps its subtree's. */
	struct blob *gathered;
	size_t own_size;
	struct spread *spread;
};

/* Frees all that it holds, and leaves the phase. */
void exchange_clear(struct exchange *exchange);

/* The data replaces that of an earlier call, unless that has been sent. */
void exchange_enter(struct exchange *exchange, struct reader data);
/* Takes a message from MESSAGE_UP to MESSAGE_PIECE. False if malformed. */
bool exchange_take(struct exchange *exchange, uint32_t node,
		   struct blob *message);
/* Lists the nodes whose next message it needs. */
uint32_t exchange_list_awaited(const struct exchange *exchange,
			       uint32_t nodes[EXCHANGE_AWAITED_MAX]);

struct blob *exchange_start_message(const struct exchange *exchange,
				    enum message_type type);

#endif

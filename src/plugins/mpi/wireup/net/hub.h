/*
 * The hub, in srun: who listens where, who has left, and the step's verdict.
 * It also relays for nodes that cannot link to each other.
 */
#ifndef WIREUP_HUB_H
#define WIREUP_HUB_H

#include "common/handshake.h"
#include "common/loop.h"

struct hub;

struct hub_setup {
	struct loop *loop;
	struct identity self;
	uint32_t node_count;
	/* How long Slurm may take to end a step that it has cancelled. */
	uint32_t cancel_patience_ms;

	void *owner;
	const char *(*name_of)(void *owner, uint32_t node);
	void (*tell_user)(void *owner, const char *text);
	void (*encode_layout)(void *owner, struct blob *blob);
	/* A first fence takes long: a census, to say who is awaited. */
	void (*stalled)(void *owner, const struct blob *census);
	bool (*output_is_unread)(void *owner);
	/* The nodes were told to end the step, and it still runs. */
	void (*cancel_step)(void *owner);
	/* After hub_finish(): the verdict is final. */
	void (*finished)(void *owner);
};

/* Takes over a listening socket. */
struct hub *hub_create(const struct hub_setup *setup, int fd);
void hub_destroy(struct hub *hub);

/* All tasks have exited. Waits briefly for reports that are on their way. */
void hub_finish(struct hub *hub);
/* The report that ended the step, or NULL. */
const struct report *hub_verdict(const struct hub *hub);
/* Appends the spans that nodes have sent. */
void hub_encode_spans(const struct hub *hub, struct blob *blob);

#endif

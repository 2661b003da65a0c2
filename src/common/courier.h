/*
 * Messages of any size between servers, in order, as chunks under a window for
 * each node: whatever lies between two servers holds little at any time.
 * It also tells a silent node from a slow one. It does no I/O.
 */
#ifndef WIREUP_COURIER_H
#define WIREUP_COURIER_H

#include "common/sendq.h"

struct courier;

struct courier_setup {
	void *owner;
	void (*send)(void *owner, enum frame_type type, uint32_t node,
		     struct slice payload);
	/* The callee holds the message if it wants to keep it. */
	void (*deliver)(void *owner, uint32_t node, struct blob *message);
};

struct courier *courier_create(const struct courier_setup *setup);
void courier_destroy(struct courier *courier);

/*
 * The message goes on with `tail`, which may be empty. Both are held and not
 * copied, so that the same bytes can go to many nodes.
 */
void courier_send(struct courier *courier, uint32_t node, struct blob *message,
		  struct slice tail);
/* Takes a frame from another server. False when it breaks the protocol. */
bool courier_receive(struct courier *courier, const struct frame *frame);
/* Drops what waits to be sent to, or completed by, a node that is gone. */
void courier_forget(struct courier *courier, uint32_t node);
/* The bytes of all messages that have come in part. */
size_t courier_arriving(const struct courier *courier);
bool courier_is_idle(const struct courier *courier);

/*
 * To be called more than once a second while waiting for a node. Pings it, and
 * returns for how long it has not answered.
 */
uint64_t courier_await(struct courier *courier, uint32_t node, uint64_t now_ms);

#endif

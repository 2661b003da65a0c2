/* Accepts connections, and passes on only those that prove the secret. */
#ifndef WIREUP_LISTENER_H
#define WIREUP_LISTENER_H

#include "common/handshake.h"
#include "common/loop.h"

struct listener;

struct listener_setup {
	struct loop *loop;
	const struct identity *self;
	/* Callers are nodes below this number. */
	uint32_t node_count;
	/* With this, also NODE_GUEST, which proves this secret instead. */
	const struct identity *host;
	void *owner;
	/* Whether to take a proven caller. One that is refused calls again. */
	bool (*admit)(void *owner, uint32_t node);
	void (*linked)(void *owner, uint32_t node, int fd);
};

/* Takes over a listening socket. */
struct listener *listener_create(const struct listener_setup *setup, int fd);
/* Accepts NULL. */
void listener_destroy(struct listener *listener);

#endif

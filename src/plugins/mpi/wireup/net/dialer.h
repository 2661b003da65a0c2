/* Connects to a node or to the hub, without blocking and with bounded retry. */
#ifndef WIREUP_DIALER_H
#define WIREUP_DIALER_H

#include <sys/socket.h>

#include "common/handshake.h"
#include "common/loop.h"

struct dialer;

/* One callback is called, once, and may destroy the dialer. */
struct dialer_setup {
	struct loop *loop;
	const struct identity *self;
	uint32_t peer;
	struct sockaddr_storage address;
	/* How long to wait for TCP's answer. A slow process is waited for. */
	uint32_t patience_ms;
	void *owner;
	void (*linked)(void *owner, int fd);
	void (*failed)(void *owner, const char *why);
};

struct dialer *dialer_create(const struct dialer_setup *setup);
/* Accepts NULL. */
void dialer_destroy(struct dialer *dialer);
/* Whether the peer may already have accepted this call. */
bool dialer_is_committed(const struct dialer *dialer);

#endif

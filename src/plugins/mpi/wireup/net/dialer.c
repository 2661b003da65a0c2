#include "net/dialer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/greeting.h"

enum {
	/* The pause doubles, so all attempts take 1.3 s. */
	FIRST_PAUSE_MS = 10,
	ATTEMPTS_MAX = 8,
};

struct dialer {
	struct dialer_setup setup;
	struct watch socket;
	/* While there is a socket, its deadline; otherwise the next attempt. */
	struct timer timer;
	struct handshake handshake;
	int attempts;
};

static void hang_up(struct dialer *dialer)
{
	loop_cancel(dialer->setup.loop, &dialer->timer);
	loop_close(dialer->setup.loop, &dialer->socket);
}

static void give_up(struct dialer *dialer, const char *why)
{
	hang_up(dialer);
	dialer->setup.failed(dialer->setup.owner, why);
}

static void retry(struct dialer *dialer, const char *why)
{
	if (++dialer->attempts == ATTEMPTS_MAX) {
		give_up(dialer, why);
		return;
	}
	hang_up(dialer);
	loop_after(dialer->setup.loop, &dialer->timer,
		   FIRST_PAUSE_MS << (dialer->attempts - 1));
}

static void hand_over(struct dialer *dialer)
{
	int fd = dialer->socket.fd;

	loop_watch(dialer->setup.loop, &dialer->socket, 0);
	dialer->socket.fd = -1;
	dialer->setup.linked(dialer->setup.owner, fd);
}

static void on_greeting(void *owner, uint32_t events)
{
	struct dialer *dialer = owner;
	char why[80];

	switch (greeting_read(&dialer->handshake, dialer->socket.fd)) {
	case HANDSHAKE_CONTINUE:
		if (!greeting_write(&dialer->handshake, dialer->socket.fd))
			retry(dialer, strerror(errno));
		break;
	case HANDSHAKE_PROVEN:
		hand_over(dialer);
		break;
	case HANDSHAKE_REFUSED:
		retry(dialer, "the handshake failed");
		break;
	case HANDSHAKE_OTHER_VERSION:
		(void)snprintf(
			why, sizeof(why),
			"it speaks wire version %u, and this node version %u",
			dialer->handshake.peer_version, WIRE_VERSION);
		give_up(dialer, why);
		break;
	}
}

static void on_connected(void *owner, uint32_t events)
{
	struct dialer *dialer = owner;
	int cause = 0;
	socklen_t size = sizeof(cause);

	getsockopt(dialer->socket.fd, SOL_SOCKET, SO_ERROR, &cause, &size);
	if (cause) {
		retry(dialer, strerror(cause));
		return;
	}
	loop_cancel(dialer->setup.loop, &dialer->timer);
	dialer->socket.ready = on_greeting;
	loop_watch(dialer->setup.loop, &dialer->socket, EPOLLIN);
}

static void attempt(struct dialer *dialer)
{
	const struct dialer_setup *setup = &dialer->setup;
	int fd = socket(setup->address.ss_family,
			SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	dialer->socket = (struct watch){ .fd = fd,
					 .ready = on_connected,
					 .owner = dialer };
	handshake_dial(&dialer->handshake, setup->self, setup->peer);
	if (fd < 0 || (connect(fd, (const struct sockaddr *)&setup->address,
			       sizeof(setup->address)) &&
		       errno != EINPROGRESS)) {
		retry(dialer, strerror(errno));
		return;
	}
	set_no_delay(fd);
	loop_watch(setup->loop, &dialer->socket, EPOLLOUT);
	loop_after(setup->loop, &dialer->timer, setup->patience_ms);
}

static void on_timer(void *owner)
{
	struct dialer *dialer = owner;

	if (dialer->socket.fd < 0)
		attempt(dialer);
	else
		give_up(dialer, strerror(ETIMEDOUT));
}

struct dialer *dialer_create(const struct dialer_setup *setup)
{
	struct dialer *dialer = must_calloc(1, sizeof(*dialer));

	dialer->setup = *setup;
	dialer->socket.fd = -1;
	dialer->timer = (struct timer){ .expired = on_timer, .owner = dialer };
	loop_after(setup->loop, &dialer->timer, 0);
	return dialer;
}

void dialer_destroy(struct dialer *dialer)
{
	if (!dialer)
		return;
	hang_up(dialer);
	free(dialer);
}

bool dialer_is_committed(const struct dialer *dialer)
{
	return dialer->socket.fd >= 0 &&
	       dialer->handshake.expected == FRAME_WELCOME;
}

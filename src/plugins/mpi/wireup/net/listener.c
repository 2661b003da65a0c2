#include "net/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

#include "net/greeting.h"

enum {
	/* Unproven callers beyond the step's nodes. The oldest makes room. */
	STRANGERS_MAX = 256,
	ACCEPT_PAUSE_MS = 100,
};

struct caller {
	struct caller *prev, *next;
	struct listener *listener;
	struct watch socket;
	struct handshake handshake;
};

struct listener {
	struct listener_setup setup;
	struct watch socket;
	struct timer resume;
	struct caller *callers;
	uint32_t caller_count;
};

static void dismiss(struct listener *listener, struct caller *caller)
{
	DL_DELETE(listener->callers, caller);
	listener->caller_count--;
	loop_close(listener->setup.loop, &caller->socket);
	free(caller);
}

static void on_greeting(void *owner, uint32_t events)
{
	struct caller *caller = owner;
	const struct listener_setup *setup = &caller->listener->setup;
	int fd = caller->socket.fd;
	enum handshake_result result = greeting_read(&caller->handshake, fd);
	uint32_t node = caller->handshake.peer;

	if (result == HANDSHAKE_CONTINUE)
		return;
	if (result == HANDSHAKE_PROVEN &&
	    (node < setup->node_count || (node == NODE_GUEST && setup->host)) &&
	    setup->admit(setup->owner, node) &&
	    greeting_write(&caller->handshake, fd)) {
		loop_watch(setup->loop, &caller->socket, 0);
		caller->socket.fd = -1;
		setup->linked(setup->owner, node, fd);
	}
	dismiss(caller->listener, caller);
}

static void challenge(struct listener *listener, int fd)
{
	struct caller *caller = must_calloc(1, sizeof(*caller));

	if (listener->caller_count >=
	    listener->setup.node_count + STRANGERS_MAX)
		dismiss(listener, listener->callers);
	caller->listener = listener;
	caller->socket = (struct watch){ .fd = fd,
					 .ready = on_greeting,
					 .owner = caller };
	DL_APPEND(listener->callers, caller);
	listener->caller_count++;

	set_no_delay(fd);
	handshake_accept(&caller->handshake, listener->setup.self);
	caller->handshake.host = listener->setup.host;
	if (greeting_write(&caller->handshake, fd))
		loop_watch(listener->setup.loop, &caller->socket, EPOLLIN);
	else
		dismiss(listener, caller);
}

static void on_call(void *owner, uint32_t events)
{
	struct listener *listener = owner;
	int fd = accept4(listener->socket.fd, NULL, NULL,
			 SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd >= 0) {
		challenge(listener, fd);
	} else if (errno != EMFILE && errno != ENFILE) {
		return;
	} else if (listener->callers) {
		dismiss(listener, listener->callers);
	} else {
		loop_watch(listener->setup.loop, &listener->socket, 0);
		loop_after(listener->setup.loop, &listener->resume,
			   ACCEPT_PAUSE_MS);
	}
}

static void resume(void *owner)
{
	struct listener *listener = owner;

	loop_watch(listener->setup.loop, &listener->socket, EPOLLIN);
}

struct listener *listener_create(const struct listener_setup *setup, int fd)
{
	struct listener *listener = must_calloc(1, sizeof(*listener));

	listener->setup = *setup;
	listener->socket =
		(struct watch){ .fd = fd, .ready = on_call, .owner = listener };
	listener->resume =
		(struct timer){ .expired = resume, .owner = listener };
	resume(listener);
	return listener;
}

void listener_destroy(struct listener *listener)
{
	if (!listener)
		return;
	while (listener->callers)
		dismiss(listener, listener->callers);
	loop_cancel(listener->setup.loop, &listener->resume);
	loop_close(listener->setup.loop, &listener->socket);
	free(listener);
}

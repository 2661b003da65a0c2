#include "server/pmix/gate.h"

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "common/loopback.h"
#include "server/pmix/identity.h"
#include "server/pmix/release.h"
#include "server/pmix/tap.h"

struct connection {
	struct connection *prev, *next;
	struct gate *gate;
	struct watch watch;
	uint32_t task;
	enum libpmix_encoding encoding;
	uint32_t release;
	enum greeting_result greeting;
	size_t greeting_size;
	bool held;
	/* Once it is admitted. The socket is then the tap's. */
	struct tap *tap;
};

struct gate {
	struct gate_setup setup;
	struct loop *loop;
	struct watch listener;
	bool called;
	uint32_t served_count;
	struct connection *connections;
};

static void drop(struct gate *gate, struct connection *connection)
{
	DL_DELETE(gate->connections, connection);
	if (connection->tap)
		tap_destroy(connection->tap);
	loop_close(gate->loop, &connection->watch);
	free(connection);
}

static void on_abandoned(void *owner, uint32_t events)
{
	struct connection *connection = owner;

	drop(connection->gate, connection);
}

/* The owner does not hear of a tool's connection. */
static void on_closed(void *owner)
{
	struct connection *connection = owner;
	struct gate *gate = connection->gate;
	uint32_t task = connection->task;
	bool is_of_tool = connection->greeting != GREETING_WHOLE;

	drop(gate, connection);
	if (!--gate->served_count)
		gate->setup.deserted(gate->setup.owner);
	if (!is_of_tool)
		gate->setup.closed(gate->setup.owner, task);
}

static void set_low_water(int fd, int size)
{
	setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &size, sizeof(size));
}

/* Returns our end of a pair in which the greeting waits for libpmix. */
static int pass_on_greeting(const struct connection *connection)
{
	const size_t header_size = sizeof(struct libpmix_header);
	uint8_t bytes[GREETING_MAX];
	ssize_t size = recv(connection->watch.fd, bytes,
			    connection->greeting_size, MSG_DONTWAIT);
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		err(EXIT_FAILURE, "cannot take a rank's connection");
	if (size == (ssize_t)connection->greeting_size)
		identity_restate(bytes + header_size, size - header_size,
				 (struct identity){ getuid(), getgid() });
	/* libpmix would block until it has all of it. */
	if (size != (ssize_t)connection->greeting_size ||
	    send(pair[0], bytes, size, 0) != size)
		shutdown(pair[0], SHUT_WR);
	libpmix_serve(pair[1]);
	return pair[0];
}

static void serve(struct connection *connection)
{
	struct gate *gate = connection->gate;
	int fd = connection->watch.fd;
	struct tap_setup setup = {
		.loop = gate->loop,
		.client = { .task = connection->task,
			    .is_nameless = connection->greeting ==
					   GREETING_OF_NEW_TOOL,
			    .release = connection->release,
			    .full_width =
				    connection->encoding == ENCODING_UP_TO_3 },
		.welcome_size = libpmix_welcome_size(connection->greeting),
		.owner = connection,
		.closed = on_closed,
	};

	set_low_water(fd, 1);
	/* The welcome comes in pieces, which Nagle would hold for 40 ms. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	loop_watch(gate->loop, &connection->watch, 0);
	connection->tap = tap_create(&setup, fd, pass_on_greeting(connection));
	connection->watch.fd = -1;
	gate->served_count++;
}

static void consider(struct connection *connection)
{
	struct gate *gate = connection->gate;

	connection->held = !gate->setup.admit(
		gate->setup.owner, connection->task, connection->encoding);
	if (connection->held) {
		connection->watch.ready = on_abandoned;
		loop_watch(gate->loop, &connection->watch, EPOLLRDHUP);
	} else {
		serve(connection);
	}
}

static bool find_task(const struct server *server, uint32_t rank,
		      uint32_t *task)
{
	const struct layout *layout = &server->job->layout;

	if (rank >= layout->rank_count ||
	    layout->node_of[rank] != server->job->node)
		return false;
	*task = layout->place_of[rank];
	return true;
}

static void on_greeting(void *owner, uint32_t events)
{
	struct connection *connection = owner;
	const struct server *server = connection->gate->setup.server;
	enum greeting_result result = GREETING_FOREIGN;
	uint8_t bytes[GREETING_MAX];
	ssize_t size = recv(connection->watch.fd, bytes, sizeof(bytes),
			    MSG_PEEK | MSG_DONTWAIT);
	uint32_t rank = 0;
	size_t needed = 0;

	if (size > 0 && events == EPOLLIN)
		result = libpmix_read_greeting(reader_of(bytes, size),
					       server->name, &rank, &needed);
	connection->greeting = result;
	connection->greeting_size = needed;
	if (result != GREETING_PARTIAL && result != GREETING_FOREIGN) {
		connection->encoding =
			libpmix_read_encoding(reader_of(bytes, size));
		connection->release =
			libpmix_read_release(reader_of(bytes, size));
	}
	if (result == GREETING_PARTIAL)
		set_low_water(connection->watch.fd, (int)needed);
	else if (result == GREETING_WHOLE &&
		 find_task(server, rank, &connection->task))
		consider(connection);
	else if (result == GREETING_OF_NEW_TOOL ||
		 (result == GREETING_OF_TOOL &&
		  find_task(server, rank, &connection->task)))
		serve(connection);
	else
		drop(connection->gate, connection);
}

/*
 * The rank's call stays queued meanwhile. Should the server die here, the
 * plugin finds it waiting, whereas a rank that was hung up on runs on alone.
 */
static bool take_first_call(struct gate *gate)
{
	enum caller caller =
		loopback_screen_callers(gate->listener.fd, getuid());

	if (caller == CALLER_UNKNOWN)
		err(EXIT_FAILURE,
		    "the kernel's tcp_diag does not say who calls");
	gate->called = caller == CALLER_USER;
	if (gate->called)
		gate->setup.first_call(gate->setup.owner);
	return gate->called;
}

static void on_call(void *owner, uint32_t events)
{
	struct gate *gate = owner;
	struct connection *connection;
	int fd;

	if (!gate->called && !take_first_call(gate))
		return;
	fd = accept4(gate->listener.fd, NULL, NULL, SOCK_CLOEXEC);
	if (fd < 0 && errno == EMFILE)
		err(EXIT_FAILURE, "cannot accept a rank's connection");
	if (fd < 0)
		return;
	if (!loopback_peer_is(fd, getuid())) {
		close(fd);
		return;
	}
	connection = must_calloc(1, sizeof(*connection));
	connection->gate = gate;
	connection->watch = (struct watch){ .fd = fd,
					    .ready = on_greeting,
					    .owner = connection };
	DL_APPEND(gate->connections, connection);
	loop_watch(gate->loop, &connection->watch, EPOLLIN | EPOLLRDHUP);
}

struct gate *gate_create(const struct gate_setup *setup, int listener)
{
	struct gate *gate = must_calloc(1, sizeof(*gate));

	gate->setup = *setup;
	gate->loop = setup->server->loop;
	gate->listener = (struct watch){ .fd = listener,
					 .ready = on_call,
					 .owner = gate };
	loop_watch(gate->loop, &gate->listener, EPOLLIN);
	return gate;
}

void gate_destroy(struct gate *gate)
{
	while (gate->connections)
		drop(gate, gate->connections);
	loop_close(gate->loop, &gate->listener);
	free(gate);
}

void gate_reconsider(struct gate *gate)
{
	struct connection *connection;

	DL_FOREACH(gate->connections, connection)
		if (connection->held)
			consider(connection);
}

size_t gate_most_unread(const struct gate *gate, const bool *tasks)
{
	const struct connection *connection;
	size_t most = 0;

	DL_FOREACH(gate->connections, connection) {
		size_t unread = connection->tap && tasks[connection->task]
					? tap_unread(connection->tap)
					: 0;

		if (unread > most)
			most = unread;
	}
	return most;
}

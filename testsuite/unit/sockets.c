#include "sockets.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
	LOOPS_MAX = 8,
	FDS_MAX = 128,
	/*
	 * Timers without a delay do not show in poll(), so first try a while.
	 */
	TURNS_BEFORE_SLEEP = 50,
};

static struct loop *loops[LOOPS_MAX];
static struct pollfd loop_fds[LOOPS_MAX];
static uint32_t loop_count, idle_turns;

struct loop *open_loop(void)
{
	struct loop *loop = loop_create();

	EXPECT(loop && loop_count < LOOPS_MAX);
	loop_fds[loop_count] = (struct pollfd){ loop_fd(loop), POLLIN, 0 };
	return loops[loop_count++] = loop;
}

void close_loops(void)
{
	while (loop_count)
		loop_destroy(loops[--loop_count]);
}

void run_a_loop(void)
{
	if (poll(loop_fds, loop_count, idle_turns++ > TURNS_BEFORE_SLEEP))
		idle_turns = 0;
	loop_run(loops[random_below(loop_count)], false);
}

void run_until_quiet(void)
{
	do {
		for (uint32_t i = 0; i < loop_count; i++)
			loop_run(loops[i], false);
	} while (poll(loop_fds, loop_count, 0));
}

struct sockaddr_storage loopback_address(void)
{
	struct sockaddr_storage address = { .ss_family = AF_INET };

	((struct sockaddr_in *)&address)->sin_addr.s_addr =
		htonl(INADDR_LOOPBACK);
	return address;
}

int refuse_on_loopback(struct sockaddr_storage *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(*address);

	*address = loopback_address();
	EXPECT(!bind(fd, (struct sockaddr *)address, size));
	EXPECT(!getsockname(fd, (struct sockaddr *)address, &size));
	return fd;
}

int connect_to(const struct sockaddr_storage *address)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	EXPECT(!connect(fd, (const struct sockaddr *)address,
			sizeof(*address)) ||
	       errno == EINPROGRESS);
	return fd;
}

void connect_pair(int fds[2])
{
	struct sockaddr_storage address;
	struct pollfd listening = { listen_on_loopback(&address), POLLIN, 0 };

	fds[0] = connect_to(&address);
	poll(&listening, 1, -1);
	fds[1] = accept4(listening.fd, NULL, NULL, SOCK_NONBLOCK);
	EXPECT(fds[1] >= 0);
	close(listening.fd);
}

int count_connected_sockets(void)
{
	int count = 0;

	for (int fd = STDERR_FILENO + 1; fd < FDS_MAX; fd++) {
		struct sockaddr_storage peer = { 0 };
		socklen_t size = sizeof(peer);

		count += !getpeername(fd, (struct sockaddr *)&peer, &size) &&
			 peer.ss_family == AF_INET;
	}
	return count;
}

/* Several loops in one thread, run in seeded order, and loopback sockets. */
#ifndef WIREUP_UNIT_SOCKETS_H
#define WIREUP_UNIT_SOCKETS_H

#include "common/loop.h"
#include "harness.h"
#include "net/ports.h"

/* The limit only turns a hang into a message. */
#define RUN_UNTIL(condition)                                                   \
	for (uint64_t limit_ = now_ms() + 60000; !(condition); run_a_loop())   \
		if (now_ms() > limit_)                                         \
	ck_abort_msg("it never came true that %s", #condition)

struct loop *open_loop(void);
void close_loops(void);
void run_a_loop(void);
/* Runs all loops until none has anything ready, without waiting for timers. */
void run_until_quiet(void);

struct sockaddr_storage loopback_address(void);
/* Holds a port on which every connection is refused. */
int refuse_on_loopback(struct sockaddr_storage *address);
/* A non-blocking socket, whose connection may still be under way. */
int connect_to(const struct sockaddr_storage *address);
void connect_pair(int fds[2]);
/* Those of this process. A connection within it has two. */
int count_connected_sockets(void);

#endif

/*
 * What one server has others do for some of their ranks, in any step of the
 * job: signal them, and say how they stand.
 */
#ifndef WIREUP_ERRANDS_H
#define WIREUP_ERRANDS_H

#include "common/assembly.h"
#include "server/server.h"

struct errands;

struct errand_order {
	/* 0 only asks. */
	int signal;
	/* It is meant to end them, so their step goes on. */
	bool condemns;
};

/* How a rank stood, just before any signal. */
struct rank_state {
	uint32_t rank, pid;
	enum standing standing;
	bool exited;
	int wait_status;
	const char *command;
};

/* A node that has gone adds nothing to `states`. */
typedef void errand_done_fn(void *waiter, struct reader states);

/* The server destroys them. */
struct errands *errands_open(struct server *server);
/* The layouts of the steps must be known. It never calls `done` at once. */
void errands_send(struct errands *errands, const struct assembly *ranks,
		  struct errand_order order, errand_done_fn *done,
		  void *waiter);
struct rank_state rank_state_decode(struct reader *states);

/* Signals a task of this node, and all that it has started. */
void errands_signal_task(const struct server *server, uint32_t task,
			 int signal);

#endif

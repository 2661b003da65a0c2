/*
 * Spawning, for every rank protocol: the requests of this node's ranks, and in
 * a spawned step the word that they have started. It does no I/O.
 */
#ifndef WIREUP_SPAWNER_H
#define WIREUP_SPAWNER_H

#include "common/spawn.h"
#include "server/server.h"

/* Who asks: a task of this node, in its running program of that protocol. */
struct spawn_caller {
	uint32_t task;
	enum protocol protocol;
	/*
	 * Called once, possibly at once, unless the server is destroyed first.
	 * `name` is the children's namespace, or NULL.
	 */
	void (*done)(void *waiter, enum spawn_result result, const char *name);
	void *waiter;
};

/* Adds to a request what only this node knows. Returns a problem, or NULL. */
typedef const char *spawn_examiner(const struct job *job, uint32_t task,
				   struct spawn *spawn);

void spawner_open(struct server *server, spawn_examiner *examine);
/* Takes over what the request holds. The hub tells the user of a failure. */
void spawner_ask(struct server *server, const struct spawn_caller *caller,
		 struct spawn *spawn);
/* No request calls that waiter any more. */
void spawner_forget(struct server *server, const void *waiter);
/* A task of a spawned step has found its program, or has a problem. */
void spawner_hear_task(struct server *server, uint32_t task,
		       const char *problem);

#endif

/*
 * The job's name service, for every rank protocol. The hubs keep the names.
 *
 * Each request calls `done` once, and never before it returns, unless the
 * server is destroyed first. A zeroed range and life are the whole job, for as
 * long as the step runs.
 */
#ifndef WIREUP_NAMES_H
#define WIREUP_NAMES_H

#include "common/name.h"
#include "server/server.h"

/* `found` is NULL but for a lookup that succeeds, and lasts for the call. */
typedef void name_done_fn(void *waiter, enum name_result result,
			  const struct name *found);

/* Who asks: a task of this node, in its running program of that protocol. */
struct name_client {
	struct server *server;
	uint32_t task;
	enum protocol protocol;
	name_done_fn *done;
	void *waiter;
};

/* These fill in the label's step, rank and host, and return the request's id.
 */
uint32_t names_publish(const struct name_client *client, struct name name);
uint32_t names_lookup(const struct name_client *client, struct search search);
/* Only its publisher can remove a name. The key "" removes all of them. */
uint32_t names_unpublish(const struct name_client *client, const char *key);

/* For the whole job, for as long as the step runs. */
struct name name_of_text(const char *key, const char *text);

/* Ends a lookup's waiting: it soon has its result, which may still be a name.
 */
void names_call_off(struct server *server, uint32_t request);
/* No request calls that waiter any more. */
void names_forget(struct server *server, const void *waiter);

#endif

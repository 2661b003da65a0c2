/*
 * What the nodes exchange as they construct a group: offers of a context id,
 * and each member's PMIX_GROUP_INFO. That outlasts the group, since Open MPI
 * destructs one at once and asks for it, by the id, when it first sends.
 */
#ifndef WIREUP_PMIX_CONTEXTS_H
#define WIREUP_PMIX_CONTEXTS_H

#include "server/pmix/tap.h"

/* The owner fills in the server, and zeroes the rest. */
struct contexts {
	struct server *server;
	uint64_t offers;
	struct context *kept;
};

/* Appends a member's part of its node's data. */
void contexts_contribute(struct contexts *contexts, const struct call *call,
			 struct blob *data);
/* Returns the group's id, or 0 if no member has asked for one. */
size_t contexts_settle(struct contexts *contexts,
		       const struct outcome *outcome);
void contexts_answer_get(struct contexts *contexts, struct call *call);
void contexts_clear(struct contexts *contexts);

#endif

/*
 * PMIx groups: constructing one, destructing it, and fences that name it. Each
 * is one collective of its members. Groups without a common member may share a
 * name, as MPI's communicators may share a tag.
 */
#ifndef WIREUP_PMIX_GROUPS_H
#define WIREUP_PMIX_GROUPS_H

#include "common/assembly.h"
#include "server/pmix/tap.h"
#include "server/pmix/upcall.h"

struct group {
	struct group *prev, *next;
	char *name;
	struct assembly members;
};

void groups_front_open(const struct pmix_host *host);
/* The running program's that have a member on this node, as a list. */
const struct group *groups_known(void);
/* Of those with that name, the task's own, or else any; or NULL. */
const struct group *groups_find(const char *name, uint32_t task);
/* Puts the members in place of the groups that a call's processes name. */
void groups_expand(struct call *call);

#endif

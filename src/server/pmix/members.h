/* Between PMIx's lists of processes and the ranks of the job's steps. */
#ifndef WIREUP_PMIX_MEMBERS_H
#define WIREUP_PMIX_MEMBERS_H

#include <pmix.h>

#include "common/assembly.h"
#include "server/server.h"

/* The callee clears them. NULL when one is not a rank of a running step. */
typedef void members_done_fn(void *waiter, struct assembly *members);

/*
 * Calls `done`, at once unless a step's layout has to be fetched. The processes
 * must last until then.
 */
void members_resolve(struct server *server, const pmix_proc_t *procs,
		     size_t count, members_done_fn *done, void *waiter);
bool members_have_task(const struct server *server,
		       const struct assembly *members, uint32_t task);
bool procs_name_another_step(const struct server *server,
			     const pmix_proc_t *procs, size_t count);
/* As libpmix's clients number a group's: by namespace, and then by rank. */
void procs_sort(pmix_proc_t *procs, size_t count);
/* In that order. The caller frees them. */
pmix_proc_t *members_list(const struct server *server,
			  const struct assembly *members, size_t *count);

pmix_proc_t proc_in_step(const struct server *server, uint32_t step,
			 uint32_t rank);

#endif

/* PMIx_IOF_pull and PMIx_IOF_push, as fronts of the server's streams. */
#ifndef WIREUP_PMIX_IOF_H
#define WIREUP_PMIX_IOF_H

#include "server/pmix/gate.h"
#include "server/pmix/upcall.h"
#include "server/stream/switchboard.h"

/* Both before libpmix starts. The server ends them. */
void pulls_open(const struct pmix_host *host, struct gate *gate);
void pushes_open(const struct pmix_host *host);

/* No client is left, whether or not each has deregistered. */
void pulls_end_all(void);

/* Some ranks of one step. */
struct iof_target {
	uint32_t step;
	/* NULL until it is found. */
	const struct layout *layout;
	struct rankset ranks;
};

/* Whom a client's request names. */
struct iof_targets {
	pmix_proc_t *procs;
	size_t proc_count;
	struct iof_target *each;
	uint32_t count, described;
	struct server *server;
	void (*found)(void *owner, pmix_status_t status);
	void *owner;
};

/* Copies them. This one is for libpmix's thread. */
struct iof_targets iof_targets_of(const pmix_proc_t *procs, size_t count);
/* Fills in `each`, and calls `found`, possibly at once. */
void iof_targets_find(struct iof_targets *targets, struct server *server,
		      void (*found)(void *owner, pmix_status_t status),
		      void *owner);
void iof_targets_clear(struct iof_targets *targets);

bool iof_has_flag(const pmix_info_t *info, size_t count, const char *key);
/* Tells the user why, once, and returns the status for the client. */
pmix_status_t iof_refuse(struct server *server, uint32_t step);

#endif

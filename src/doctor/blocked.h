/* The calls between nodes that failed, put into a few lines. */
#ifndef WIREUP_BLOCKED_H
#define WIREUP_BLOCKED_H

#include "doctor/probe.h"

struct blocked_call;

/* Zeroed is empty. */
struct blocked {
	struct blocked_call *calls;
	size_t count;
};

/* Takes what follows "blocked" in a line of probe_call()'s. */
void blocked_read(struct blocked *blocked, uint32_t caller, uint32_t node_count,
		  char *fields);
/* `callers` is how many of the nodes took part. It empties `blocked`. */
void blocked_report(struct blocked *blocked, struct host *host,
		    const struct host_names *nodes, uint32_t callers);

#endif

/*
 * Checks every node of a job, by an agent on each in a step of its own. That
 * step has --mpi=none and talks through srun's input and output, so it needs
 * nothing of wireup's, and no port of an agent's is dialled unannounced.
 */
#ifndef WIREUP_SURVEY_H
#define WIREUP_SURVEY_H

#include "doctor/host.h"

/* Returns whether the node called `own_name` was among those checked. */
bool survey_nodes(struct host *host, const char *job,
		  const struct host_names *nodes, const char *own_name);

/* Of a node that could not call an srun on `own_name`. `detail` may be NULL. */
void report_no_call_back(struct host *host, const char *node,
			 const char *own_name, const char *detail);

/* Takes "NUMBER: " off a line of a step's. False if it is srun's own line. */
bool take_label(const char **line, uint32_t *number);

#endif

/*
 * Finds the nodes that could call back an srun on the first node of our step.
 * A step must not be started on any other: behind a firewall that drops, its
 * slurmstepd hangs for long enough that Slurm may drain the node.
 */
#ifndef WIREUP_ROLL_CALL_H
#define WIREUP_ROLL_CALL_H

#include "doctor/host.h"

/* In the step's first task. Leaves those nodes, and reports the others. */
void roll_call_hold(struct host *host, struct host_names *nodes,
		    const char *own_name);
/* In one task of each other node. */
void roll_call_answer(void);

#endif

/*
 * What a container keeps from a rank. MPI libraries do not check whether they
 * can reach their neighbours' memory, and crash or read the wrong bytes; told
 * that a rank has no neighbours, they use the network.
 */
#ifndef WIREUP_ISOLATION_H
#define WIREUP_ISOLATION_H

#include "common/job.h"

struct isolation {
	bool from_neighbours;
	bool from_scratch;
};

/*
 * Of this node's Open MPI processes, so far as they have started. They cannot
 * share memory across PID namespaces: each takes an equal pid for its own.
 */
struct isolation isolation_of_open_mpi(const struct job *job);
/*
 * Whether a task's descendant that speaks PMI is kept from its neighbours. It
 * needs their pids only to copy from them, which may have been turned off.
 */
bool isolation_of_speaker(uint32_t task_pid, uint32_t pid);

/* Judges by the first process that has loaded libpmix. */
bool tasks_run_open_mpi(const struct job *job);
/* Whether each sees the machine as we do, and gives hwloc no settings. */
bool tasks_share_our_view(const struct job *job);

#endif

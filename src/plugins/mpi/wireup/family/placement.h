/* Picks the node of each rank of a spawn. It does no I/O. */
#ifndef WIREUP_PLACEMENT_H
#define WIREUP_PLACEMENT_H

#include "common/spawn.h"

enum {
	/* What one spawn may put on each of the job's CPUs. */
	RANKS_PER_CPU_MAX = 16
};

/* A node of the job. */
struct berth {
	char *name, *host;
	uint32_t cpus;
	/* Those of all the job's steps. */
	uint32_t ranks;
};

struct allocation {
	struct berth *nodes;
	uint32_t node_count;
	/* What a rank counts for; at least 1. */
	uint32_t cpus_per_rank;
	/* Slurm's MaxTasksPerNode. */
	uint32_t step_ranks_max;
	/* Of a heterogeneous job, with that number. */
	bool is_component;
	uint32_t het_group;
};

/*
 * Returns each rank's node and adds the ranks to the allocation, or else NULL
 * and why. The caller frees either. "localhost" stands for `own_node`.
 */
uint32_t *place_ranks(struct allocation *allocation, const struct spawn *spawn,
		      const char *own_node, char **problem);
/* The ranks that fit on the CPUs of a list such as "8(x2),4". */
uint64_t count_slots(const char *cpus_by_node, uint32_t cpus_per_rank);

#endif

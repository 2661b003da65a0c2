/* One timed exchange among nodes that run the real collectives and couriers. */
#ifndef WIREUP_SCALE_TRIAL_H
#define WIREUP_SCALE_TRIAL_H

#include "common/tuning.h"
#include "wires.h"

struct trial {
	uint32_t node_count, ranks_each;
	/* By node: the size of its data. All enter at the same time. */
	const size_t *sizes;
	struct tuning tuning;
	struct costs costs;
	bool linked;
};

struct findings {
	/* Until the last node has the result, or has been refused. */
	double seconds;
	uint32_t completed, refused;
	size_t total;
	uint64_t frames;
	/* The most of any node. Memory is counted only with hollow.c. */
	uint32_t links;
	size_t memory;
};

struct findings trial_run(const struct trial *trial);

/* While product code runs for a node: what counts that node's memory. */
extern struct meter {
	int64_t held, peak;
} * current_meter;

#endif

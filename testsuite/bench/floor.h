/* What the floor's two servers share. */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include <pthread.h>
#include <stddef.h>

struct floor_node {
	unsigned first_rank, rank_count, all_ranks;
	/* Of all nodes. */
	pthread_barrier_t *barrier;
	char *memory;
	size_t memory_size;
};

/* Starts the node's ranks, and answers exchange_pmi until they hang up. */
void serve_pmi1(const struct floor_node *node, char **command);

#endif

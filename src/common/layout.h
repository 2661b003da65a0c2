/* Which ranks run on which node. */
#ifndef WIREUP_LAYOUT_H
#define WIREUP_LAYOUT_H

#include "common/blob.h"

struct layout_node {
	const char *name;
	/* In the order of Slurm's local task ids. */
	const uint32_t *ranks;
	uint32_t rank_count;
};

struct layout {
	uint32_t node_count;
	uint32_t rank_count;
	struct layout_node *nodes;
	/* By rank: its node, and its place among that node's ranks. */
	uint32_t *node_of;
	uint32_t *place_of;
	uint32_t *ranks_by_node;
};

/* An encoded layout is the two counts, and then each node. */
void layout_encode_counts(struct blob *blob, uint32_t node_count,
			  uint32_t rank_count);
void layout_encode_node(struct blob *blob, const struct layout_node *node);

/*
 * Fails the reader unless each rank is on exactly one node. Names point into
 * the reader's bytes. The layout needs layout_clear() either way.
 */
void layout_decode(struct reader *reader, struct layout *layout);
void layout_clear(struct layout *layout);

#endif

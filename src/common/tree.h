/*
 * A collective's tree and ring: a function of its members' nodes, and of
 * nothing else. The ring has the nodes in the order of their data in the
 * result, where each comes before its children's subtrees.
 */
#ifndef WIREUP_TREE_H
#define WIREUP_TREE_H

#include "common/layout.h"
#include "common/rankset.h"

enum {
	/* doc/scaling.md has the reason. */
	TREE_WIDTH = 8,
	/* The widest that the simulator tries. */
	TREE_WIDTH_MAX = 32,
	RING_STEPS_MAX = 32,
};

/* One node's place. The root is its own parent. */
struct tree {
	/* In the whole tree, and in this node's subtree. */
	uint32_t node_count, subtree_count;
	uint32_t parent;
	uint32_t child_count;
	uint32_t children[TREE_WIDTH_MAX];

	/* In the ring. */
	uint32_t position;
	/* By step: the nodes that are 2^step ahead, and as far behind. */
	uint32_t step_count;
	uint32_t ahead[RING_STEPS_MAX], behind[RING_STEPS_MAX];
};

/* False when no member runs on `node`. */
bool tree_build(struct tree *tree, uint32_t width, const struct layout *layout,
		const struct rankset *members, uint32_t node);

#endif

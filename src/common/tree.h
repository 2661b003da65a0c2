/*
 * A collective's tree: a function of its members' nodes, and of nothing else.
 */
#ifndef WIREUP_TREE_H
#define WIREUP_TREE_H

#include "common/layout.h"
#include "common/rankset.h"

enum {
	TREE_WIDTH = 16
};

/* One node's place in a tree. The root is its own parent. */
struct tree {
	uint32_t parent;
	uint32_t child_count;
	uint32_t children[TREE_WIDTH];
};

/* False when no member runs on `node`. */
bool tree_build(struct tree *tree, const struct layout *layout,
		const struct rankset *members, uint32_t node);

#endif

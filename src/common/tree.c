#include "common/tree.h"

#include <stdlib.h>

/* Lists the members' nodes in order, and returns how many there are. */
static uint32_t list_nodes(const struct layout *layout,
			   const struct rankset *members, uint32_t *nodes)
{
	bool everyone = rankset_size(members) == layout->rank_count;
	uint32_t count = 0;

	/* The list first serves as one mark for each node. */
	for (uint32_t i = 0; !everyone && i < members->range_count; i++) {
		const struct rank_range *range = &members->ranges[i];

		for (uint32_t j = 0; j < range->count; j++)
			nodes[layout->node_of[range->first + j]] = 1;
	}
	for (uint32_t node = 0; node < layout->node_count; node++)
		if (everyone || nodes[node])
			nodes[count++] = node;
	return count;
}

bool tree_build(struct tree *tree, const struct layout *layout,
		const struct rankset *members, uint32_t node)
{
	uint32_t *nodes = must_calloc(layout->node_count, sizeof(*nodes));
	uint32_t count = list_nodes(layout, members, nodes);
	size_t place = 0;

	while (place < count && nodes[place] != node)
		place++;
	if (place < count) {
		tree->parent = nodes[place ? (place - 1) / TREE_WIDTH : 0];
		tree->child_count = 0;
		for (size_t child = place * TREE_WIDTH + 1;
		     child < count && tree->child_count < TREE_WIDTH; child++)
			tree->children[tree->child_count++] = nodes[child];
	}
	free(nodes);
	return place < count;
}

#include "common/tree.h"

#include <stdlib.h>
#include <sys/param.h>

/* Places are numbered level by level, from the root's 0. */
struct shape {
	size_t width, count;
	/* By place; NULL when all nodes take part, each in its own place. */
	uint32_t *nodes;
};

static void list_nodes(struct shape *shape, const struct layout *layout,
		       const struct rankset *members)
{
	uint32_t *nodes = must_calloc(layout->node_count, sizeof(*nodes));

	/* The list first serves as one mark for each node. */
	for (uint32_t i = 0; i < members->range_count; i++) {
		const struct rank_range *range = &members->ranges[i];

		for (uint32_t j = 0; j < range->count; j++)
			nodes[layout->node_of[range->first + j]] = 1;
	}
	shape->nodes = nodes;
	shape->count = 0;
	for (uint32_t node = 0; node < layout->node_count; node++)
		if (nodes[node])
			nodes[shape->count++] = node;
}

static uint32_t node_at(const struct shape *shape, size_t place)
{
	return shape->nodes ? shape->nodes[place] : place;
}

/* The count of places, for a node that has none. */
static size_t place_of(const struct shape *shape, uint32_t node)
{
	size_t place = shape->nodes ? 0 : node;

	while (place < shape->count && node_at(shape, place) != node)
		place++;
	return place;
}

static size_t first_child(const struct shape *shape, size_t place)
{
	return place * shape->width + 1;
}

static size_t parent_of(const struct shape *shape, size_t place)
{
	return place ? (place - 1) / shape->width : 0;
}

static size_t subtree_size(const struct shape *shape, size_t place)
{
	size_t size = 0;

	for (size_t row = 1; place < shape->count; row *= shape->width) {
		size += MIN(row, shape->count - place);
		place = first_child(shape, place);
	}
	return size;
}

static size_t position_of(const struct shape *shape, size_t place)
{
	size_t position = 0;

	for (; place; place = parent_of(shape, place)) {
		position++;
		for (size_t elder = first_child(shape, parent_of(shape, place));
		     elder < place; elder++)
			position += subtree_size(shape, elder);
	}
	return position;
}

static uint32_t node_in_ring(const struct shape *shape, size_t position)
{
	size_t place = 0;

	position %= shape->count;
	while (position--) {
		place = first_child(shape, place);
		while (position >= subtree_size(shape, place))
			position -= subtree_size(shape, place++);
	}
	return node_at(shape, place);
}

static void fill(struct tree *tree, const struct shape *shape, size_t place)
{
	size_t position = position_of(shape, place);

	*tree = (struct tree){
		.node_count = shape->count,
		.subtree_count = subtree_size(shape, place),
		.parent = node_at(shape, parent_of(shape, place)),
		.position = position,
	};
	for (size_t child = first_child(shape, place);
	     child < shape->count && tree->child_count < shape->width; child++)
		tree->children[tree->child_count++] = node_at(shape, child);
	for (size_t distance = 1; distance < shape->count; distance *= 2) {
		tree->ahead[tree->step_count] =
			node_in_ring(shape, position + distance);
		tree->behind[tree->step_count++] =
			node_in_ring(shape, position + shape->count - distance);
	}
}

bool tree_build(struct tree *tree, uint32_t width, const struct layout *layout,
		const struct rankset *members, uint32_t node)
{
	struct shape shape = { .width = width, .count = layout->node_count };
	size_t place;

	if (rankset_size(members) < layout->rank_count)
		list_nodes(&shape, layout, members);
	place = place_of(&shape, node);
	if (place < shape.count)
		fill(tree, &shape, place);
	free(shape.nodes);
	return place < shape.count;
}

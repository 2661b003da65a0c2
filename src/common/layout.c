#include "common/layout.h"

#include <stdlib.h>
#include <string.h>

#define UNPLACED UINT32_MAX

void layout_encode_counts(struct blob *blob, uint32_t node_count,
			  uint32_t rank_count)
{
	blob_put_u32(blob, node_count);
	blob_put_u32(blob, rank_count);
}

void layout_encode_node(struct blob *blob, const struct layout_node *node)
{
	blob_put_string(blob, node->name);
	blob_put_u32(blob, node->rank_count);
	for (uint32_t i = 0; i < node->rank_count; i++)
		blob_put_u32(blob, node->ranks[i]);
}

static bool decode_node(struct reader *reader, struct layout *layout,
			uint32_t index, uint32_t *placed)
{
	struct layout_node *node = &layout->nodes[index];

	node->name = take_string(reader);
	node->rank_count = take_count(reader, sizeof(uint32_t));
	node->ranks = layout->ranks_by_node + *placed;
	for (uint32_t place = 0; place < node->rank_count; place++) {
		uint32_t rank = take_u32(reader);

		if (rank >= layout->rank_count ||
		    layout->node_of[rank] != UNPLACED)
			return false;
		layout->node_of[rank] = index;
		layout->place_of[rank] = place;
		layout->ranks_by_node[(*placed)++] = rank;
	}
	return node->rank_count > 0;
}

void layout_decode(struct reader *reader, struct layout *layout)
{
	uint32_t nodes = take_count(reader, sizeof(uint32_t));
	uint32_t ranks = take_count(reader, sizeof(uint32_t));
	uint32_t placed = 0;

	*layout = (struct layout){
		.node_count = nodes,
		.rank_count = ranks,
		.nodes = must_calloc(nodes, sizeof(struct layout_node)),
		.node_of = must_calloc(ranks, sizeof(uint32_t)),
		.place_of = must_calloc(ranks, sizeof(uint32_t)),
		.ranks_by_node = must_calloc(ranks, sizeof(uint32_t)),
	};
	memset(layout->node_of, 0xff, ranks * sizeof(uint32_t));
	for (uint32_t i = 0; i < nodes && !reader->failed; i++)
		if (!decode_node(reader, layout, i, &placed))
			reader->failed = true;
	if (!ranks || placed != ranks)
		reader->failed = true;
}

void layout_clear(struct layout *layout)
{
	free(layout->nodes);
	free(layout->node_of);
	free(layout->place_of);
	free(layout->ranks_by_node);
	*layout = (struct layout){ 0 };
}

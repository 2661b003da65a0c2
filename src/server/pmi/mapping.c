#include "server/pmi/mapping.h"

#include <stdlib.h>

/* Clients expect nodes to be numbered in the order of their first ranks. */
static uint32_t *renumber(const struct layout *layout)
{
	uint32_t *node_of = must_calloc(layout->rank_count, sizeof(*node_of));
	uint32_t *numbers = must_calloc(layout->node_count, sizeof(*numbers));
	uint32_t seen = 0;

	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		uint32_t *number = &numbers[layout->node_of[rank]];

		if (!*number)
			*number = ++seen;
		node_of[rank] = *number - 1;
	}
	free(numbers);
	return node_of;
}

static uint32_t run_length(const uint32_t *node_of, uint32_t rank,
			   uint32_t count)
{
	uint32_t end = rank;

	while (end < count && node_of[end] == node_of[rank])
		end++;
	return end - rank;
}

static char *describe(const uint32_t *node_of, uint32_t count,
		      size_t length_max)
{
	struct blob *text = blob_create();
	char *mapping = NULL;
	uint32_t rank = 0;

	blob_print(text, "(vector");
	while (rank < count && text->size <= length_max) {
		uint32_t first = node_of[rank];
		uint32_t each = run_length(node_of, rank, count);
		uint32_t nodes = 0;

		for (; rank < count && node_of[rank] == first + nodes &&
		       run_length(node_of, rank, count) == each;
		     rank += each)
			nodes++;
		blob_print(text, ",(%u,%u,%u)", first, nodes, each);
	}
	blob_print(text, ")");
	if (text->size <= length_max)
		mapping = must_strdup(blob_text(text));
	blob_drop(text);
	return mapping;
}

/* The count less the longest prefix that is also a suffix. */
static uint32_t shortest_period(const uint32_t *node_of, uint32_t count)
{
	uint32_t *borders = must_calloc(count, sizeof(*borders));
	uint32_t border = 0;

	for (uint32_t i = 1; i < count; i++) {
		while (border && node_of[i] != node_of[border])
			border = borders[border - 1];
		border += node_of[i] == node_of[border];
		borders[i] = border;
	}
	free(borders);
	return count - border;
}

char *pmi_process_mapping(const struct layout *layout, size_t length_max)
{
	uint32_t count = layout->rank_count;
	uint32_t *node_of = renumber(layout);
	char *mapping = describe(node_of, count, length_max);

	/* Only when it must, since not every client repeats the blocks. */
	if (!mapping)
		mapping = describe(node_of, shortest_period(node_of, count),
				   length_max);
	free(node_of);
	return mapping;
}

#include "common/rankset.h"

#include <stdlib.h>
#include <string.h>

struct rankset rankset_of_all(uint32_t rank_count)
{
	struct rankset set = { must_calloc(1, sizeof(*set.ranges)), 1 };

	set.ranges->count = rank_count;
	return set;
}

static int compare_ranks(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a;
	uint32_t right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

struct rankset rankset_of(uint32_t *ranks, size_t count)
{
	struct rankset set = { must_calloc(count, sizeof(*set.ranges)), 0 };
	struct rank_range *last = NULL;

	qsort(ranks, count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < count; i++) {
		if (!last || ranks[i] > last->first + last->count) {
			last = &set.ranges[set.range_count++];
			last->first = ranks[i];
		}
		last->count = ranks[i] - last->first + 1;
	}
	return set;
}

void rankset_clear(struct rankset *set)
{
	free(set->ranges);
	*set = (struct rankset){ 0 };
}

static int locate_rank(const void *key, const void *item)
{
	uint32_t rank = *(const uint32_t *)key;
	const struct rank_range *range = item;

	return rank < range->first ? -1 : rank - range->first >= range->count;
}

bool rankset_has(const struct rankset *set, uint32_t rank)
{
	return set->range_count && bsearch(&rank, set->ranges, set->range_count,
					   sizeof(*set->ranges), locate_rank);
}

bool rankset_equals(const struct rankset *a, const struct rankset *b)
{
	return a->range_count == b->range_count &&
	       (!a->range_count ||
		!memcmp(a->ranges, b->ranges,
			a->range_count * sizeof(*a->ranges)));
}

uint32_t rankset_size(const struct rankset *set)
{
	uint32_t size = 0;

	for (uint32_t i = 0; i < set->range_count; i++)
		size += set->ranges[i].count;
	return size;
}

void rankset_encode(const struct rankset *set, struct blob *blob)
{
	blob_put_u32(blob, set->range_count);
	for (uint32_t i = 0; i < set->range_count; i++) {
		blob_put_u32(blob, set->ranges[i].first);
		blob_put_u32(blob, set->ranges[i].count);
	}
}

struct rankset rankset_decode(struct reader *reader, uint32_t rank_count)
{
	uint32_t count = take_count(reader, sizeof(struct rank_range));
	struct rankset set = { must_calloc(count, sizeof(*set.ranges)), count };
	uint64_t least = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct rank_range *range = &set.ranges[i];
		uint64_t end;

		range->first = take_u32(reader);
		range->count = take_u32(reader);
		end = (uint64_t)range->first + range->count;
		if (range->first < least || !range->count || end > rank_count)
			reader->failed = true;
		least = end + 1;
	}
	if (reader->failed)
		rankset_clear(&set);
	return set;
}

void rankset_print(const struct rankset *set, struct blob *text)
{
	for (uint32_t i = 0; i < set->range_count; i++) {
		const struct rank_range *range = &set->ranges[i];

		blob_print(text, "%s%u", i ? "," : "", range->first);
		if (range->count > 1)
			blob_print(text, "-%u",
				   range->first + range->count - 1);
	}
}

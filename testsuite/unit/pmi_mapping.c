#include "common/number.h"
#include "harness.h"
#include "sample_job.h"
#include "server/pmi/mapping.h"

enum {
	RANKS_MAX = 600,
	NODES_MAX = 24,
};

static uint32_t take_after(const char **text, const char *before)
{
	uint32_t number = 0;

	EXPECT(!strncmp(*text, before, strlen(before)));
	*text += strlen(before);
	EXPECT(scan_u32(text, &number));
	return number;
}

/* As MPICH does: the blocks are repeated until every rank has a node. */
static void expand(const char *mapping, uint32_t *node_of, uint32_t count)
{
	const char *blocks = mapping + strlen("(vector"), *text = blocks;
	uint32_t rank = 0;

	EXPECT(!strncmp(mapping, "(vector", strlen("(vector")));
	while (rank < count) {
		uint32_t first = take_after(&text, ",(");
		uint32_t nodes = take_after(&text, ",");
		uint32_t each = take_after(&text, ",");

		EXPECT(nodes && each && *text++ == ')');
		for (uint32_t i = 0; i < nodes * each && rank < count; i++)
			node_of[rank++] = first + i / each;
		if (!strcmp(text, ")"))
			text = blocks;
	}
	EXPECT(text == blocks);
}

static char *mapping_of(const uint32_t *node_of, uint32_t count, size_t most)
{
	struct sample_job sample = sample_job_placed(node_of, count, 0);
	char *mapping = pmi_process_mapping(&sample.job.layout, most);

	sample_job_clear(&sample);
	return mapping;
}

/* The same partition, with the nodes numbered in the order of their ranks. */
static void expect_partition(const char *mapping, const uint32_t *node_of,
			     uint32_t count)
{
	uint32_t expanded[RANKS_MAX], numbers[NODES_MAX] = { 0 }, seen = 0;

	expand(mapping, expanded, count);
	for (uint32_t rank = 0; rank < count; rank++) {
		if (!numbers[node_of[rank]])
			numbers[node_of[rank]] = ++seen;
		EXPECT(expanded[rank] == numbers[node_of[rank]] - 1);
	}
}

/*
 * Planes, which include block and cyclic, on nodes that may fill up unevenly.
 */
static uint32_t place_ranks(uint32_t node_of[RANKS_MAX])
{
	uint32_t nodes = 1 + random_below(NODES_MAX), room[NODES_MAX];
	uint32_t each = 1 + random_below(RANKS_MAX / NODES_MAX);
	uint32_t plane = 1 + random_size(each), start = random_below(nodes);
	uint32_t count = 0, placed = 0;
	bool even = one_in(2), arbitrary = one_in(4);

	for (uint32_t node = 0; node < nodes; node++)
		count += room[node] = even ? each : 1 + random_below(each);
	for (uint32_t turn = start; placed < count; turn++) {
		uint32_t node = arbitrary ? random_below(nodes) : turn % nodes;

		for (uint32_t i = 0; i < plane && room[node]; i++, room[node]--)
			node_of[placed++] = node;
	}
	return count;
}

SEEDED_TEST(a_mapping_expands_to_the_layouts_partition, 500)
{
	uint32_t node_of[RANKS_MAX];
	uint32_t count = place_ranks(node_of);
	size_t limit = random_size(1024);
	char *whole = mapping_of(node_of, count, SIZE_MAX);
	char *limited = mapping_of(node_of, count, limit);

	EXPECT(whole);
	expect_partition(whole, node_of, count);
	if (strlen(whole) <= limit)
		EXPECT(limited && !strcmp(limited, whole));
	if (limited) {
		EXPECT(strlen(limited) <= limit);
		expect_partition(limited, node_of, count);
	}
	free(whole);
	free(limited);
}

static void expect_mapping(const uint32_t *node_of, uint32_t count, size_t most,
			   const char *expected)
{
	char *mapping = mapping_of(node_of, count, most);

	ck_assert_pstr_eq(mapping, expected);
	free(mapping);
}

TEST(a_mapping_is_cut_to_its_period_only_when_too_long)
{
	static const uint32_t cyclic[] = { 0, 1, 2, 0, 1, 2, 0 };
	static const char whole[] = "(vector,(0,3,1),(0,3,1),(0,1,1))";

	expect_mapping(cyclic, 7, strlen(whole), whole);
	expect_mapping(cyclic, 7, strlen(whole) - 1, "(vector,(0,3,1))");
}

TEST(a_mapping_that_cannot_fit_is_absent)
{
	uint32_t node_of[RANKS_MAX];

	for (uint32_t rank = 0; rank < RANKS_MAX; rank++)
		node_of[rank] =
			rank < NODES_MAX ? rank : random_below(NODES_MAX);
	expect_mapping(node_of, RANKS_MAX, 1023, NULL);
}

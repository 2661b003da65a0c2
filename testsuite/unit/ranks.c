/* Sets of ranks, and the trees over their nodes. */
#include "common/tree.h"
#include "harness.h"
#include "sample_job.h"

enum {
	RANKS = 200
};

static struct rankset random_set(bool has[], uint32_t rank_count)
{
	size_t count = random_size(2UL * rank_count);
	uint32_t *ranks = must_calloc(count, sizeof(*ranks));
	struct rankset set;

	for (size_t i = 0; i < count; i++) {
		ranks[i] = random_below(rank_count);
		has[ranks[i]] = true;
	}
	set = rankset_of(ranks, count);
	free(ranks);
	return set;
}

SEEDED_TEST(a_set_holds_just_its_ranks_and_survives_encoding, 200)
{
	bool has[RANKS + 1] = { 0 };
	struct rankset set = random_set(has, RANKS), copy;
	struct blob *encoded = blob_create();
	struct reader reader;
	uint32_t size = 0;

	for (uint32_t rank = 0; rank <= RANKS; rank++) {
		EXPECT(rankset_has(&set, rank) == has[rank]);
		size += has[rank];
	}
	EXPECT(rankset_size(&set) == size);
	rankset_encode(&set, encoded);
	reader = blob_reader(encoded);
	copy = rankset_decode(&reader, RANKS);
	EXPECT(!reader.failed && !reader.size && rankset_equals(&set, &copy));
	rankset_clear(&set);
	rankset_clear(&copy);
	blob_drop(encoded);
}

TEST(sets_are_equal_however_they_were_listed)
{
	struct rankset all = rankset_of_all(4);
	struct rankset listed = rankset_of((uint32_t[]){ 3, 1, 0, 1, 2 }, 5);
	struct rankset other = rankset_of((uint32_t[]){ 1, 2, 3, 4 }, 4);

	EXPECT(rankset_equals(&all, &listed) && !rankset_equals(&all, &other));
	rankset_clear(&all);
	rankset_clear(&listed);
	rankset_clear(&other);
}

TEST(a_set_prints_as_ranges)
{
	struct rankset set = rankset_of((uint32_t[]){ 7, 2, 0, 1, 10, 9 }, 6);
	struct blob *text = blob_create();

	rankset_print(&set, text);
	ck_assert_str_eq(blob_text(text), "0-2,7,9-10");
	rankset_clear(&set);
	blob_drop(text);
}

static bool decodes(const uint32_t words[5])
{
	struct blob *encoded = blob_create();
	struct reader reader;
	struct rankset set;

	for (int i = 0; i < 5; i++)
		blob_put_u32(encoded, words[i]);
	reader = blob_reader(encoded);
	set = rankset_decode(&reader, 10);
	EXPECT(!reader.failed || !set.range_count);
	rankset_clear(&set);
	blob_drop(encoded);
	return !reader.failed;
}

TEST(a_malformed_set_is_refused)
{
	static const uint32_t malformed[][5] = {
		{ 2, 0, 2, 2, 1 },	    /* adjacent */
		{ 2, 0, 3, 2, 2 },	    /* overlapping */
		{ 2, 5, 1, 0, 1 },	    /* unsorted */
		{ 2, 0, 0, 5, 1 },	    /* an empty range */
		{ 2, 0, 1, 9, 2 },	    /* past the last rank */
		{ 2, 0, 1, 5, UINT32_MAX }, /* wrapping */
		{ 3, 0, 1, 5, 1 },	    /* cut short */
		{ UINT32_MAX },
	};

	EXPECT(decodes((uint32_t[]){ 2, 0, 2, 3, 7 }));
	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		ck_assert_msg(!decodes(malformed[i]), "case %zu decodes", i);
}

static bool has_child(const struct tree *tree, uint32_t node)
{
	for (uint32_t i = 0; i < tree->child_count; i++)
		if (tree->children[i] == node)
			return true;
	return false;
}

SEEDED_TEST(a_tree_spans_just_its_members_nodes_and_is_shallow, 30)
{
	enum {
		NODES = 320
	};
	struct sample_job sample = sample_job_block(NODES, 2, 0);
	bool has[2 * NODES] = { 0 };
	struct rankset members = random_set(has, 2 * NODES);
	struct tree trees[NODES] = { 0 };
	uint32_t count = 0, edges = 0, roots = 0;

	for (uint32_t node = 0; node < NODES; node++)
		EXPECT(tree_build(&trees[node], TREE_WIDTH, &sample.job.layout,
				  &members, node) ==
		       (has[2 * node] || has[2 * node + 1]));
	for (uint32_t node = 0; node < NODES; node++) {
		uint32_t depth = 0;

		if (!has[2 * node] && !has[2 * node + 1])
			continue;
		count++;
		edges += trees[node].child_count;
		roots += trees[node].parent == node;
		for (uint32_t at = node; trees[at].parent != at;
		     at = trees[at].parent)
			EXPECT(has_child(&trees[trees[at].parent], at) &&
			       ++depth <= 3);
	}
	EXPECT(roots == (count > 0) && edges == count - roots);
	rankset_clear(&members);
	sample_job_clear(&sample);
}

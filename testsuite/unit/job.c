/* Decoding the step's description and its layout. */
#include "common/wire.h"
#include "harness.h"
#include "sample_job.h"

static const uint32_t uneven[] = { 1, 0, 1, 2, 1 };

TEST(a_job_and_its_layout_survive_encoding)
{
	struct sample_job sample = sample_job_placed(uneven, 5, 1);
	const struct job *job = &sample.job;
	const struct layout *layout = &job->layout;

	EXPECT(job->job_id == 7 && job->step_id == 3 && job->node == 1);
	EXPECT(job->task_count == 3 && job->pids[2] == 1004);
	ck_assert_str_eq(job->command, "a.out -v");
	ck_assert_str_eq(job->working_dir, "/home/alice");
	ck_assert_str_eq(layout->nodes[2].name, "n2");
	EXPECT(layout->node_count == 3 && layout->rank_count == 5);
	for (uint32_t rank = 0; rank < 5; rank++) {
		EXPECT(layout->node_of[rank] == uneven[rank]);
		EXPECT(layout->nodes[uneven[rank]]
			       .ranks[layout->place_of[rank]] == rank);
	}
	sample_job_clear(&sample);
}

/* From a copy of the exact size, so that ASan sees a read past its end. */
static const char *problem_of(const void *bytes, size_t size)
{
	struct blob *copy = blob_from(bytes, size);
	struct job job;
	const char *problem = job_decode(blob_reader(copy), &job);

	job_clear(&job);
	blob_drop(copy);
	return problem;
}

TEST(no_part_of_a_job_decodes)
{
	struct sample_job sample = sample_job_placed(uneven, 5, 1);

	for (size_t size = 0; size < sample.encoded->size; size++)
		EXPECT(problem_of(sample.encoded->data, size));
	sample_job_clear(&sample);
}

TEST(a_job_from_another_release_says_so)
{
	struct sample_job sample = sample_job_block(1, 1, 0);
	const char *problem;

	sample.encoded->data[3]++;
	problem = problem_of(sample.encoded->data, sample.encoded->size);
	EXPECT(problem);
	EXPECT_CONTAINS(problem, "different releases");
	sample_job_clear(&sample);
}

static bool job_decodes_as(uint32_t node, uint32_t task_count)
{
	struct sample_job sample = sample_job_placed(uneven, 5, 1);
	const struct layout *layout = &sample.job.layout;
	struct blob *encoded = blob_create();
	struct job job = sample.job;
	bool decodes;

	job.node = node;
	job.task_count = task_count;
	job_encode(&job, encoded);
	layout_encode_counts(encoded, layout->node_count, layout->rank_count);
	for (uint32_t i = 0; i < layout->node_count; i++)
		layout_encode_node(encoded, &layout->nodes[i]);
	decodes = !problem_of(encoded->data, encoded->size);
	blob_drop(encoded);
	sample_job_clear(&sample);
	return decodes;
}

TEST(a_job_must_agree_with_its_layout)
{
	EXPECT(job_decodes_as(2, 1));
	EXPECT(!job_decodes_as(3, 1));
	EXPECT(!job_decodes_as(1, 2));
}

struct two_nodes {
	uint32_t node_count, rank_count;
	uint32_t first_count, ranks[3];
};

static bool layout_decodes(struct two_nodes claim)
{
	struct blob *encoded = blob_create();
	uint32_t split = claim.first_count;
	struct layout layout;
	struct reader reader;

	layout_encode_counts(encoded, claim.node_count, claim.rank_count);
	layout_encode_node(encoded,
			   &(struct layout_node){ "a", claim.ranks, split });
	layout_encode_node(
		encoded,
		&(struct layout_node){ "b", claim.ranks + split, 3 - split });
	reader = blob_reader(encoded);
	layout_decode(&reader, &layout);
	layout_clear(&layout);
	blob_drop(encoded);
	return !reader.failed;
}

TEST(each_rank_must_be_on_exactly_one_node)
{
	static const struct two_nodes malformed[] = {
		{ 2, 3, 2, { 0, 1, 1 } }, /* twice */
		{ 2, 3, 2, { 0, 1, 3 } }, /* no such rank */
		{ 2, 4, 2, { 0, 1, 2 } }, /* one is nowhere */
		{ 2, 3, 3, { 0, 1, 2 } }, /* an empty node */
		{ 3, 3, 2, { 0, 1, 2 } }, /* a missing node */
		{ 0, 0, 2, { 0, 1, 2 } },
		{ UINT32_MAX, UINT32_MAX, 2, { 0, 1, 2 } },
	};

	EXPECT(layout_decodes((struct two_nodes){ 2, 3, 2, { 2, 0, 1 } }));
	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		ck_assert_msg(!layout_decodes(malformed[i]), "case %zu decodes",
			      i);
}

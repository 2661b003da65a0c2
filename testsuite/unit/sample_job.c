#include "sample_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static uint32_t list_ranks(const uint32_t *node_of, uint32_t rank_count,
			   uint32_t node, uint32_t *ranks)
{
	uint32_t count = 0;

	for (uint32_t rank = 0; rank < rank_count; rank++)
		if (node_of[rank] == node)
			ranks[count++] = rank;
	return count;
}

static void encode_layout(const uint32_t *node_of, uint32_t rank_count,
			  struct blob *blob)
{
	uint32_t *ranks = must_calloc(rank_count, sizeof(*ranks));
	uint32_t node_count = 0;
	char name[16];

	for (uint32_t rank = 0; rank < rank_count; rank++)
		node_count = MAX(node_count, node_of[rank] + 1);
	layout_encode_counts(blob, node_count, rank_count);
	for (uint32_t node = 0; node < node_count; node++) {
		uint32_t count = list_ranks(node_of, rank_count, node, ranks);

		snprintf(name, sizeof(name), "n%u", node);
		layout_encode_node(blob,
				   &(struct layout_node){ name, ranks, count });
	}
	free(ranks);
}

struct sample_job sample_job_placed(const uint32_t *node_of,
				    uint32_t rank_count, uint32_t node)
{
	struct sample_job sample = { .encoded = blob_create() };
	struct job job = {
		.job_id = 7,
		.step_id = 3,
		.node = node,
		.silence_limit_s = 60,
		.scratch = "/tmp/wireup.7.3",
		.working_dir = "/home/alice",
		.command = "a.out -v",
		.multi_prog = "",
		.pids = must_calloc(rank_count, sizeof(uint32_t)),
		.cpus = must_calloc(rank_count, sizeof(struct rankset)),
	};

	job.task_count = list_ranks(node_of, rank_count, node, job.pids);
	for (uint32_t task = 0; task < job.task_count; task++)
		job.pids[task] += 1000;
	job_encode(&job, sample.encoded);
	free(job.pids);
	free(job.cpus);
	encode_layout(node_of, rank_count, sample.encoded);
	if (job_decode(blob_reader(sample.encoded), &sample.job))
		abort();
	return sample;
}

struct sample_job sample_job_block(uint32_t node_count, uint32_t ranks_each,
				   uint32_t node)
{
	uint32_t rank_count = node_count * ranks_each;
	uint32_t *node_of = must_calloc(rank_count, sizeof(*node_of));
	struct sample_job sample;

	for (uint32_t rank = 0; rank < rank_count; rank++)
		node_of[rank] = rank / ranks_each;
	sample = sample_job_placed(node_of, rank_count, node);
	free(node_of);
	return sample;
}

void sample_job_clear(struct sample_job *sample)
{
	job_clear(&sample->job);
	blob_drop(sample->encoded);
}

/* The job's description, and all that the server derives from it. */
#include <stdlib.h>

#include "../unit/sample_job.h"
#include "common/tree.h"
#include "server/apps.h"
#include "server/pmi/mapping.h"
#include "target.h"

static void check_ranks(const struct job *job)
{
	const struct layout *layout = &job->layout;
	struct apps apps;

	apps_find(&apps, job);
	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		const struct layout_node *node =
			&layout->nodes[layout->node_of[rank]];

		assert(node->ranks[layout->place_of[rank]] == rank);
		assert(apps.app_of[rank] < apps.count);
		assert(apps.place_of[rank] < apps.each[apps.app_of[rank]].size);
	}
	apps_clear(&apps);
}

static void run(struct reader input)
{
	struct job job;

	if (!job_decode(input, &job)) {
		struct rankset all = rankset_of_all(job.layout.rank_count);
		struct tree tree;

		check_ranks(&job);
		free(pmi_process_mapping(&job.layout, 30));
		assert(tree_build(&tree, TREE_WIDTH, &job.layout, &all,
				  job.node));
		rankset_clear(&all);
	}
	job_clear(&job);
}

static void save_job(const char *multi_prog, uint32_t component_count)
{
	static const uint32_t node_of[] = { 0, 1, 2, 0, 1, 2, 0, 0 };
	struct sample_job sample = sample_job_placed(node_of, 8, 1);
	struct blob *seed = blob_create();
	struct job job = sample.job;

	job.multi_prog = multi_prog;
	job.component_starts = (uint32_t[]){ 0, 2, 5 };
	job.component_count = component_count;
	job_encode(&job, seed);
	layout_encode_counts(seed, job.layout.node_count,
			     job.layout.rank_count);
	for (uint32_t node = 0; node < job.layout.node_count; node++)
		layout_encode_node(seed, &job.layout.nodes[node]);
	save_seed(seed);
	sample_job_clear(&sample);
}

static void make_seeds(void)
{
	save_job("", 0);
	save_job("", 3);
	save_job("# note\r\n0,2-3 a \\\n -x\n\n* b\n", 0);
}

const struct target job_target = { "job", run, make_seeds };

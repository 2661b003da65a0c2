/* Jobs for tests and fuzzers, which go through the real encoding. */
#ifndef WIREUP_UNIT_SAMPLE_JOB_H
#define WIREUP_UNIT_SAMPLE_JOB_H

#include "common/job.h"

/* Job 7, step 3, on nodes "n0" and up, which all must have a rank. */
struct sample_job {
	struct job job;
	struct blob *encoded;
};

/* `node_of` is by rank. The job is as `node` is told of it. */
struct sample_job sample_job_placed(const uint32_t *node_of,
				    uint32_t rank_count, uint32_t node);
/* The same number of consecutive ranks on each node. */
struct sample_job sample_job_block(uint32_t node_count, uint32_t ranks_each,
				   uint32_t node);
void sample_job_clear(struct sample_job *sample);

#endif

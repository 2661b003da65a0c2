/*
 * A job of several steps for tests and fuzzers: real servers and real services
 * of hubs, with queues in place of links.
 */
#ifndef WIREUP_UNIT_SAMPLE_STEPS_H
#define WIREUP_UNIT_SAMPLE_STEPS_H

#include "net/connections.h"
#include "sample_job.h"
#include "server/server.h"

enum {
	SAMPLE_STEPS = 3,
	/* Each has one rank, which has initialized PMIx. */
	SAMPLE_NODES = 2,
	/* Up and down for each node, and one to each step. */
	SAMPLE_QUEUES = SAMPLE_STEPS * (2 * SAMPLE_NODES + SAMPLE_STEPS),
};

struct frame_queue {
	struct queued *frames;
	struct blob *arriving;
};

struct sample_node {
	struct sample_job sample;
	struct server *server;
	struct frame_queue up, down;
};

struct sample_step {
	struct sample_steps *job;
	uint32_t id;
	struct office *office;
	struct connections *connections;
	struct sample_node nodes[SAMPLE_NODES];
	struct frame_queue to_step[SAMPLE_STEPS];
	bool has_met[SAMPLE_STEPS];
	uint32_t surveys;
	/* The last report for its judge. */
	struct report heard;
	/* Its exit code is 0 while it runs. */
	struct report farewell;
};

struct sample_steps {
	struct sample_step steps[SAMPLE_STEPS];
};

void sample_steps_open(struct sample_steps *job, struct loop *loop);
void sample_steps_close(struct sample_steps *job);
void sample_steps_introduce(struct sample_step *a, struct sample_step *b);
/* Delivers the first frame of one of the SAMPLE_QUEUES, if it has any. */
bool sample_steps_deliver(struct sample_steps *job, uint32_t queue);
/* What it has sent still arrives. */
void sample_step_end(struct sample_step *step, enum report_kind kind);

#endif

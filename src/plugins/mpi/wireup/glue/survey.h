/*
 * Asks slurmctld for a job's nodes and where its steps run, on a thread of its
 * own: a slow controller must not hold up the hub.
 */
#ifndef WIREUP_GLUE_SURVEY_H
#define WIREUP_GLUE_SURVEY_H

#include <pthread.h>

#include "common/loop.h"
#include "family/placement.h"

/* The ranks of one step on one node of the allocation. */
struct load {
	uint32_t step, node, ranks;
};

/* The owner fills in the first five fields and zeroes the rest. */
struct job_survey {
	struct loop *loop;
	uint32_t job_id;
	/* Picks a heterogeneous job's component. Clearing frees it. */
	char *own_node;
	/* Once, on the loop. The callee may clear the survey. */
	void (*done)(void *owner);
	void *owner;

	/* NULL, or why there is no result. */
	char *problem;
	/* It counts no ranks: those are the loads. */
	struct allocation allocation;
	/* An array of struct load. */
	struct blob *loads;

	pthread_t thread;
	struct watch bell;
};

/* False with errno, and then it needs no clearing. */
bool job_survey_start(struct job_survey *survey);
/* Waits for the thread, if it still runs. */
void job_survey_clear(struct job_survey *survey);

#endif

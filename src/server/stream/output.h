/*
 * One output of a task. All that the task writes goes on to Slurm's descriptor,
 * and into a source for those who follow it.
 */
#ifndef WIREUP_OUTPUT_OF_TASK_H
#define WIREUP_OUTPUT_OF_TASK_H

#include "common/loop.h"
#include "common/stream/sources.h"

struct output;

struct output_setup {
	struct loop *loop;
	/* It takes over both. */
	int from_task, to_slurm;
	struct source *source;
	void *owner;
	/* Bytes were put, or the source has ended. */
	void (*moved)(void *owner);
	/* Once: Slurm's file takes no more, for that errno. */
	void (*failed)(void *owner, int error);
};

struct output *output_create(const struct output_setup *setup);
void output_destroy(struct output *output);

/* The source may no longer be full. */
void output_resume(struct output *output);
/* The task has exited: copies what it has left, whoever holds the source up. */
void output_drain(struct output *output);
/* Until Slurm has all its bytes, and its end. */
bool output_is_open(const struct output *output);

#endif

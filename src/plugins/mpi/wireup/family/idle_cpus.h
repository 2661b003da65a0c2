/*
 * Binds a spawned task to CPUs to which no other process of the job is bound.
 * Slurm cannot: it counts all of a step's CPUs as used, whatever its tasks do.
 */
#ifndef WIREUP_IDLE_CPUS_H
#define WIREUP_IDLE_CPUS_H

#include <stdint.h>

struct cpu_claim {
	uint32_t job_id, step_id;
	uint32_t task, task_count;
	/* 0 to share all idle CPUs with the step's other tasks. */
	uint32_t cpus_each;
};

/* Among those that the caller may use. With too few idle, it keeps them all. */
void bind_to_idle_cpus(const struct cpu_claim *claim);

#endif

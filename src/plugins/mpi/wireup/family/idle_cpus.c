#include "family/idle_cpus.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/job.h"
#include "common/number.h"

struct cpus {
	cpu_set_t sets[CPUS_MAX / CPU_SETSIZE];
};

#define CPUS_SIZE sizeof(struct cpus)

static uint32_t count_of(const struct cpus *cpus)
{
	return CPU_COUNT_S(CPUS_SIZE, cpus->sets);
}

/* The step's own tasks bind themselves just now, and must all see the same. */
static bool is_of_other_step(uint32_t pid, const struct cpu_claim *claim)
{
	char *path = must_format("/proc/%u/environ", pid);
	char *job = must_format("SLURM_JOB_ID=%u", claim->job_id);
	char *step = must_format("SLURM_STEP_ID=%u", claim->step_id);
	FILE *file = fopen(path, "re");
	bool in_job = false, in_step = false;
	char *entry = NULL;
	size_t size = 0;

	while (file && getdelim(&entry, &size, '\0', file) >= 0) {
		in_job |= !strcmp(entry, job);
		in_step |= !strcmp(entry, step);
	}
	if (file)
		fclose(file);
	free(entry);
	free(step);
	free(job);
	free(path);
	return in_job && !in_step;
}

static struct cpus find_idle(const struct cpus *allowed,
			     const struct cpu_claim *claim)
{
	DIR *processes = opendir("/proc");
	struct cpus idle = *allowed, used;
	const struct dirent *entry;
	uint32_t pid;

	while (processes && (entry = readdir(processes))) {
		if (!parse_u32(entry->d_name, &pid) ||
		    sched_getaffinity((pid_t)pid, CPUS_SIZE, used.sets))
			continue;
		CPU_AND_S(CPUS_SIZE, used.sets, used.sets, allowed->sets);
		if (count_of(&used) == count_of(allowed))
			continue;
		CPU_AND_S(CPUS_SIZE, used.sets, used.sets, idle.sets);
		if (count_of(&used) && is_of_other_step(pid, claim))
			CPU_XOR_S(CPUS_SIZE, idle.sets, idle.sets, used.sets);
	}
	if (processes)
		closedir(processes);
	return idle;
}

void bind_to_idle_cpus(const struct cpu_claim *claim)
{
	struct cpus allowed, idle;
	uint32_t share, place = 0;

	if (sched_getaffinity(0, CPUS_SIZE, allowed.sets))
		return;
	idle = find_idle(&allowed, claim);
	if (count_of(&idle) < claim->task_count)
		return;
	share = MIN(claim->cpus_each, count_of(&idle) / claim->task_count);
	for (int cpu = 0; cpu < CPUS_MAX && share; cpu++)
		if (CPU_ISSET_S(cpu, CPUS_SIZE, idle.sets) &&
		    place++ / share != claim->task)
			CPU_CLR_S(cpu, CPUS_SIZE, idle.sets);
	sched_setaffinity(0, CPUS_SIZE, idle.sets);
}

/*
 * The job's cgroups on this node, in which the server runs, so that it is under
 * the job's limits. slurmstepd's own will not do: they are slurmd's, or the
 * step's, which Slurm empties when the last task exits.
 */
#ifndef WIREUP_CGROUP_H
#define WIREUP_CGROUP_H

#include <stdbool.h>

struct job_cgroups;

/* Takes a task's /proc/self/cgroup. NULL when Slurm put the task in none. */
struct job_cgroups *job_cgroups_find(const char *task_cgroups);
/*
 * Once the server has ended: removes what it kept Slurm from removing.
 */
void job_cgroups_destroy(struct job_cgroups *cgroups);

/*
 * Moves the calling process, which must have one thread. Returns NULL, or the
 * cgroup that it cannot enter, with errno. It makes only system calls.
 */
const char *job_cgroups_enter(const struct job_cgroups *cgroups);
/* Whether the OOM killer has struck there since they were found. */
bool job_cgroups_ran_out_of_memory(const struct job_cgroups *cgroups);

#endif

/*
 * The server starts in slurmstepd's cgroups. Slurm removes those of the step
 * with its last task, which the server outlives; others are slurmd's own. It
 * moves into the job's, and so is under the job's limits.
 */
#ifndef WIREUP_CGROUP_H
#define WIREUP_CGROUP_H

#include <sys/types.h>

struct cgroup_move;

/* Returns what cgroup_clean_up() needs; NULL when nothing had to move. */
struct cgroup_move *cgroup_move_to_job(pid_t pid, const char *task_cgroups);
/* Once the process has ended: removes what only it kept Slurm from removing. */
void cgroup_clean_up(struct cgroup_move *moves);

#endif

/* Runs the srun of a spawned step, with what it keeps of this one's options. */
#ifndef WIREUP_LAUNCH_H
#define WIREUP_LAUNCH_H

#include <sys/types.h>

#include "family/placement.h"

/* Marks that srun, and holds the CPUs that a rank counts for. */
#define DESCENT_VARIABLE "SLURM_WIREUP_DESCENT"

/* What that srun finds open. */
enum launch_fd {
	/* Sockets to the parent's hub: for family/parent.h, and for letters. */
	LAUNCH_FD_LIFELINE = 3,
	LAUNCH_FD_LETTERS,
	/* Files: the encoded request, and each rank's node on a line. */
	LAUNCH_FD_REQUEST,
	LAUNCH_FD_NODES,
	LAUNCH_FD_END,
};

/* What this srun has of its own parent, or would hand to a child. */
struct descent {
	bool is_spawned;
	uint32_t cpus_per_rank;
};

/* Once, before the hub starts. */
struct descent launch_find_descent(void);
/*
 * `fds` is by enum launch_fd, and stays the caller's. Returns -1 with errno,
 * which is ENOTSUP in a program other than srun.
 */
pid_t launch_srun(uint32_t job_id, const struct spawn *spawn,
		  const struct allocation *allocation,
		  const int fds[LAUNCH_FD_END]);

#endif

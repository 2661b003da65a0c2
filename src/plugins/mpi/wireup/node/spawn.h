/* Starts a program that is not slurmstepd's child. */
#ifndef WIREUP_SPAWN_H
#define WIREUP_SPAWN_H

#include <stddef.h>

#include "node/cgroup.h"

/* What the program is born in. */
struct birthplace {
	const struct job_cgroups *cgroups;
	/* Set to the one that could not be entered. */
	const char *refused_by;
};

/*
 * slurmstepd reaps any child and then sleeps, and proctrack/linuxproc kills
 * every descendant with the last task. So the program starts as an orphan, in
 * its own process group, with an empty environment. Its descriptor `i` is
 * `fds[i]`; for -1 it is closed, or /dev/null if standard. Returns a pidfd, or
 * -1 with errno. `path` is looked up once the descriptors are in place.
 */
int spawn_orphan(const char *path, char *const *argv, const int *fds,
		 size_t fd_count, struct birthplace *place);

#endif

/*
 * A task's PMI_FD. It is a socket, except for a script or shell, which may run
 * several programs in turn: MPICH 4.0 and Slurm's libpmi2 shut a socket down as
 * they finalize, for every process that shares it. They cannot do that to a raw
 * pseudo-terminal.
 */
#ifndef WIREUP_CHANNEL_H
#define WIREUP_CHANNEL_H

#include <stdbool.h>

struct channel {
	/* Only this end survives exec. */
	int task_end;
	int server_end;
};

/* Runs in the forked task, as the user. `path` is its PATH, or NULL. */
bool channel_open(struct channel *channel, char *const *argv, const char *path);

#endif

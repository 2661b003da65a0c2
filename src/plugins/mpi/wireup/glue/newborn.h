/*
 * Makes a task of a spawned step into the rank that was asked for. All of this
 * runs in the forked task, as the user.
 */
#ifndef WIREUP_NEWBORN_H
#define WIREUP_NEWBORN_H

#include "glue/step.h"

struct newborn {
	/* What keeps it from running, in words that follow its rank; or NULL.
	 */
	char *problem;
	/* It has started only when it initializes. */
	bool is_of_mpi;
};

/* Sets its program, folder, variables, CPUs and GPUs. */
struct newborn newborn_prepare(const struct step *step, uint32_t task,
			       char ***env);
/* Tells the server, on the task's PMI_FD. Exits if there was a problem. */
void newborn_report(const struct newborn *newborn, int fd);

#endif

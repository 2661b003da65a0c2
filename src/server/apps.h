/*
 * The step's applications, which MPI_APPNUM counts: the programs of a spawn,
 * the lines of a --multi-prog file, the components of a heterogeneous step, or
 * else just one.
 */
#ifndef WIREUP_APPS_H
#define WIREUP_APPS_H

#include "common/job.h"

struct app {
	uint32_t leader;
	uint32_t size;
	/* NULL for a component that runs on other nodes only. */
	char *command;
};

struct apps {
	struct app *each;
	uint32_t count;
	/* By rank: its application, and its rank within that. */
	uint32_t *app_of;
	uint32_t *place_of;
};

void apps_find(struct apps *apps, const struct job *job);
void apps_clear(struct apps *apps);

#endif

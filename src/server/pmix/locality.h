/* Where on this node each rank runs. */
#ifndef WIREUP_PMIX_LOCALITY_H
#define WIREUP_PMIX_LOCALITY_H

#include "server/pmix/release.h"

struct locality {
	/* libpmix's form, and a list such as "0-3,8". NULL when unbound. */
	char *text, *cpus;
	/* Among the ranks that start on the same package. */
	uint16_t package_rank;
	hwloc_obj_t package;
};

/*
 * By task, from the binding with which it was launched, as under mpirun: what a
 * program makes of that later would race with us. libpmix must be running.
 */
struct locality *localities_find(hwloc_topology_t topology,
				 const struct job *job);
void localities_free(struct locality *localities, const struct job *job);

#endif

/* The node's topology, discovered once for all of its ranks. */
#ifndef WIREUP_TOPOLOGY_H
#define WIREUP_TOPOLOGY_H

#include <hwloc.h>

#include "common/job.h"

/*
 * With the CPUs and memory that the tasks are allowed. I/O devices take far
 * longer than the rest. Exits on failure.
 */
hwloc_topology_t topology_load(const struct job *job, bool with_devices);

/* Whether the ranks are many enough, and would all find the same as we do. */
bool topology_is_worth_handing(const struct job *job);
/*
 * Of one with devices; the caller frees it. NULL on a node with accelerators,
 * of which a rank learns more from their drivers.
 */
char *topology_to_xml(hwloc_topology_t topology);

/* The same in a file, made on the first call; or NULL. */
const char *topology_file(const struct job *job);

#endif

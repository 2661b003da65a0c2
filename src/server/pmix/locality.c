#include "server/pmix/locality.h"

#include <err.h>
#include <hwloc/linux.h>
#include <stdlib.h>

hwloc_topology_t topology_load(void)
{
	hwloc_topology_t topology;

	/* Its plugins find only devices, and would load their drivers. */
	setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
	/* And its x86 part would run on each of the ranks' CPUs in turn. */
	setenv("HWLOC_COMPONENTS", "-x86", 1);
	if (hwloc_topology_init(&topology) ||
	    hwloc_topology_set_flags(topology,
				     HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	    hwloc_topology_load(topology))
		err(EXIT_FAILURE, "hwloc cannot read the node's topology");
	return topology;
}

static void locate(hwloc_topology_t topology, pid_t pid,
		   struct locality *locality)
{
	char source[] = "hwloc";
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	pmix_cpuset_t cpuset = { .source = source, .bitmap = cpus };

	if (pid && cpus && !hwloc_linux_get_tid_cpubind(topology, pid, cpus)) {
		PMIx_server_generate_locality_string(&cpuset, &locality->text);
		locality->package = hwloc_get_next_obj_covering_cpuset_by_type(
			topology, cpus, HWLOC_OBJ_PACKAGE, NULL);
	}
	hwloc_bitmap_free(cpus);
}

struct locality *localities_find(hwloc_topology_t topology,
				 const struct job *job)
{
	struct locality *all = must_calloc(job->task_count, sizeof(*all));

	for (uint32_t task = 0; task < job->task_count; task++) {
		locate(topology, (pid_t)job->pids[task], &all[task]);
		for (uint32_t earlier = task; earlier--;) {
			if (all[earlier].package == all[task].package) {
				all[task].package_rank =
					all[earlier].package_rank + 1;
				break;
			}
		}
	}
	return all;
}

void localities_free(struct locality *localities, const struct job *job)
{
	for (uint32_t task = 0; task < job->task_count; task++)
		free(localities[task].text);
	free(localities);
}

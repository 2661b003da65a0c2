#include "server/pmix/locality.h"

#include <err.h>
#include <stdlib.h>

static hwloc_bitmap_t join(const struct rankset *sets, uint32_t count)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();

	if (!cpus)
		errx(EXIT_FAILURE, "out of memory");
	for (const struct rankset *set = sets; set < sets + count; set++) {
		for (uint32_t i = 0; i < set->range_count; i++) {
			struct rank_range range = set->ranges[i];

			hwloc_bitmap_set_range(
				cpus, range.first,
				(int)(range.first + range.count - 1));
		}
	}
	return cpus;
}

/* Open MPI would put ranks that roam over several packages on the same one. */
static bool is_bound(hwloc_const_bitmap_t cpus, hwloc_obj_t package,
		     hwloc_const_bitmap_t step_cpus)
{
	if (!package)
		return !hwloc_bitmap_iszero(cpus);
	return hwloc_bitmap_isincluded(cpus, package->cpuset) ||
	       !hwloc_bitmap_isequal(cpus, step_cpus);
}

static struct locality locate(hwloc_topology_t topology,
			      const struct rankset *binding,
			      hwloc_const_bitmap_t step_cpus)
{
	char source[] = "hwloc";
	hwloc_bitmap_t cpus = join(binding, 1);
	pmix_cpuset_t cpuset = { .source = source, .bitmap = cpus };
	struct locality locality = {
		.package = hwloc_get_next_obj_covering_cpuset_by_type(
			topology, cpus, HWLOC_OBJ_PACKAGE, NULL),
	};

	if (is_bound(cpus, locality.package, step_cpus)) {
		PMIx_server_generate_locality_string(&cpuset, &locality.text);
		hwloc_bitmap_list_asprintf(&locality.cpus, cpus);
	}
	hwloc_bitmap_free(cpus);
	return locality;
}

struct locality *localities_find(hwloc_topology_t topology,
				 const struct job *job)
{
	struct locality *all = must_calloc(job->task_count, sizeof(*all));
	hwloc_bitmap_t step_cpus = join(job->cpus, job->task_count);

	for (uint32_t task = 0; task < job->task_count; task++) {
		all[task] = locate(topology, &job->cpus[task], step_cpus);
		for (uint32_t earlier = task; earlier--;) {
			if (all[earlier].package == all[task].package) {
				all[task].package_rank =
					all[earlier].package_rank + 1;
				break;
			}
		}
	}
	hwloc_bitmap_free(step_cpus);
	return all;
}

void localities_free(struct locality *localities, const struct job *job)
{
	for (uint32_t task = 0; task < job->task_count; task++) {
		free(localities[task].text);
		free(localities[task].cpus);
	}
	free(localities);
}

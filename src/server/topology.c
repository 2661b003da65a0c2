#include "server/topology.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/isolation.h"
#include "server/scratch.h"

enum {
	/* Fewer find it sooner side by side than from us. */
	FEWEST_RANKS = 4,

	PCI_DISPLAY = 0x03,
	PCI_VGA = 0x0300,
	PCI_COPROCESSOR = 0x0b40,
	PCI_ACCELERATOR = 0x12,
	VENDOR_AMD = 0x1002,
	VENDOR_NVIDIA = 0x10de,
	VENDOR_INTEL = 0x8086,
};

hwloc_topology_t topology_load(const struct job *job, bool with_devices)
{
	hwloc_topology_t topology;

	/* Its plugins would load the devices' drivers. */
	setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
	/* And its x86 part would run on each of the ranks' CPUs in turn. */
	setenv("HWLOC_COMPONENTS", "-x86", 1);
	if (hwloc_topology_init(&topology) ||
	    hwloc_topology_set_flags(topology,
				     HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	    (with_devices &&
	     (hwloc_topology_set_pid(topology, (pid_t)job->pids[0]) ||
	      hwloc_topology_set_all_types_filter(
		      topology, HWLOC_TYPE_FILTER_KEEP_ALL))) ||
	    hwloc_topology_load(topology))
		err(EXIT_FAILURE, "hwloc cannot read the node's topology");
	return topology;
}

bool topology_is_worth_handing(const struct job *job)
{
	return job->task_count >= FEWEST_RANKS && tasks_share_our_view(job);
}

/* A server's own VGA chip is none. */
static bool is_accelerator(const struct hwloc_pcidev_attr_s *device)
{
	if (device->class_id == PCI_VGA)
		return device->vendor_id == VENDOR_AMD ||
		       device->vendor_id == VENDOR_NVIDIA ||
		       device->vendor_id == VENDOR_INTEL;
	return device->class_id >> 8 == PCI_DISPLAY ||
	       device->class_id >> 8 == PCI_ACCELERATOR ||
	       device->class_id == PCI_COPROCESSOR;
}

char *topology_to_xml(hwloc_topology_t topology)
{
	hwloc_obj_t device = NULL;
	char *exported, *xml;
	int size;

	while ((device = hwloc_get_next_pcidev(topology, device)))
		if (is_accelerator(&device->attr->pcidev))
			return NULL;
	if (hwloc_topology_export_xmlbuffer(topology, &exported, &size, 0))
		return NULL;
	xml = must_strdup(exported);
	hwloc_free_xmlbuffer(topology, exported);
	return xml;
}

static bool write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "wxe");
	bool written = file && fputs(text, file) >= 0;

	return file && !fclose(file) && written;
}

const char *topology_file(const struct job *job)
{
	static char *path;
	static bool tried;
	hwloc_topology_t topology;
	char *xml;

	if (tried)
		return path;
	tried = true;
	if (!topology_is_worth_handing(job))
		return NULL;
	topology = topology_load(job, true);
	xml = topology_to_xml(topology);
	hwloc_topology_destroy(topology);
	if (!xml)
		return NULL;
	path = must_format("%s/topology.xml", job->scratch);
	if (!scratch_create_top(job) || !write_text(path, xml)) {
		free(path);
		path = NULL;
	}
	free(xml);
	return path;
}

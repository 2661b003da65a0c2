#include "glue/hosts.h"

#include "common/layout.h"

const char *hosts_name(struct hosts *hosts, uint32_t node)
{
	free(hosts->last_name);
	hosts->last_name = hostlist_nth(hosts->names, (int)node);
	return hosts->last_name;
}

void hosts_encode_layout(const struct hosts *hosts, struct blob *blob)
{
	host_list_t names = hostlist_copy(hosts->names);

	layout_encode_counts(blob, hosts->node_count, hosts->rank_count);
	for (uint32_t node = 0; node < hosts->node_count; node++) {
		char *name = hostlist_shift(names);

		layout_encode_node(blob, &(struct layout_node){
						 name, hosts->ranks[node],
						 hosts->task_counts[node] });
		free(name);
	}
	hostlist_destroy(names);
}

void hosts_clear(struct hosts *hosts)
{
	hostlist_destroy(hosts->names);
	free(hosts->last_name);
}

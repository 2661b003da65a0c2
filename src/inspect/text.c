/* Sets of ranks and nodes as text, and short names for building JSON. */
#include <stdlib.h>

#include "glue/release.h"
#include "inspect/inspect.h"

char *ranks_text(const struct rankset *ranks)
{
	struct blob *blob = blob_create();
	char *text;

	rankset_print(ranks, blob);
	text = must_strdup(blob_text(blob));
	blob_drop(blob);
	return text;
}

char *nodes_text(const struct layout *layout, const struct rankset *ranks)
{
	host_list_t hosts = slurm_hostlist_create(NULL);
	char *ranges, *text;

	for (uint32_t i = 0; i < layout->node_count; i++) {
		const struct layout_node *node = &layout->nodes[i];
		uint32_t task = 0;

		while (task < node->rank_count &&
		       !rankset_has(ranks, node->ranks[task]))
			task++;
		if (task < node->rank_count)
			slurm_hostlist_push_host(hosts, node->name);
	}
	slurm_hostlist_uniq(hosts);
	ranges = slurm_hostlist_ranged_string_xmalloc(hosts);
	text = must_strdup(ranges);
	xfree(ranges);
	slurm_hostlist_destroy(hosts);
	return text;
}

void json_set_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

void json_set_number(json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

json_object *json_add_object(json_object *parent, const char *key)
{
	json_object *object = json_object_new_object();

	json_object_object_add(parent, key, object);
	return object;
}

json_object *json_add_array(json_object *parent, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(parent, key, array);
	return array;
}

json_object *json_append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

#include "server/pmix/namespace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/isolation.h"
#include "server/pmi/mapping.h"
#include "server/pmix/locality.h"
#include "server/pmix/queries.h"
#include "server/scratch.h"

/*
 * libpmix copies what it is told of the step into each rank, 2.3 KiB for every
 * rank, and searches a list for each node. Past this it is told of its own
 * node.
 */
#ifndef DESCRIBED_RANKS_MAX
#define DESCRIBED_RANKS_MAX 65536
#endif

/* A list is an array of keys: libpmix's own lists would copy each four times.
 */
enum {
	DESCRIBED_FOREIGN_RANKS_MAX = 256
};

static void add(struct blob *list, const char *key, const void *value,
		pmix_data_type_t type)
{
	pmix_info_t info = { 0 };

	libpmix_check(PMIx_Info_load(&info, key, value, type), "add a key");
	blob_put(list, &info, sizeof(info));
}

static void add_u32(struct blob *list, const char *key, uint32_t value)
{
	add(list, key, &value, PMIX_UINT32);
}

static void add_u16(struct blob *list, const char *key, uint16_t value)
{
	add(list, key, &value, PMIX_UINT16);
}

static void add_rank(struct blob *list, const char *key, pmix_rank_t value)
{
	add(list, key, &value, PMIX_PROC_RANK);
}

static void add_bool(struct blob *list, const char *key, bool value)
{
	add(list, key, &value, PMIX_BOOL);
}

/* Frees the text. */
static void add_made(struct blob *list, const char *key, char *text,
		     pmix_data_type_t type)
{
	add(list, key, text, type);
	free(text);
}

/* Releases the list. */
static pmix_data_array_t to_array(struct blob *list)
{
	pmix_data_array_t array = { PMIX_INFO, list->size / sizeof(pmix_info_t),
				    must_calloc(1, list->size) };

	memcpy(array.array, list->data, list->size);
	blob_drop(list);
	return array;
}

static void add_list(struct blob *list, const char *key, struct blob *inner)
{
	pmix_info_t info = { .value.type = PMIX_DATA_ARRAY };

	PMIX_LOAD_KEY(info.key, key);
	info.value.data.darray = must_calloc(1, sizeof(pmix_data_array_t));
	*info.value.data.darray = to_array(inner);
	blob_put(list, &info, sizeof(info));
}

/* Not as an array, whose keys would be added to the last program's. */
static void add_session(struct blob *list, const struct job *job)
{
	add_u32(list, PMIX_SESSION_ID, job->job_id);
	add_u32(list, PMIX_UNIV_SIZE, job->universe_size);
}

static void add_folders(struct blob *list, const char *scratch)
{
	add(list, PMIX_TMPDIR, scratch, PMIX_STRING);
	add(list, PMIX_NSDIR, scratch, PMIX_STRING);
	add_bool(list, PMIX_TDIR_RMCLEAN, true);
}

static void print_names(struct blob *text, const struct layout *layout)
{
	for (uint32_t i = 0; i < layout->node_count; i++)
		blob_print(text, "%s%s", i ? "," : "", layout->nodes[i].name);
}

static void print_ranks(struct blob *text, const struct layout_node *node)
{
	for (uint32_t task = 0; task < node->rank_count; task++)
		blob_print(text, "%s%u", task ? "," : "", node->ranks[task]);
}

/* From these libpmix derives each node's peers and leader, and ranks' hosts. */
static void add_maps(struct blob *list, const struct layout *layout)
{
	struct blob *names = blob_create();
	struct blob *ranks = blob_create();
	char *map;

	print_names(names, layout);
	for (uint32_t i = 0; i < layout->node_count; i++) {
		if (i)
			blob_print(ranks, ";");
		print_ranks(ranks, &layout->nodes[i]);
	}
	libpmix_check(PMIx_generate_regex(blob_text(names), &map), "map nodes");
	add_made(list, PMIX_NODE_MAP, map, PMIX_REGEX);
	libpmix_check(PMIx_generate_ppn(blob_text(ranks), &map), "map ranks");
	add_made(list, PMIX_PROC_MAP, map, PMIX_REGEX);
	blob_drop(names);
	blob_drop(ranks);
}

/*
 * Open MPI shares memory with those in PMIX_LOCAL_PEERS, which must be absent
 * for ranks that are kept apart. libpmix would fill it in from the maps, so
 * such a step has none, and is given all that they imply.
 */
static void add_job_unmapped(struct blob *list, const struct layout *layout,
			     bool apart)
{
	char *mapping = apart ? NULL : pmi_process_mapping(layout, SIZE_MAX);
	struct blob *names = blob_create();

	print_names(names, layout);
	add(list, PMIX_NODE_LIST, blob_text(names), PMIX_STRING);
	blob_drop(names);
	if (mapping)
		add_made(list, PMIX_ANL_MAP, mapping, PMIX_STRING);
}

static void add_node_unmapped(struct blob *keys, const struct layout_node *node,
			      bool with_peers)
{
	struct blob *peers = blob_create();

	print_ranks(peers, node);
	if (with_peers)
		add(keys, PMIX_LOCAL_PEERS, blob_text(peers), PMIX_STRING);
	add_u32(keys, PMIX_LOCAL_SIZE, node->rank_count);
	add_rank(keys, PMIX_LOCALLDR, node->ranks[0]);
	blob_drop(peers);
}

static void add_job(struct blob *list, const struct server *server)
{
	const struct job *job = server->job;

	add(list, PMIX_NSPACE, server->name, PMIX_STRING);
	add_made(list, PMIX_JOBID,
		 must_format("%u.%u", job->job_id, job->step_id), PMIX_STRING);
	add_made(
		list, PMIX_SERVER_NSPACE,
		must_format(SERVER_NAMESPACE_FORMAT, job->job_id, job->step_id),
		PMIX_STRING);
	add_rank(list, PMIX_SERVER_RANK, job->node);
	add_u32(list, PMIX_JOB_SIZE, job->layout.rank_count);
	add_u32(list, PMIX_MAX_PROCS, job->layout.rank_count);
	add_u32(list, PMIX_NUM_NODES, job->layout.node_count);
	add_u32(list, PMIX_JOB_NUM_APPS, server->apps.count);
	add_rank(list, PMIX_NPROC_OFFSET, 0);
}

static void add_app(struct blob *list, const struct server *server,
		    uint32_t number)
{
	const struct app *app = &server->apps.each[number];
	struct blob *keys = blob_create();

	add_u32(keys, PMIX_APPNUM, number);
	add_u32(keys, PMIX_APP_SIZE, app->size);
	add_u32(keys, PMIX_MAX_PROCS, app->size);
	add_rank(keys, PMIX_APPLDR, app->leader);
	if (server->apps.count > 1)
		add_made(keys, PMIX_PSET_NAME, must_format(PSET_FORMAT, number),
			 PMIX_STRING);
	if (app->command) {
		add(keys, PMIX_WDIR, server->job->working_dir, PMIX_STRING);
		add(keys, PMIX_APP_ARGV, app->command, PMIX_STRING);
	}
	add_list(list, PMIX_APP_INFO_ARRAY, keys);
}

static void add_local_procs(struct blob *keys, const struct server *server)
{
	uint32_t count = server->own->rank_count;
	pmix_proc_t *procs = must_calloc(count, sizeof(*procs));
	pmix_data_array_t array = { PMIX_PROC, count, procs };

	for (uint32_t task = 0; task < count; task++)
		PMIX_LOAD_PROCID(&procs[task], server->name,
				 server->own->ranks[task]);
	add(keys, PMIX_LOCAL_PROCS, &array, PMIX_DATA_ARRAY);
	free(procs);
}

static void add_node(struct blob *list, const struct server *server,
		     uint32_t number, bool mapped, bool apart)
{
	const struct layout_node *node = &server->job->layout.nodes[number];
	struct blob *keys = blob_create();

	add_u32(keys, PMIX_NODEID, number);
	add(keys, PMIX_HOSTNAME, node->name, PMIX_STRING);
	add_u32(keys, PMIX_NODE_SIZE, node->rank_count);
	if (node == server->own)
		add_local_procs(keys, server);
	if (!mapped)
		add_node_unmapped(keys, node, !apart || node != server->own);
	add_list(list, PMIX_NODE_INFO_ARRAY, keys);
}

static void add_parent(void *keys, const struct job *job)
{
	pmix_proc_t parent = { 0 };

	add_bool(keys, PMIX_SPAWNED, job->spawn);
	if (!job->spawn)
		return;
	snprintf(parent.nspace, sizeof(parent.nspace), NAMESPACE_FORMAT,
		 job->job_id, job->spawn->parent_step);
	parent.rank = job->spawn->parent_rank;
	add(keys, PMIX_PARENT_ID, &parent, PMIX_PROC);
}

static void add_rank_keys(struct blob *list, const struct server *server,
			  uint32_t rank, const struct locality *localities,
			  const char *scratch, bool mapped)
{
	const struct layout *layout = &server->job->layout;
	uint32_t task = layout->place_of[rank];
	struct blob *keys = blob_create();

	add_rank(keys, PMIX_RANK, rank);
	add_rank(keys, PMIX_GLOBAL_RANK, rank);
	add_u32(keys, PMIX_APPNUM, server->apps.app_of[rank]);
	add_rank(keys, PMIX_APP_RANK, server->apps.place_of[rank]);
	add_u32(keys, PMIX_NODEID, layout->node_of[rank]);
	add_u16(keys, PMIX_LOCAL_RANK, task);
	add_u16(keys, PMIX_NODE_RANK, task);
	if (!mapped)
		add(keys, PMIX_HOSTNAME,
		    layout->nodes[layout->node_of[rank]].name, PMIX_STRING);
	if (layout->node_of[rank] == server->job->node) {
		add_u32(keys, PMIX_REINCARNATION, 0);
		add_parent(keys, server->job);
		if (scratch)
			add_made(keys, PMIX_PROCDIR,
				 scratch_of_rank(scratch, rank), PMIX_STRING);
		add_u16(keys, PMIX_PACKAGE_RANK, localities[task].package_rank);
		add(keys, PMIX_LOCALITY_STRING, localities[task].text,
		    PMIX_STRING);
		if (localities[task].cpus)
			add(keys, PMIX_CPUSET, localities[task].cpus,
			    PMIX_STRING);
	}
	add_list(list, PMIX_PROC_DATA, keys);
}

static pmix_data_array_t list_keys(const struct server *server,
				   hwloc_topology_t topology,
				   const char *topology_xml,
				   const char *scratch)
{
	const struct job *job = server->job;
	bool whole = job->layout.rank_count <= DESCRIBED_RANKS_MAX;
	struct locality *localities = localities_find(topology, job);
	struct isolation isolation = isolation_of_open_mpi(job);
	bool apart = isolation.from_neighbours;
	bool mapped = whole && !apart;
	struct blob *list = blob_create();

	/* Offered no folders, Open MPI 4 makes its own where it can. */
	if (isolation.from_scratch)
		scratch = NULL;
	else
		add_folders(list, scratch);
	add_session(list, job);
	add_job(list, server);
	if (mapped)
		add_maps(list, &job->layout);
	else
		add_job_unmapped(list, &job->layout, apart);
	if (topology_xml)
		add(list, PMIX_HWLOC_XML_V2, topology_xml, PMIX_STRING);
	for (uint32_t app = 0; app < server->apps.count; app++)
		add_app(list, server, app);
	for (uint32_t node = 0; node < job->layout.node_count; node++)
		if (whole || node == job->node)
			add_node(list, server, node, mapped, apart);
	/* libpmix 4.2 fails every client if the last rank has no keys. */
	for (uint32_t rank = 0; rank < job->layout.rank_count; rank++)
		if (whole || job->layout.node_of[rank] == job->node ||
		    rank + 1 == job->layout.rank_count)
			add_rank_keys(list, server, rank, localities, scratch,
				      mapped);
	localities_free(localities, job);
	return to_array(list);
}

static pmix_proc_t proc_of(const struct server *server, uint32_t task)
{
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, server->name, server->own->ranks[task]);
	return proc;
}

/* Without a callback, each of these calls waits for libpmix's thread. */
void namespace_register(const struct server *server, hwloc_topology_t topology,
			const char *topology_xml, const char *scratch)
{
	pmix_data_array_t keys =
		list_keys(server, topology, topology_xml, scratch);
	pmix_proc_t proc = proc_of(server, 0);

	libpmix_check(PMIx_server_register_nspace(
			      proc.nspace, (int)server->own->rank_count,
			      keys.array, keys.size, NULL, NULL),
		      "register the step");
	PMIX_DATA_ARRAY_DESTRUCT(&keys);
	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		proc = proc_of(server, task);
		libpmix_check(PMIx_server_register_client(&proc, getuid(),
							  getgid(), NULL, NULL,
							  NULL),
			      "register a rank");
	}
}

/*
 * Its ranks on this host are no local peers: libpmix gives a client these keys
 * only with its first get, so two ranks could disagree on whether they are.
 */
static void add_foreign(struct blob *list, const struct server *server,
			const struct layout *layout)
{
	/* libpmix sends all these keys along with every get. */
	bool whole = layout->rank_count <= DESCRIBED_FOREIGN_RANKS_MAX;

	add_u32(list, PMIX_JOB_SIZE, layout->rank_count);
	add_u32(list, PMIX_NUM_NODES, layout->node_count);
	if (whole)
		add_job_unmapped(list, layout, true);
	for (uint32_t i = 0; whole && i < layout->node_count; i++) {
		const struct layout_node *node = &layout->nodes[i];
		struct blob *keys = blob_create();

		add_u32(keys, PMIX_NODEID, i);
		add(keys, PMIX_HOSTNAME, node->name, PMIX_STRING);
		add_node_unmapped(keys, node,
				  strcmp(node->name, server->own->name));
		add_list(list, PMIX_NODE_INFO_ARRAY, keys);
	}
	for (uint32_t rank = whole ? 0 : layout->rank_count - 1;
	     rank < layout->rank_count; rank++) {
		struct blob *keys = blob_create();

		add_rank(keys, PMIX_RANK, rank);
		add(keys, PMIX_HOSTNAME,
		    layout->nodes[layout->node_of[rank]].name, PMIX_STRING);
		add_list(list, PMIX_PROC_DATA, keys);
	}
}

void namespace_register_foreign(const struct server *server, const char *name,
				const struct layout *layout)
{
	struct blob *list = blob_create();
	pmix_data_array_t keys;
	pmix_nspace_t padded;

	PMIX_LOAD_NSPACE(padded, name);
	if (layout)
		add_foreign(list, server, layout);
	else
		add_bool(list, PMIX_REGISTER_NODATA, true);
	keys = to_array(list);
	libpmix_check(PMIx_server_register_nspace(padded, 0, keys.array,
						  keys.size, NULL, NULL),
		      "register another step");
	PMIX_DATA_ARRAY_DESTRUCT(&keys);
}

void namespace_deregister(const struct server *server)
{
	pmix_proc_t proc = proc_of(server, 0);

	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		proc = proc_of(server, task);
		PMIx_server_deregister_client(&proc, NULL, NULL);
	}
	PMIx_server_deregister_nspace(proc.nspace, NULL, NULL);
}

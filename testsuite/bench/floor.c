/*
 * floor RANKS,RANKS,... COMMAND...: what libpmix alone costs. Starts a bare
 * libpmix server for each number, with that many ranks, all on this host. Their
 * fences meet in shared memory. Only a lone server can answer gets on demand.
 * For a command whose first argument is "pmi1", the servers speak that.
 */
#include <err.h>
#include <pmix.h>
#include <pmix_server.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "floor.h"

#define MAX_NODES 1024
/* A fence's slot is emptied while nobody can be writing or reading it. */
#define SLOTS 4

static struct {
	pthread_barrier_t barrier;
	struct slot {
		atomic_size_t size;
		char data[256 << 20];
	} slots[SLOTS];
} * shared;

static const pmix_nspace_t job = "floor";
static unsigned node_count, first_rank[MAX_NODES + 1];

static void check(pmix_status_t status, const char *call)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		errx(1, "%s: %s", call, PMIx_Error_string(status));
}

static pmix_status_t fence(const pmix_proc_t procs[], size_t proc_count,
			   const pmix_info_t info[], size_t info_count,
			   char *data, size_t size, pmix_modex_cbfunc_t done,
			   void *request)
{
	static unsigned number;
	struct slot *slot = &shared->slots[number++ % SLOTS];
	size_t offset = atomic_fetch_add(&slot->size, size);

	if (offset + size > sizeof(slot->data))
		errx(1, "a fence has too much data");
	if (size)
		memcpy(slot->data + offset, data, size);
	shared->slots[number % SLOTS].size = 0;
	pthread_barrier_wait(&shared->barrier);
	done(PMIX_SUCCESS, slot->data, slot->size, request, NULL, NULL);
	return PMIX_SUCCESS;
}

/* As "0,1;2,3". The caller frees it. */
static char *list_ranks(void)
{
	char *text;
	size_t size;
	FILE *list = open_memstream(&text, &size);

	for (unsigned node = 0; node < node_count; node++) {
		unsigned rank = first_rank[node];

		fprintf(list, "%s%u", node ? ";" : "", rank);
		while (++rank < first_rank[node + 1])
			fprintf(list, ",%u", rank);
	}
	fclose(list);
	return text;
}

static char *list_nodes(void)
{
	char *text;
	size_t size;
	FILE *list = open_memstream(&text, &size);

	for (unsigned node = 0; node < node_count; node++)
		fprintf(list, "%sn%u", node ? "," : "", node);
	fclose(list);
	return text;
}

static void start_server(unsigned node, const char *folder)
{
	static pmix_server_module_t module = { .fence_nb = fence };
	pmix_info_t info[2] = { 0 };
	char name[16];

	/* The least discovery that hwloc can do. */
	setenv("HWLOC_SYNTHETIC", "pu:1", 1);
	setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
	snprintf(name, sizeof(name), "n%u", node);
	PMIx_Info_load(&info[0], PMIX_HOSTNAME, name, PMIX_STRING);
	PMIx_Info_load(&info[1], PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
	check(PMIx_server_init(&module, info, 2), "PMIx_server_init");
}

static void register_job(unsigned node)
{
	unsigned local = first_rank[node + 1] - first_rank[node];
	pmix_info_t info[4] = { 0 };
	char *nodes = list_nodes(), *ranks = list_ranks();
	char *node_map, *rank_map;

	check(PMIx_generate_regex(nodes, &node_map), "PMIx_generate_regex");
	check(PMIx_generate_ppn(ranks, &rank_map), "PMIx_generate_ppn");
	PMIx_Info_load(&info[0], PMIX_JOB_SIZE, &first_rank[node_count],
		       PMIX_UINT32);
	PMIx_Info_load(&info[1], PMIX_LOCAL_SIZE, &local, PMIX_UINT32);
	PMIx_Info_load(&info[2], PMIX_NODE_MAP, node_map, PMIX_REGEX);
	PMIx_Info_load(&info[3], PMIX_PROC_MAP, rank_map, PMIX_REGEX);
	check(PMIx_server_register_nspace(job, (int)local, info, 4, NULL, NULL),
	      "PMIx_server_register_nspace");
	free(nodes);
	free(ranks);
}

static void start_rank(unsigned rank, char **command)
{
	char **variables = NULL;
	pmix_proc_t proc = { .rank = rank };

	memcpy(proc.nspace, job, sizeof(job));
	check(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL,
					  NULL),
	      "PMIx_server_register_client");
	check(PMIx_server_setup_fork(&proc, &variables),
	      "PMIx_server_setup_fork");
	if (posix_spawnp(NULL, command[0], NULL, NULL, command, variables))
		errx(1, "cannot run %s", command[0]);
}

static int wait_for_children(void)
{
	int status;

	while (wait(&status) > 0)
		if (status)
			return 1;
	return 0;
}

static int serve(unsigned node, char **command)
{
	char folder[] = "/tmp/floor.XXXXXX";
	int status;

	/* The kernel schedules each node's session as a group, too. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (command[1] && !strcmp(command[1], "pmi1")) {
		serve_pmi1(&(struct floor_node){ first_rank[node],
						 first_rank[node + 1] -
							 first_rank[node],
						 first_rank[node_count],
						 &shared->barrier,
						 shared->slots->data,
						 sizeof(shared->slots->data) },
			   command);
		return wait_for_children();
	}
	if (!mkdtemp(folder))
		err(1, "mkdtemp");
	start_server(node, folder);
	register_job(node);
	for (unsigned r = first_rank[node]; r < first_rank[node + 1]; r++)
		start_rank(r, command);
	status = wait_for_children();
	PMIx_server_finalize();
	return status;
}

int main(int argc, char **argv)
{
	pthread_barrierattr_t attr;

	if (argc < 3)
		errx(2, "usage: floor RANKS,RANKS,... COMMAND...");
	for (; argv[1] && node_count < MAX_NODES; node_count++)
		first_rank[node_count + 1] =
			first_rank[node_count] +
			strtoul(strsep(&argv[1], ","), NULL, 10);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->barrier, &attr, node_count);
	for (unsigned node = 0; node < node_count; node++)
		if (!fork())
			return serve(node, argv + 2);
	return wait_for_children();
}

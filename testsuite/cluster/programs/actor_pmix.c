/*
 * The actor over libpmix. Its own actions:
 *
 *	start=RANKS	a fence with data that does not block
 *	wait		for all of those
 *	remote		later values are for other nodes alone, in less memory
 *	keys		prints the keys that the standard requires of a host
 *	place		prints those that say where the rank runs
 *	release		prints libpmix's
 *
 * It calls only what libpmix 3 has, so that any release can be preloaded.
 */
#include <pmix.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "actor.h"
#include "actor_pmix.h"

static struct world *world;
pmix_proc_t self;
static pmix_scope_t scope = PMIX_GLOBAL;
static sem_t fences_done;
static int fences_started;
static atomic_int fence_error;

/* Releases word these differently. */
const char *problem_of(pmix_status_t status)
{
	switch (status) {
	case PMIX_SUCCESS:
		return NULL;
	case PMIX_ERR_NOT_FOUND:
		return "NOT-FOUND";
	case PMIX_ERR_NOT_SUPPORTED:
		return "NOT-SUPPORTED";
	case PMIX_ERR_BAD_PARAM:
		return "BAD-PARAM";
	case PMIX_ERR_TIMEOUT:
		return "TIMEOUT";
	case PMIX_ERR_COMM_FAILURE:
	case PMIX_ERR_UNREACH:
		return "UNREACHABLE";
	default:
		return PMIx_Error_string(status);
	}
}

pmix_proc_t proc_of(pmix_rank_t rank)
{
	pmix_proc_t proc = self;

	proc.rank = rank;
	return proc;
}

static const char *init(struct world *own)
{
	pmix_status_t status = PMIx_Init(&self, NULL, 0);
	pmix_proc_t all = proc_of(PMIX_RANK_WILDCARD);
	pmix_value_t *size;

	world = own;
	sem_init(&fences_done, 0, 0);
	if (status == PMIX_SUCCESS)
		status = PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &size);
	if (status != PMIX_SUCCESS)
		return problem_of(status);
	world->size = size->data.uint32;
	free(size);
	return self.rank == world->rank ? NULL : "not Slurm's rank";
}

static const char *finalize(void)
{
	return problem_of(PMIx_Finalize(NULL, 0));
}

static void abort_step(int code, const char *message)
{
	PMIx_Abort(code, message, NULL, 0);
}

/* As bytes, because libpmix would compress a long string. */
static const char *put(const char *key, const char *value)
{
	pmix_value_t bytes = { .type = PMIX_BYTE_OBJECT,
			       .data.bo = { (char *)value, strlen(value) } };
	pmix_status_t status = PMIx_Put(scope, key, &bytes);

	return problem_of(status == PMIX_SUCCESS ? PMIx_Commit() : status);
}

size_t add_timeout(pmix_info_t *info)
{
	*info = (pmix_info_t){
		.key = PMIX_TIMEOUT,
		.value = { PMIX_INT, .data.integer = world->timeout_s },
	};
	return world->timeout_s > 0;
}

static void on_fence_done(pmix_status_t status, void *context)
{
	if (status != PMIX_SUCCESS)
		fence_error = status;
	sem_post(&fences_done);
}

static const char *enter_fence(const unsigned *ranks, size_t count, bool data,
			       bool blocking)
{
	pmix_proc_t *procs = calloc(count, sizeof(*procs));
	pmix_info_t info[2] = { { .key = PMIX_COLLECT_DATA,
				  .value = { PMIX_BOOL, .data.flag = data } } };
	size_t info_count = 1 + add_timeout(&info[1]);
	pmix_status_t status;

	count = ranks ? count : 1;
	for (size_t i = 0; i < count; i++)
		procs[i] = proc_of(ranks ? ranks[i] : PMIX_RANK_WILDCARD);
	status = blocking ? PMIx_Fence(procs, count, info, info_count)
			  : PMIx_Fence_nb(procs, count, info, info_count,
					  on_fence_done, NULL);
	free(procs);
	return problem_of(status);
}

static const char *fence(const unsigned *ranks, size_t count, bool data)
{
	return enter_fence(ranks, count, data, true);
}

static const char *get(unsigned rank, const char *key, char **value)
{
	pmix_proc_t proc = proc_of(rank);
	pmix_info_t info = { 0 };
	size_t info_count = add_timeout(&info);
	pmix_value_t *bytes;
	pmix_status_t status = PMIx_Get(&proc, key, info_count ? &info : NULL,
					info_count, &bytes);

	if (status != PMIX_SUCCESS)
		return problem_of(status);
	*value = strndup(bytes->data.bo.bytes, bytes->data.bo.size);
	free(bytes->data.bo.bytes);
	free(bytes);
	return NULL;
}

static void print_value(const pmix_value_t *value)
{
	const pmix_data_array_t *array = value->data.darray;

	switch (value->type) {
	case PMIX_STRING:
		printf("%s", value->data.string);
		break;
	case PMIX_BOOL:
		printf("%s", value->data.flag ? "true" : "false");
		break;
	case PMIX_UINT16:
		printf("%u", value->data.uint16);
		break;
	case PMIX_DATA_ARRAY:
		for (size_t i = 0; i < array->size; i++)
			printf("%s%u", i ? "," : "",
			       ((pmix_proc_t *)array->array)[i].rank);
		break;
	default:
		printf("%u", value->data.uint32);
	}
}

static void print_keys(const char *realm, pmix_rank_t rank,
		       const char *const *keys)
{
	pmix_proc_t proc = proc_of(rank);
	/* Or libpmix 4.2 seeks a remote rank's node id in the wrong table. */
	pmix_info_t of_rank = { .key = PMIX_JOB_INFO,
				.value = { PMIX_BOOL, .data.flag = true } };

	for (; *keys; keys++) {
		size_t directives = !strcmp(*keys, PMIX_NODEID);
		pmix_value_t *value;

		printf("%u: %s %s=", self.rank, realm, *keys);
		if (PMIx_Get(&proc, *keys, &of_rank, directives, &value) ==
		    PMIX_SUCCESS)
			print_value(value);
		else
			printf("MISSING");
		printf("\n");
	}
}

/* libpmix 4.2 keeps PMIX_SESSION_ID to itself. */
static void print_required_keys(void)
{
	static const char *const job[] = {
		PMIX_UNIV_SIZE,
		PMIX_NSPACE,
		PMIX_JOBID,
		PMIX_JOB_SIZE,
		PMIX_MAX_PROCS,
		PMIX_NUM_NODES,
		PMIX_NODE_LIST,
		PMIX_JOB_NUM_APPS,
		PMIX_SERVER_NSPACE,
		PMIX_SERVER_RANK,
		PMIX_TMPDIR,
		PMIX_NSDIR,
		NULL,
	};
	static const char *const app[] = { PMIX_APP_SIZE, PMIX_APPLDR,
					   PMIX_WDIR, PMIX_APP_ARGV, NULL };
	static const char *const node[] = { PMIX_LOCAL_SIZE,  PMIX_NODE_SIZE,
					    PMIX_LOCALLDR,    PMIX_LOCAL_PEERS,
					    PMIX_LOCAL_PROCS, NULL };
	static const char *const any_rank[] = {
		PMIX_APPNUM,	 PMIX_APP_RANK,	 PMIX_GLOBAL_RANK,
		PMIX_LOCAL_RANK, PMIX_NODE_RANK, PMIX_NODEID,
		PMIX_HOSTNAME,	 NULL,
	};
	static const char *const local_rank[] = {
		PMIX_REINCARNATION, PMIX_SPAWNED,	  PMIX_PROCDIR,
		PMIX_PACKAGE_RANK,  PMIX_LOCALITY_STRING, NULL,
	};

	print_keys("job", PMIX_RANK_WILDCARD, job);
	print_keys("app", PMIX_RANK_WILDCARD, app);
	print_keys("node", PMIX_RANK_WILDCARD, node);
	print_keys("own", self.rank, any_rank);
	print_keys("own", self.rank, local_rank);
	print_keys("next", (self.rank + 1) % world->size, any_rank);
}

static const char *special(const char *action, const char *argument)
{
	const char *problem = NULL;
	unsigned *ranks;
	size_t count;

	if (!strcmp(action, "start")) {
		count = read_ranks(argument, &ranks);
		problem = enter_fence(argument ? ranks : NULL, count, true,
				      false);
		fences_started += !problem;
		free(ranks);
	} else if (!strcmp(action, "wait")) {
		for (; fences_started; fences_started--)
			sem_wait(&fences_done);
		problem = problem_of(fence_error);
	} else if (!strcmp(action, "remote")) {
		scope = PMIX_REMOTE;
	} else if (!strcmp(action, "place")) {
		print_keys("own", self.rank,
			   (const char *const[]){ PMIX_CPUSET,
						  PMIX_PACKAGE_RANK,
						  PMIX_LOCALITY_STRING, NULL });
	} else if (!strcmp(action, "keys")) {
		print_required_keys();
	} else if (!strcmp(action, "release")) {
		printf("%u: %s\n", self.rank, PMIx_Get_version());
	} else {
		problem = use_service(action, argument);
	}
	return problem;
}

const struct protocol pmix_protocol = { "pmix", init,  finalize, abort_step,
					put,	fence, get,	 special };

#include "api/step.h"

#include <errno.h>
#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "api/call.h"
#include "api/clock.h"
#include "api/error.h"

/* A fence may fail over a death before the news of that death has come. */
#define NEWS_NS (1000 * (int64_t)NS_PER_MS)

struct fence {
	struct call *call;
	char name[STEP_NAME_SIZE];
	bool has_data;
	int dead_count;	   /* how many ranks the call leaves out */
	int64_t failed_ns; /* when we saw that it had failed, or 0 */
	struct fence *next;
};

struct step {
	pmix_proc_t self;
	int size;
	int fd;
	/*
	 * libpmix caches values, so each handle of a process has its own keys.
	 */
	unsigned int number;
	struct notices *notices;
	struct kills kills;
	int *node_ranks; /* NULL until they are asked for */
	int node_size;
	struct fence *running;
	struct fence *exchanged;
};

static void fence_release(struct fence *fence)
{
	if (fence)
		call_release(fence->call);
	free(fence);
}

static int connect_to_server(struct step *step)
{
	pmix_status_t status;

	/* libpmix would make us a job of one rank. */
	if (!getenv("PMIX_NAMESPACE"))
		return error_set(-ENOTCONN,
				 "no PMIx launcher started this program; "
				 "run it with srun --mpi=wireup");
	status = PMIx_Init(&step->self, NULL, 0);
	if (status != PMIX_SUCCESS)
		return error_set(-ECONNREFUSED,
				 "the launcher's PMIx server is gone or "
				 "refused this process: PMIx reports %s",
				 PMIx_Error_string(status));
	return 0;
}

static pmix_proc_t proc_of(const struct step *step, pmix_rank_t rank)
{
	pmix_proc_t proc = step->self;

	proc.rank = rank;
	return proc;
}

static void free_value(pmix_value_t *value)
{
	PMIX_VALUE_RELEASE(value);
}

static int read_size(struct step *step)
{
	pmix_proc_t job = proc_of(step, PMIX_RANK_WILDCARD);
	pmix_value_t *value;
	pmix_status_t status = PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value);
	uint32_t size;

	if (status != PMIX_SUCCESS)
		return call_error("get the number of ranks", status);
	size = value->type == PMIX_UINT32 ? value->data.uint32 : 0;
	free_value(value);
	if (size > INT_MAX || step->self.rank >= size)
		return error_set(-EPROTO,
				 "the launcher made this rank %u of %u ranks",
				 step->self.rank, size);
	step->size = (int)size;
	return 0;
}

int step_join(struct step **result)
{
	static atomic_uint handles;
	struct step *step = calloc(1, sizeof(*step));
	int rc;

	if (!step)
		return error_no_memory();
	rc = connect_to_server(step);
	if (rc) {
		free(step);
		return rc;
	}
	step->number = atomic_fetch_add(&handles, 1);
	step->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	rc = step->fd < 0 ? error_from_errno("create an eventfd")
			  : read_size(step);
	if (!rc)
		rc = notices_watch(&step->self, step->size, step->number,
				   step->fd, &step->notices);
	if (rc)
		step_leave(step);
	else
		*result = step;
	return rc;
}

void step_leave(struct step *step)
{
	struct fence *fence, *next;

	if (!step)
		return;
	notices_destroy(step->notices);
	kills_clear(&step->kills);
	/* libpmix counts its users, so an MPI library goes on undisturbed. */
	PMIx_Finalize(NULL, 0);
	fence_release(step->running);
	LL_FOREACH_SAFE(step->exchanged, fence, next)
		fence_release(fence);
	if (step->fd >= 0)
		close(step->fd);
	free(step->node_ranks);
	free(step);
}

int step_rank(const struct step *step)
{
	return (int)step->self.rank;
}

int step_size(const struct step *step)
{
	return step->size;
}

int step_fd(const struct step *step)
{
	return step->fd;
}

struct notices *step_notices(const struct step *step)
{
	return step->notices;
}

struct kills *step_kills(struct step *step)
{
	return &step->kills;
}

int step_kill(struct step *step, int rank)
{
	pmix_proc_t victim = proc_of(step, rank);

	if (!kills_include(&step->kills, rank) &&
	    notices_include(step->notices, NOTICE_DEATH, rank))
		return 0;
	return kills_request(&step->kills, &victim, step->fd);
}

static int compare_ranks(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* The list is of decimal ranks, with commas. */
static int parse_node_ranks(struct step *step, const char *list)
{
	int *ranks = calloc(strlen(list) / 2 + 1, sizeof(*ranks)), count = 0;

	if (!ranks)
		return error_no_memory();
	for (const char *next = list; *next;) {
		char *end;
		long rank = strtol(next, &end, 10);

		if (end == next || (*end && *end != ',') || rank < 0 ||
		    rank >= step->size) {
			free(ranks);
			return error_set(-EPROTO,
					 "the launcher's list of this node's "
					 "ranks is not valid");
		}
		ranks[count++] = (int)rank;
		next = *end ? end + 1 : end;
	}
	qsort(ranks, count, sizeof(*ranks), compare_ranks);
	step->node_ranks = ranks;
	step->node_size = count;
	return 0;
}

static int read_node_ranks(struct step *step)
{
	pmix_proc_t job = proc_of(step, PMIX_RANK_WILDCARD);
	pmix_value_t *value;
	pmix_status_t status =
		PMIx_Get(&job, PMIX_LOCAL_PEERS, NULL, 0, &value);
	int rc;

	if (status != PMIX_SUCCESS)
		return call_error("get this node's ranks", status);
	rc = parse_node_ranks(
		step, value->type == PMIX_STRING ? value->data.string : "none");
	free_value(value);
	return rc;
}

int step_node_ranks(struct step *step, const int **ranks)
{
	int rc = step->node_ranks ? 0 : read_node_ranks(step);

	*ranks = step->node_ranks;
	return rc ? rc : step->node_size;
}

static void make_key(const struct step *step, const char *name, pmix_key_t key)
{
	snprintf(key, sizeof(pmix_key_t), "wireup.%u.%s", step->number, name);
}

static int publish(struct step *step, const char *name, const void *data,
		   size_t size)
{
	pmix_value_t value = {
		.type = PMIX_BYTE_OBJECT,
		.data.bo = { .bytes = (char *)data, .size = size },
	};
	pmix_status_t status;
	pmix_key_t key;

	make_key(step, name, key);
	status = PMIx_Put(PMIX_GLOBAL, key, &value);
	if (status == PMIX_SUCCESS)
		status = PMIx_Commit();
	return status == PMIX_SUCCESS ? 0 : call_error("publish", status);
}

/*
 * In Slurm 22.05's own PMIx plugin, a fence that collects no data does not wait
 * for other nodes if there are fewer of them than TreeWidth.
 */
static bool must_always_collect(const struct step *step)
{
	static const char prefix[] = "slurm.pmix.";

	return !strncmp(step->self.nspace, prefix, sizeof(prefix) - 1);
}

/* No list stands for all ranks. */
static struct call *call_for_living(struct step *step)
{
	bool lists = notices_count(step->notices, NOTICE_DEATH) > 0;
	struct call *call = call_create(step->fd, lists ? step->size : 0);

	if (!call || !lists)
		return call;
	call->proc_count = 0;
	for (int rank = 0; rank < step->size; rank++)
		if (!notices_include(step->notices, NOTICE_DEATH, rank))
			call->procs[call->proc_count++] = proc_of(step, rank);
	return call;
}

static int call_fence(struct step *step, struct fence *fence)
{
	bool collect = fence->has_data || must_always_collect(step);
	struct call *call = call_for_living(step);
	size_t count;

	if (!call)
		return -ENOMEM;
	count = call->proc_count;
	call_release(fence->call);
	fence->call = call;
	fence->dead_count = count ? step->size - (int)count : 0;
	fence->failed_ns = 0;
	PMIx_Info_load(&call->flag, PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
	call_started(call, PMIx_Fence_nb(count ? call->procs : NULL, count,
					 &call->flag, 1, call_end, call));
	return -EAGAIN;
}

static int start_fence(struct step *step, const char *name, bool has_data)
{
	struct fence *fence = calloc(1, sizeof(*fence));
	int rc;

	if (!fence)
		return error_no_memory();
	snprintf(fence->name, sizeof(fence->name), "%s", name);
	fence->has_data = has_data;
	rc = call_fence(step, fence);
	if (rc == -EAGAIN)
		step->running = fence;
	else
		free(fence);
	return rc;
}

static bool misses_a_rank(const struct fence *fence)
{
	return call_has_ended(fence->call) &&
	       fence->call->status == PMIX_ERR_UNREACH;
}

/* All survivors come to the same list: any other holds a dead rank. */
static int retry_among_living(struct step *step, struct fence *fence)
{
	if (notices_count(step->notices, NOTICE_DEATH) > fence->dead_count)
		return call_fence(step, fence);
	if (!fence->failed_ns)
		fence->failed_ns = now_ns();
	return now_ns() - fence->failed_ns < NEWS_NS ? -EAGAIN : 0;
}

static int finish_fence(struct step *step)
{
	struct fence *fence = step->running;
	pmix_status_t status;
	int rc;

	if (!call_has_ended(fence->call))
		return -EAGAIN;
	rc = misses_a_rank(fence) ? retry_among_living(step, fence) : 0;
	if (rc)
		return rc;
	status = fence->call->status;
	step->running = NULL;
	if (status == PMIX_SUCCESS && fence->has_data)
		LL_PREPEND(step->exchanged, fence);
	else
		fence_release(fence);
	if (status != PMIX_SUCCESS)
		return call_error("meet the other ranks", status);
	return 0;
}

bool step_has_result(const struct step *step)
{
	return step->running && call_has_ended(step->running->call) &&
	       !step->running->failed_ns;
}

bool step_awaits_news(const struct step *step)
{
	return step->running && step->running->failed_ns;
}

int step_collective(struct step *step, const char *name, const void *data,
		    size_t size)
{
	int rc;

	if (step->running) {
		bool is_ours = !strcmp(step->running->name, name);

		rc = finish_fence(step);
		if (rc || is_ours)
			return rc;
	}
	rc = data ? publish(step, name, data, size) : 0;
	return rc ? rc : start_fence(step, name, data != NULL);
}

bool step_has_exchanged(const struct step *step, const char *name)
{
	struct fence *fence;

	LL_FOREACH(step->exchanged, fence)
		if (!strcmp(fence->name, name))
			return true;
	return false;
}

void step_look_up_many(struct step *step, const char *name,
		       struct lookup *lookups, size_t count)
{
	pmix_key_t key;

	make_key(step, name, key);
	lookups_run(&step->self, key, lookups, count);
}

ssize_t step_lookup(struct step *step, const char *name, int rank, void *buffer,
		    size_t size)
{
	struct lookup lookup = { .rank = rank, .buffer = buffer, .room = size };

	step_look_up_many(step, name, &lookup, 1);
	return lookup_result(&lookup);
}

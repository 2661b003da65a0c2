#include "api/step.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "api/error.h"

/* A value is missing only if ranks gave one exchange different names. */
#define LOOKUP_SECONDS 30

/*
 * Shared with libpmix's thread. A fence cannot be cancelled, and it outlives
 * the step if an MPI library keeps libpmix running.
 */
struct fence {
	atomic_int owners;
	atomic_bool ended;
	pmix_status_t status;
	int fd;
	char name[STEP_NAME_SIZE];
	bool has_data;
	pmix_info_t collect;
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
	struct fence *running;
	struct fence *exchanged;
};

static int launcher_error(const char *action, pmix_status_t status)
{
	return error_set(-ECONNABORTED, "cannot %s: PMIx reports %s", action,
			 PMIx_Error_string(status));
}

static void fence_release(struct fence *fence)
{
	if (fence && atomic_fetch_sub(&fence->owners, 1) == 1)
		free(fence);
}

static void fence_end(pmix_status_t status, void *argument)
{
	struct fence *fence = argument;

	fence->status = status;
	atomic_store(&fence->ended, true);
	eventfd_write(fence->fd, 1);
	close(fence->fd);
	fence_release(fence);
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
		return launcher_error("get the number of ranks", status);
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
	/* libpmix counts its users, so an MPI library goes on undisturbed. */
	PMIx_Finalize(NULL, 0);
	fence_release(step->running);
	LL_FOREACH_SAFE(step->exchanged, fence, next)
		fence_release(fence);
	if (step->fd >= 0)
		close(step->fd);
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
	return status == PMIX_SUCCESS ? 0 : launcher_error("publish", status);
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

static int start_fence(struct step *step, const char *name, bool has_data)
{
	struct fence *fence = calloc(1, sizeof(*fence));
	bool collect = has_data || must_always_collect(step);
	pmix_status_t status;

	if (!fence)
		return error_no_memory();
	fence->fd = fcntl(step->fd, F_DUPFD_CLOEXEC, 0);
	if (fence->fd < 0) {
		free(fence);
		return error_from_errno("duplicate an eventfd");
	}
	atomic_init(&fence->owners, 2);
	snprintf(fence->name, sizeof(fence->name), "%s", name);
	fence->has_data = has_data;
	PMIx_Info_load(&fence->collect, PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
	step->running = fence;

	status = PMIx_Fence_nb(NULL, 0, &fence->collect, 1, fence_end, fence);
	if (status == PMIX_OPERATION_SUCCEEDED)
		fence_end(PMIX_SUCCESS, fence);
	else if (status != PMIX_SUCCESS)
		fence_end(status, fence);
	return -EAGAIN;
}

static int finish_fence(struct step *step)
{
	struct fence *fence = step->running;
	pmix_status_t status = fence->status;

	step->running = NULL;
	if (status == PMIX_SUCCESS && fence->has_data)
		LL_PREPEND(step->exchanged, fence);
	else
		fence_release(fence);
	if (status != PMIX_SUCCESS)
		return launcher_error("meet the other ranks", status);
	return 0;
}

bool step_has_result(const struct step *step)
{
	return step->running && atomic_load(&step->running->ended);
}

int step_collective(struct step *step, const char *name, const void *data,
		    size_t size)
{
	int rc;

	if (step->running) {
		bool is_ours = !strcmp(step->running->name, name);

		if (!step_has_result(step))
			return -EAGAIN;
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

static ssize_t copy_bytes(const pmix_value_t *value, void *buffer, size_t room)
{
	if (value->type != PMIX_BYTE_OBJECT)
		return error_set(-EPROTO, "a published value is not bytes");
	if (value->data.bo.size > room)
		return error_set(-EMSGSIZE,
				 "a value of %zu bytes does not fit in %zu",
				 value->data.bo.size, room);
	memcpy(buffer, value->data.bo.bytes, value->data.bo.size);
	return (ssize_t)value->data.bo.size;
}

ssize_t step_lookup(struct step *step, const char *name, int rank, void *buffer,
		    size_t size)
{
	pmix_proc_t owner = proc_of(step, rank);
	int seconds = LOOKUP_SECONDS;
	pmix_info_t timeout = { 0 };
	pmix_status_t status;
	pmix_value_t *value;
	pmix_key_t key;
	ssize_t copied;

	make_key(step, name, key);
	PMIx_Info_load(&timeout, PMIX_TIMEOUT, &seconds, PMIX_INT);
	status = PMIx_Get(&owner, key, &timeout, 1, &value);
	if (status != PMIX_SUCCESS)
		return launcher_error("look up a published value", status);
	copied = copy_bytes(value, buffer, size);
	free_value(value);
	return copied;
}

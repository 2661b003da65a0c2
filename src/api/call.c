#include "api/call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/error.h"

struct call *call_create(int eventfd, size_t proc_count)
{
	struct call *call =
		calloc(1, sizeof(*call) + proc_count * sizeof(pmix_proc_t));

	if (!call) {
		error_no_memory();
		return NULL;
	}
	call->fd = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
	if (call->fd < 0) {
		error_from_errno("duplicate an eventfd");
		free(call);
		return NULL;
	}
	atomic_init(&call->owners, 2);
	call->proc_count = proc_count;
	return call;
}

void call_started(struct call *call, pmix_status_t status)
{
	if (status == PMIX_OPERATION_SUCCEEDED)
		call_end(PMIX_SUCCESS, call);
	else if (status != PMIX_SUCCESS)
		call_end(status, call);
}

void call_end(pmix_status_t status, void *argument)
{
	struct call *call = argument;

	call->status = status;
	atomic_store(&call->ended, true);
	eventfd_write(call->fd, 1);
	close(call->fd);
	call_release(call);
}

bool call_has_ended(const struct call *call)
{
	return atomic_load(&call->ended);
}

void call_release(struct call *call)
{
	if (call && atomic_fetch_sub(&call->owners, 1) == 1)
		free(call);
}

int call_error(const char *action, pmix_status_t status)
{
	return error_set(-ECONNABORTED, "cannot %s: PMIx reports %s", action,
			 PMIx_Error_string(status));
}

#include "server/pmix/upcall.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "server/pmix/tap.h"
#include "server/steps.h"

static struct {
	/* Constant while libpmix runs. */
	const struct server *server;
	void (*handle)(void *owner, struct upcall *upcall);
	void *owner;
	struct watch bell;

	pthread_mutex_t lock;
	struct upcall *posted;
} mailbox = { .lock = PTHREAD_MUTEX_INITIALIZER };

static pmix_status_t post(struct upcall upcall, const char *text)
{
	struct upcall *copy = must_calloc(1, sizeof(*copy));
	bool was_empty;

	*copy = upcall;
	copy->text = must_strdup(text ? text : "");
	pthread_mutex_lock(&mailbox.lock);
	was_empty = !mailbox.posted;
	DL_APPEND(mailbox.posted, copy);
	pthread_mutex_unlock(&mailbox.lock);
	if (was_empty)
		eventfd_write(mailbox.bell.fd, 1);
	return PMIX_SUCCESS;
}

static struct upcall *take_posted(void)
{
	struct upcall *posted;

	pthread_mutex_lock(&mailbox.lock);
	posted = mailbox.posted;
	mailbox.posted = NULL;
	pthread_mutex_unlock(&mailbox.lock);
	return posted;
}

void upcalls_drain(void)
{
	struct upcall *posted = take_posted();
	struct upcall *upcall, *next;

	DL_FOREACH_SAFE(posted, upcall, next)
		mailbox.handle(mailbox.owner, upcall);
}

static void on_bell(void *owner, uint32_t events)
{
	eventfd_t rings;

	eventfd_read(mailbox.bell.fd, &rings);
	upcalls_drain();
}

static bool is_in_step(const pmix_proc_t *proc)
{
	return !strncmp(proc->nspace, mailbox.server->name, PMIX_MAX_NSLEN);
}

static uint32_t rank_count(void)
{
	return mailbox.server->job->layout.rank_count;
}

/* Returns the required key, if there is one. */
static const char *read_directives(const pmix_info_t *info, size_t count,
				   struct upcall *upcall)
{
	const char *key = NULL;
	pmix_status_t ignored;

	for (size_t i = 0; i < count; i++) {
		const pmix_value_t *value = &info[i].value;

		if (PMIX_CHECK_KEY(&info[i], PMIX_TIMEOUT))
			PMIX_VALUE_GET_NUMBER(ignored, value, upcall->timeout_s,
					      uint32_t);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_REQUIRED_KEY) &&
			 value->type == PMIX_STRING)
			key = value->data.string;
		else if (PMIX_CHECK_KEY(&info[i], PMIX_LOCAL_COLLECTIVE_STATUS))
			upcall->lost_member =
				value->data.status != PMIX_SUCCESS;
	}
	(void)ignored;
	return key;
}

static pmix_status_t on_finalize(const pmix_proc_t *proc, void *object,
				 pmix_op_cbfunc_t done, void *context)
{
	return post((struct upcall){ .kind = UPCALL_FINALIZE,
				     .rank = proc->rank,
				     .done = done,
				     .context = context },
		    NULL);
}

/* Whichever ranks it names, an abort ends the whole step. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int code,
			      const char message[], pmix_proc_t procs[],
			      size_t count, pmix_op_cbfunc_t done,
			      void *context)
{
	return post((struct upcall){ .kind = UPCALL_ABORT,
				     .rank = proc->rank,
				     .code = code,
				     .done = done,
				     .context = context },
		    message);
}

struct rankset upcall_members(const pmix_proc_t *procs, size_t count)
{
	uint32_t *ranks = must_calloc(count, sizeof(*ranks));
	uint32_t own_count = 0, step;
	struct rankset members = { 0 };
	bool everyone = false, valid = true;

	for (size_t i = 0; i < count; i++) {
		uint32_t rank = procs[i].rank;

		if (!is_in_step(&procs[i])) {
			valid &= steps_parse_namespace(mailbox.server->job,
						       procs[i].nspace, &step);
			continue;
		}
		ranks[own_count++] = rank;
		everyone |= rank == PMIX_RANK_WILDCARD;
		valid &= rank < rank_count() || rank == PMIX_RANK_WILDCARD;
	}
	if (valid)
		members = everyone ? rankset_of_all(rank_count())
				   : rankset_of(ranks, own_count);
	free(ranks);
	return members;
}

/* The data is the host's to free. */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count,
			      const pmix_info_t info[], size_t info_count,
			      char *data, size_t size, pmix_modex_cbfunc_t done,
			      void *context)
{
	struct upcall fence = { .kind = UPCALL_FENCE,
				.members = upcall_members(procs, count),
				.data = reader_of(data, size),
				.own_data = data,
				.done_with_data = done,
				.context = context };

	read_directives(info, info_count, &fence);
	/* It does not say so of a member that it lost before the fence began.
	 */
	fence.lost_member |= !taps_all_are_in_fence(&fence.members);
	return post(fence, NULL);
}

static pmix_status_t on_fetch(const pmix_proc_t *proc, const pmix_info_t info[],
			      size_t count, pmix_modex_cbfunc_t done,
			      void *context)
{
	struct upcall fetch = { .kind = UPCALL_FETCH,
				.rank = proc->rank,
				.done_with_data = done,
				.context = context };
	const char *key = read_directives(info, count, &fetch);

	/* Refusing it here would make libpmix free the request twice. */
	if (!is_in_step(proc) || proc->rank >= rank_count()) {
		done(PMIX_ERR_NOT_FOUND, NULL, 0, context, NULL, NULL);
		return PMIX_SUCCESS;
	}
	return post(fetch, key);
}

/* libpmix cleans up files by itself, but only for a host that has this. */
static pmix_status_t on_job_control(const pmix_proc_t *proc,
				    const pmix_proc_t targets[], size_t count,
				    const pmix_info_t info[], size_t info_count,
				    pmix_info_cbfunc_t done, void *context)
{
	return PMIX_ERR_NOT_SUPPORTED;
}

void upcall_post_work(void (*work)(void *context), void *context)
{
	post((struct upcall){ .kind = UPCALL_WORK,
			      .work = work,
			      .context = context },
	     NULL);
}

void upcall_post_commit(uint32_t rank)
{
	post((struct upcall){ .kind = UPCALL_COMMIT, .rank = rank }, NULL);
}

void upcall_post_waiting(bool in_fence)
{
	post((struct upcall){ .kind = in_fence ? UPCALL_ENTERING
					       : UPCALL_ASKING },
	     NULL);
}

static void free_upcall(struct upcall *upcall)
{
	rankset_clear(&upcall->members);
	free(upcall->own_data);
	free(upcall->text);
	free(upcall);
}

void upcall_finish(struct upcall *upcall, pmix_status_t status)
{
	if (upcall->done)
		upcall->done(status, upcall->context);
	else if (upcall->done_with_data)
		upcall->done_with_data(status, NULL, 0, upcall->context, NULL,
				       NULL);
	free_upcall(upcall);
}

static void release_storage(void *storage)
{
	blob_drop(storage);
}

void upcall_finish_with(struct upcall *upcall, struct blob *storage,
			struct reader data)
{
	if (!data.size) {
		upcall_finish(upcall, PMIX_SUCCESS);
		return;
	}
	upcall->done_with_data(PMIX_SUCCESS, (const char *)data.data, data.size,
			       upcall->context, release_storage,
			       blob_hold(storage));
	free_upcall(upcall);
}

pmix_server_module_t *
upcalls_open(const struct server *server,
	     void (*handle)(void *owner, struct upcall *upcall), void *owner)
{
	static pmix_server_module_t module = {
		.client_finalized = on_finalize,
		.abort = on_abort,
		.fence_nb = on_fence,
		.direct_modex = on_fetch,
		.job_control = on_job_control,
	};

	mailbox.server = server;
	mailbox.handle = handle;
	mailbox.owner = owner;
	mailbox.bell = (struct watch){
		.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.ready = on_bell,
	};
	if (mailbox.bell.fd < 0)
		err(EXIT_FAILURE, "cannot make an eventfd");
	loop_watch(server->loop, &mailbox.bell, EPOLLIN);
	return &module;
}

void upcalls_close(void)
{
	struct upcall *posted = take_posted();
	struct upcall *upcall, *next;

	DL_FOREACH_SAFE(posted, upcall, next)
		free_upcall(upcall);
	loop_close(mailbox.server->loop, &mailbox.bell);
}

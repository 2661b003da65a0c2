#include "server/pmix/upcall.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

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

static void free_upcall(struct upcall *upcall)
{
	free(upcall->text);
	free(upcall);
}

void upcall_finish(struct upcall *upcall, pmix_status_t status)
{
	if (upcall->done)
		upcall->done(status, upcall->context);
	free_upcall(upcall);
}

pmix_server_module_t *
upcalls_open(const struct server *server,
	     void (*handle)(void *owner, struct upcall *upcall), void *owner)
{
	static pmix_server_module_t module = {
		.client_finalized = on_finalize,
		.abort = on_abort,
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

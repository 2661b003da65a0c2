#include "glue/worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/alloc.h"
#include "glue/release.h"

struct worker {
	struct loop *loop;
	eio_handle_t *eio;
	pthread_t thread;
	struct watch stop_request;
	void (*on_stop)(void *owner);
	void *owner;
	bool quitting;
};

/* eio returns when it has nothing left to watch. */
static bool is_running(eio_obj_t *object)
{
	const struct worker *worker = object->arg;

	return !worker->quitting;
}

static int run_loop(eio_obj_t *object, slurm_list_t objects)
{
	struct worker *worker = object->arg;

	loop_run(worker->loop, false);
	return SLURM_SUCCESS;
}

static void *run(void *argument)
{
	struct worker *worker = argument;

	loop_run(worker->loop, false);
	eio_handle_mainloop(worker->eio);
	return NULL;
}

static void on_stop_request(void *owner, uint32_t events)
{
	struct worker *worker = owner;

	loop_watch(worker->loop, &worker->stop_request, 0);
	worker->on_stop(worker->owner);
}

struct worker *worker_create(void (*on_stop)(void *owner), void *owner)
{
	struct io_operations operations = { .readable = is_running,
					    .handle_read = run_loop };
	struct worker *worker = must_calloc(1, sizeof(*worker));

	worker->on_stop = on_stop;
	worker->owner = owner;
	worker->loop = loop_create();
	if (!worker->loop) {
		free(worker);
		return NULL;
	}
	worker->stop_request = (struct watch){ .fd = eventfd(0, EFD_CLOEXEC),
					       .ready = on_stop_request,
					       .owner = worker };
	worker->eio = eio_handle_create(0);
	if (worker->stop_request.fd < 0 || !worker->eio) {
		worker_destroy(worker);
		return NULL;
	}
	loop_watch(worker->loop, &worker->stop_request, EPOLLIN);
	eio_new_initial_obj(worker->eio, eio_obj_create(loop_fd(worker->loop),
							&operations, worker));
	return worker;
}

struct loop *worker_loop(const struct worker *worker)
{
	return worker->loop;
}

bool worker_start(struct worker *worker)
{
	sigset_t all, previous;

	/* Signals are for the host's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	errno = pthread_create(&worker->thread, NULL, run, worker);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return !errno;
}

void worker_quit(struct worker *worker)
{
	worker->quitting = true;
}

void worker_stop(struct worker *worker)
{
	eventfd_write(worker->stop_request.fd, 1);
	pthread_join(worker->thread, NULL);
}

void worker_destroy(struct worker *worker)
{
	if (worker->eio)
		eio_handle_destroy(worker->eio);
	loop_close(worker->loop, &worker->stop_request);
	loop_destroy(worker->loop);
	free(worker);
}

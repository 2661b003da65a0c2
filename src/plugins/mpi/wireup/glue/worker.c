#include "glue/worker.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "common/alloc.h"

struct worker {
	struct loop *loop;
	pthread_t thread;
	struct watch stop_request;
	void (*on_stop)(void *owner);
	void *owner;
	bool quitting;
};

static void *run(void *argument)
{
	struct worker *worker = argument;

	while (!worker->quitting)
		loop_run(worker->loop, true);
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
	if (worker->stop_request.fd < 0) {
		worker_destroy(worker);
		return NULL;
	}
	loop_watch(worker->loop, &worker->stop_request, EPOLLIN);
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
	loop_close(worker->loop, &worker->stop_request);
	loop_destroy(worker->loop);
	free(worker);
}

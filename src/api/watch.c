#include "api/watch.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

#include <rdma/fi_eq.h>

#include "api/error.h"
#include "api/loader.h"

#define SHORTEST_NAP_NS 125000L
#define LONGEST_NAP_NS 16000000L
#define EDGES_AT_ONCE 16

struct queue {
	struct fid *fid;
	struct fid_fabric *fabric;
	int fd; /* -1 if it has none */
	struct queue *next;
};

struct watch {
	int epoll;
	int timer;
	long timer_ns; /* 0 while it is off */
	long nap_ns;
	struct queue *queues;
};

static int open_descriptors(struct watch *watch)
{
	watch->epoll = epoll_create1(EPOLL_CLOEXEC);
	watch->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (watch->epoll < 0 || watch->timer < 0)
		return error_from_errno("create an epoll set with a timer");
	return watch_add_fd(watch, watch->timer);
}

int watch_create(struct watch **result)
{
	struct watch *watch = calloc(1, sizeof(*watch));
	int rc;

	if (!watch)
		return error_no_memory();
	watch->nap_ns = SHORTEST_NAP_NS;
	rc = open_descriptors(watch);
	if (rc)
		watch_destroy(watch);
	else
		*result = watch;
	return rc;
}

void watch_destroy(struct watch *watch)
{
	if (!watch)
		return;
	watch_remove_queues(watch);
	if (watch->epoll >= 0)
		close(watch->epoll);
	if (watch->timer >= 0)
		close(watch->timer);
	free(watch);
}

int watch_fd(const struct watch *watch)
{
	return watch->epoll;
}

int watch_add_fd(struct watch *watch, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET,
				     .data.fd = fd };

	/* A queue may be bound twice, and queues may share a descriptor. */
	if (epoll_ctl(watch->epoll, EPOLL_CTL_ADD, fd, &event) &&
	    errno != EEXIST)
		return error_from_errno("watch a descriptor");
	return 0;
}

int watch_add_queue(struct watch *watch, struct fid_fabric *fabric,
		    struct fid *fid, bool has_fd)
{
	struct queue *queue = malloc(sizeof(*queue));
	int rc;

	if (!queue)
		return error_no_memory();
	*queue = (struct queue){ .fid = fid, .fabric = fabric, .fd = -1 };
	LL_PREPEND(watch->queues, queue);
	if (!has_fd)
		return 0;
	rc = fi_control(fid, FI_GETWAIT, &queue->fd);
	if (rc)
		return libfabric_check(rc, "FI_GETWAIT");
	return watch_add_fd(watch, queue->fd);
}

void watch_remove_queues(struct watch *watch)
{
	struct queue *queue, *next;

	LL_FOREACH_SAFE(watch->queues, queue, next) {
		if (queue->fd >= 0)
			epoll_ctl(watch->epoll, EPOLL_CTL_DEL, queue->fd, NULL);
		free(queue);
	}
	watch->queues = NULL;
}

static void set_timer(struct watch *watch, long ns)
{
	struct itimerspec time = { .it_value.tv_nsec = ns };

	if (ns || watch->timer_ns)
		timerfd_settime(watch->timer, 0, &time, NULL);
	watch->timer_ns = ns;
}

void watch_clear(struct watch *watch)
{
	struct epoll_event edges[EDGES_AT_ONCE];
	int count;

	set_timer(watch, 0);
	do {
		count = epoll_wait(watch->epoll, edges, EDGES_AT_ONCE, 0);
		if (count > 0)
			watch->nap_ns = SHORTEST_NAP_NS;
	} while (count == EDGES_AT_ONCE);
}

static bool queue_is_quiet(struct queue *queue)
{
	struct pollfd readable = { .fd = queue->fd, .events = POLLIN };

	return queue->fd >= 0 && !fi_trywait(queue->fabric, &queue->fid, 1) &&
	       !poll(&readable, 1, 0);
}

bool watch_is_quiet(struct watch *watch)
{
	struct queue *queue;
	bool quiet = true;

	/* No early exit: fi_trywait also arms a queue's descriptor. */
	LL_FOREACH(watch->queues, queue)
		quiet &= queue_is_quiet(queue);
	return quiet;
}

void watch_wake_soon(struct watch *watch)
{
	set_timer(watch, watch->nap_ns);
	if (watch->nap_ns < LONGEST_NAP_NS)
		watch->nap_ns *= 2;
}

void watch_wake_now(struct watch *watch)
{
	set_timer(watch, 1);
}

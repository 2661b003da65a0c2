#include "common/loop.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

#include "common/alloc.h"

enum {
	BATCH_MAX = 64,
	STALE_RING_MS = 200,
};

struct loop {
	int epoll;
	struct watch clock;
	/* When the clock will ring, or 0. */
	uint64_t clock_due;
	/* Timers without a delay, and the others by due time. */
	struct timer *soon, *later;
	struct epoll_event batch[BATCH_MAX];
	int batch_size;
};

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

uint64_t now_ms(void)
{
	return now_us() / 1000;
}

static void run_timer(struct loop *loop, struct timer *timer)
{
	loop_cancel(loop, timer);
	timer->expired(timer->owner);
}

static void on_clock(void *owner, uint32_t events)
{
	struct loop *loop = owner;
	uint64_t now = now_ms();
	uint64_t rings;

	if (read(loop->clock.fd, &rings, sizeof(rings)) < 0)
		return;
	loop->clock_due = 0;
	while (loop->later && loop->later->due <= now)
		run_timer(loop, loop->later);
}

/*
 * A clock that is set too early is left so if it rings soon. Later, the ring
 * would wake a step that has gone idle.
 */
static void set_clock(struct loop *loop)
{
	uint64_t due = loop->later ? loop->later->due : 0;
	struct itimerspec when = { 0 };

	if (due == loop->clock_due ||
	    (loop->clock_due && (!due || loop->clock_due < due) &&
	     loop->clock_due <= now_ms() + STALE_RING_MS))
		return;
	loop->clock_due = due;
	when.it_value.tv_sec = (time_t)(loop->clock_due / 1000);
	when.it_value.tv_nsec = (long)(loop->clock_due % 1000) * 1000000;
	timerfd_settime(loop->clock.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

struct loop *loop_create(void)
{
	struct loop *loop = must_calloc(1, sizeof(*loop));

	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	loop->clock = (struct watch){
		.fd = timerfd_create(CLOCK_MONOTONIC,
				     TFD_CLOEXEC | TFD_NONBLOCK),
		.ready = on_clock,
		.owner = loop,
	};
	if (loop->epoll < 0 || loop->clock.fd < 0) {
		loop_destroy(loop);
		return NULL;
	}
	loop_watch(loop, &loop->clock, EPOLLIN);
	return loop;
}

void loop_destroy(struct loop *loop)
{
	loop_close(loop, &loop->clock);
	if (loop->epoll >= 0)
		close(loop->epoll);
	free(loop);
}

int loop_fd(const struct loop *loop)
{
	return loop->epoll;
}

static void settle(struct loop *loop)
{
	while (loop->soon)
		run_timer(loop, loop->soon);
	set_clock(loop);
}

void loop_run(struct loop *loop, bool wait)
{
	/* What a timer does now may be what the caller waits for. */
	wait = wait && !loop->soon;
	settle(loop);
	loop->batch_size =
		epoll_wait(loop->epoll, loop->batch, BATCH_MAX, wait ? -1 : 0);
	for (int i = 0; i < loop->batch_size; i++) {
		struct watch *watch = loop->batch[i].data.ptr;

		if (watch)
			watch->ready(watch->owner, loop->batch[i].events);
	}
	loop->batch_size = 0;
	settle(loop);
}

void loop_watch(struct loop *loop, struct watch *watch, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };
	int operation = watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	if (events == watch->events)
		return;
	if (!events) {
		operation = EPOLL_CTL_DEL;
		for (int i = 0; i < loop->batch_size; i++)
			if (loop->batch[i].data.ptr == watch)
				loop->batch[i].data.ptr = NULL;
	}
	/* With a valid descriptor this fails only for lack of memory. */
	if (epoll_ctl(loop->epoll, operation, watch->fd, &event))
		abort();
	watch->events = events;
}

void loop_close(struct loop *loop, struct watch *watch)
{
	if (watch->fd < 0)
		return;
	loop_watch(loop, watch, 0);
	close(watch->fd);
	watch->fd = -1;
}

bool timer_is_running(const struct timer *timer)
{
	return timer->prev != NULL;
}

void loop_after(struct loop *loop, struct timer *timer, uint64_t delay_ms)
{
	struct timer *before;

	loop_cancel(loop, timer);
	if (!delay_ms) {
		timer->due = 0;
		DL_APPEND(loop->soon, timer);
		return;
	}
	timer->due = now_ms() + delay_ms;
	before = loop->later ? loop->later->prev : NULL;
	while (before && before->due > timer->due)
		before = before == loop->later ? NULL : before->prev;
	DL_APPEND_ELEM(loop->later, before, timer);
}

void loop_cancel(struct loop *loop, struct timer *timer)
{
	struct timer **list = timer->due ? &loop->later : &loop->soon;

	if (!timer_is_running(timer))
		return;
	DL_DELETE(*list, timer);
	timer->prev = NULL;
}

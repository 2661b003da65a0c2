#include "virtual_loop.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

#include "common/alloc.h"

struct loop {
	struct timer *timers;
};

static uint64_t now;

uint64_t now_ms(void)
{
	return now;
}

uint64_t now_us(void)
{
	return now * 1000;
}

struct loop *loop_create(void)
{
	now = 1000000;
	return must_calloc(1, sizeof(struct loop));
}

void loop_destroy(struct loop *loop)
{
	assert(!loop->timers);
	free(loop);
}

bool timer_is_running(const struct timer *timer)
{
	return timer->prev != NULL;
}

void loop_cancel(struct loop *loop, struct timer *timer)
{
	if (!timer_is_running(timer))
		return;
	DL_DELETE(loop->timers, timer);
	timer->prev = NULL;
}

void loop_after(struct loop *loop, struct timer *timer, uint64_t delay_ms)
{
	loop_cancel(loop, timer);
	timer->due = now + delay_ms;
	DL_APPEND(loop->timers, timer);
}

static struct timer *earliest(const struct loop *loop)
{
	struct timer *first = loop->timers, *timer;

	DL_FOREACH(loop->timers, timer)
		if (timer->due < first->due)
			first = timer;
	return first;
}

void loop_pass_time(struct loop *loop, uint64_t ms)
{
	uint64_t end = now + ms;
	struct timer *timer;

	while ((timer = earliest(loop)) && timer->due <= end) {
		now = timer->due;
		loop_cancel(loop, timer);
		timer->expired(timer->owner);
	}
	now = end;
}

/*
 * Descriptors and timers, on epoll. Slurm's eio has no timers, and polls every
 * object at each wake-up.
 * A loop and all that is on it belong to one thread.
 */
#ifndef WIREUP_LOOP_H
#define WIREUP_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

struct loop;

/* The owner fills in the first three fields and zeroes the rest. */
struct watch {
	int fd;
	void (*ready)(void *owner, uint32_t events);
	void *owner;
	uint32_t events;
};

/* The owner fills in the first two fields and zeroes the rest. */
struct timer {
	void (*expired)(void *owner);
	void *owner;
	uint64_t due;
	struct timer *prev, *next;
};

/* NULL with errno when descriptors have run out. */
struct loop *loop_create(void);
void loop_destroy(struct loop *loop);
/* Readable when loop_run() has work. */
int loop_fd(const struct loop *loop);
/* Runs what is ready, after waiting for something if `wait`. */
void loop_run(struct loop *loop, bool wait);

/* With no events the watch is off the loop, and may be freed at once. */
void loop_watch(struct loop *loop, struct watch *watch, uint32_t events);
/* Takes the watch off the loop and closes its descriptor, unless it is -1. */
void loop_close(struct loop *loop, struct watch *watch);

/* Restarts the timer. With no delay it runs before the loop waits again. */
void loop_after(struct loop *loop, struct timer *timer, uint64_t delay_ms);
void loop_cancel(struct loop *loop, struct timer *timer);
bool timer_is_running(const struct timer *timer);

uint64_t now_ms(void);
uint64_t now_us(void);

#endif

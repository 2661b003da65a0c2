/*
 * Who moves the ops. A thread that waits does so itself for a while, which is
 * fastest, and then sleeps. The progress thread sleeps on the descriptors; but
 * while callers are at work it only looks in now and then, so that a message
 * does not wake it for nothing.
 */
#ifndef WIREUP_GASPI_PROGRESS_H
#define WIREUP_GASPI_PROGRESS_H

#include "gaspi/engine.h"

/* Sets errno if it fails. */
bool progress_start(void);
void progress_stop(void);

/* Takes the lock for a caller who may leave work for the progress thread. */
void progress_lock(void);

/* A call's timeout. Its time starts when the call first has to wait. */
struct deadline {
	gaspi_timeout_t timeout;
	int64_t end; /* 0 until then */
};

/* What is left, as libwireup takes it. */
int deadline_left(struct deadline *deadline);

/* Returns GASPI_TIMEOUT for as long as the wait is to go on. */
typedef gaspi_return_t condition_fn(void *argument);

/* The condition runs without the lock, and often. */
gaspi_return_t await(condition_fn *condition, void *argument,
		     struct deadline *deadline);
/* The condition runs with the lock, at first and after engine_announce. */
gaspi_return_t await_locked(condition_fn *condition, void *argument,
			    struct deadline *deadline);
/* As await, but traffic neither wakes it nor keeps it up: only `bell` does. */
gaspi_return_t await_bell(struct bell *bell, condition_fn *condition,
			  void *argument, struct deadline *deadline);

/* For await.c. */

/* One turn, unless there is no need or the lock is taken. */
void progress_poll(bool with_fabric);
/* The caller is going to sleep. */
void progress_hand_over(void);

#endif

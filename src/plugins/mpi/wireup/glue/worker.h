/* A thread that runs a loop, and owns all that is on it. */
#ifndef WIREUP_WORKER_H
#define WIREUP_WORKER_H

#include "common/loop.h"

struct worker;

/*
 * Until worker_start(), the caller's thread may use the loop. `on_stop` runs on
 * the worker, and must lead to worker_quit(). NULL when descriptors run out.
 */
struct worker *worker_create(void (*on_stop)(void *owner), void *owner);
struct loop *worker_loop(const struct worker *worker);
bool worker_start(struct worker *worker);

/* On the worker's thread: ends it. */
void worker_quit(struct worker *worker);
/* On another thread: calls `on_stop`, and waits. The loop is then its own. */
void worker_stop(struct worker *worker);
void worker_destroy(struct worker *worker);

#endif

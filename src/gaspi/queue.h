/* A queue only counts its requests: they wait in their peers' lanes. */
#ifndef WIREUP_GASPI_QUEUE_H
#define WIREUP_GASPI_QUEUE_H

#include "gaspi/engine.h"
#include "gaspi/record.h"

/* The most entries that a list of transfers can be configured to have. */
#define LIST_MAX 255

struct queue {
	_Alignas(CACHE_LINE) atomic_bool exists;
	atomic_bool failed; /* since it was last emptied */
	atomic_uint epoch;  /* counts the failures reported */
	atomic_uint size;   /* as the program counts it */
	atomic_uint unfinished;
};

extern struct queue queues_by_id[QUEUE_MAX];

static inline struct queue *queue_find(gaspi_queue_id_t id)
{
	return id < QUEUE_MAX && queues_by_id[id].exists ? &queues_by_id[id]
							 : NULL;
}

void queues_open(void);

/* Counts an op of this thread's, and returns its epoch. Needs the lock. */
uint8_t queue_enter(gaspi_queue_id_t id);

#endif

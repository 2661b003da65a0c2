/*
 * The events that the caller has not taken, oldest first. Their memory belongs
 * to what they are about, so posting cannot fail and the queue is bounded.
 */
#ifndef WIREUP_API_EVENTS_H
#define WIREUP_API_EVENTS_H

#include <stdbool.h>

#include "wireup.h"

struct event_slot {
	struct wireup_event event;
	struct event_slot *prev; /* NULL unless it is queued */
	struct event_slot *next;
};

struct event_queue {
	struct event_slot *slots;
};

/* Replaces the slot's earlier event, if that is still queued. */
void event_post(struct event_queue *queue, struct event_slot *slot,
		struct wireup_event event);
void event_withdraw(struct event_queue *queue, struct event_slot *slot);
bool event_take(struct event_queue *queue, struct wireup_event *event);

#endif

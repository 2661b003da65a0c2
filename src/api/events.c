#include "api/events.h"

#include <utlist.h>

void event_post(struct event_queue *queue, struct event_slot *slot,
		struct wireup_event event)
{
	event_withdraw(queue, slot);
	slot->event = event;
	DL_APPEND(queue->slots, slot);
}

void event_withdraw(struct event_queue *queue, struct event_slot *slot)
{
	if (!slot->prev)
		return;
	DL_DELETE(queue->slots, slot);
	slot->prev = NULL;
}

bool event_take(struct event_queue *queue, struct wireup_event *event)
{
	if (!queue->slots)
		return false;
	*event = queue->slots->event;
	event_withdraw(queue, queue->slots);
	return true;
}

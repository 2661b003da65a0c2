#include "agenda.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/alloc.h"

struct event {
	double time;
	uint64_t order;
	void (*run)(void *target);
	void *target;
};

static bool precedes(const struct event *a, const struct event *b)
{
	return a->time < b->time || (a->time == b->time && a->order < b->order);
}

void agenda_add(struct agenda *agenda, double time, void (*run)(void *target),
		void *target)
{
	struct event event = { time, agenda->added++, run, target };
	size_t hole = agenda->count++;

	if (hole == agenda->room) {
		agenda->room = 2 * agenda->room + 64;
		agenda->heap = must_realloc(agenda->heap,
					    agenda->room * sizeof(event));
	}
	for (; hole && precedes(&event, &agenda->heap[(hole - 1) / 2]);
	     hole = (hole - 1) / 2)
		agenda->heap[hole] = agenda->heap[(hole - 1) / 2];
	agenda->heap[hole] = event;
}

static struct event take_first(struct agenda *agenda)
{
	struct event *heap = agenda->heap;
	struct event first = heap[0], last = heap[--agenda->count];
	size_t hole = 0;

	for (size_t child = 1; child < agenda->count; child = 2 * hole + 1) {
		child += child + 1 < agenda->count &&
			 precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &last))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = last;
	return first;
}

void agenda_run(struct agenda *agenda)
{
	while (agenda->count) {
		struct event event = take_first(agenda);

		agenda->now = event.time;
		event.run(event.target);
	}
	free(agenda->heap);
	agenda->heap = NULL;
	agenda->room = 0;
}

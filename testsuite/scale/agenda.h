/* Simulated time, in seconds: events run in its order, and else as added. */
#ifndef WIREUP_SCALE_AGENDA_H
#define WIREUP_SCALE_AGENDA_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed is empty. */
struct agenda {
	double now;
	struct event *heap;
	size_t count, room;
	uint64_t added;
};

void agenda_add(struct agenda *agenda, double time, void (*run)(void *target),
		void *target);
/* Runs until no event is left. */
void agenda_run(struct agenda *agenda);

#endif

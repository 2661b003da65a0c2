#include "server/pmix/sweep.h"

#include <sys/param.h>

enum {
	/* A rank that asks for two neighbours is sent no more. */
	SHORTEST = 3,
	/* A round trip costs a client about as much as so many more ranks. */
	GROWTH = 32,
	OFFER_MAX = 1024,
};

static uint32_t place_of(const struct sweep *sweep, uint32_t rank)
{
	return (rank + sweep->rank_count - sweep->start) % sweep->rank_count;
}

uint32_t sweep_advance(struct sweep *sweep, uint32_t rank)
{
	uint32_t place = place_of(sweep, rank);
	uint32_t count;

	/* It may skip one: itself. */
	if (!sweep->asked || place < sweep->asked ||
	    place > sweep->frontier + 1) {
		*sweep = (struct sweep){ .rank_count = sweep->rank_count,
					 .start = rank };
		place = 0;
	}
	sweep->asked = place + 1;
	sweep->ask_count++;
	if (place < sweep->frontier)
		return 0;
	sweep->frontier = sweep->asked;
	if (sweep->ask_count < SHORTEST || sweep->asked < sweep->resume)
		return 0;
	count = MIN(GROWTH * MIN(sweep->asked, OFFER_MAX / GROWTH),
		    sweep->rank_count - sweep->frontier);
	sweep->frontier += count;
	return count;
}

void sweep_fall_short(struct sweep *sweep, uint32_t rank)
{
	uint32_t place = place_of(sweep, rank);

	if (place < sweep->asked || place >= sweep->frontier)
		return;
	sweep->frontier = place;
	/* So that offers which bring nothing become rare. */
	if (place == sweep->asked)
		sweep->resume = place + place / 4 + 1;
}

void sweep_end(struct sweep *sweep)
{
	sweep->asked = 0;
}

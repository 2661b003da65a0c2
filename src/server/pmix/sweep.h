/* Notices that a rank asks for one rank after another, and says who is next. */
#ifndef WIREUP_PMIX_SWEEP_H
#define WIREUP_PMIX_SWEEP_H

#include <stdint.h>

/* Places count from `start`, round the end of the ranks. */
struct sweep {
	uint32_t rank_count, start;
	/* The place after the last one asked for; 0 before the first. */
	uint32_t asked;
	/* Places before this one have been asked for, or offered. */
	uint32_t frontier;
	uint32_t ask_count;
	/* Nothing is offered before this place is asked for. */
	uint32_t resume;
};

/* Takes the rank that is asked for. Returns how many after it to offer. */
uint32_t sweep_advance(struct sweep *sweep, uint32_t rank);
/* That offered rank, and those after it, have not been sent after all. */
void sweep_fall_short(struct sweep *sweep, uint32_t rank);
void sweep_end(struct sweep *sweep);

#endif

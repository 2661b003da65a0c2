/* Which ranks are dead or out of reach. A loss is for good. */
#ifndef WIREUP_GASPI_HEALTH_H
#define WIREUP_GASPI_HEALTH_H

#include "gaspi/engine.h"

/* These three need the lock. */

/* `cause` is printed. It is NULL where a death is the likely one. */
void health_lose(unsigned int rank, const char *cause);
/* Returns when it wants to be called next. */
int64_t health_settle(void);
/* Others are leaving too, so their links' failures are no news. */
void health_hush(void);

/*
 * Counts the losses that are old enough to fail a collective. A rank may die
 * right after doing its part, and then the others can still finish.
 */
unsigned int health_settled_losses(void);
bool health_is_settled_loss(unsigned int rank);

/*
 * Returns GASPI_ERROR, and notes that the program has been told to look at the
 * state vector. Until then a post to a lost rank fails only in gaspi_wait,
 * where programs look for it.
 */
gaspi_return_t health_report(void);
bool health_is_reported_loss(unsigned int rank);

/* The same, but posts go on failing only in gaspi_wait. */
gaspi_return_t health_mention(void);

/*
 * A wait that names no peer may be for a dead one. If it has no timeout, it
 * ends at a loss of which the program had not been told when it began.
 */
unsigned int health_losses_to_bear(gaspi_timeout_t timeout);
/* Returns GASPI_TIMEOUT for as long as the wait is to go on. */
gaspi_return_t health_check_wait(unsigned int losses_to_bear);

void health_open(void);
void health_close(void);

#endif

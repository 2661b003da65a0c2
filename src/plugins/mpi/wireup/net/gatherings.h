/*
 * Collectives of several steps.
 *
 * Each hub gathers its own nodes' data, swaps it with the other hubs, and hands
 * the whole to its nodes. Collectives with one assembly are matched in order.
 * Nothing is remembered of a failure: whoever enters later meets its cause.
 */
#ifndef WIREUP_GATHERINGS_H
#define WIREUP_GATHERINGS_H

#include "net/connections.h"

/* The office destroys them. */
void gatherings_open(struct office *office, struct connections *connections);

#endif

/*
 * Collectives of several steps, and which steps are connected.
 *
 * Each hub gathers its own nodes' data, swaps it with the other hubs, and hands
 * the whole to its nodes. Collectives with one assembly are matched in order.
 * Nothing is remembered of a failure: whoever enters later meets its cause.
 */
#ifndef WIREUP_GATHERINGS_H
#define WIREUP_GATHERINGS_H

#include "net/office.h"

struct gatherings;

/* The office destroys them. */
struct gatherings *gatherings_open(struct office *office);
/* Whether ranks of this step have connected to that one's, and not parted. */
bool gatherings_connect(const struct gatherings *all, uint32_t step);

#endif

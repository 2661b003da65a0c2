/* Counters of what this rank has done. They count from verbosity level 1. */
#ifndef WIREUP_GASPI_STATISTICS_H
#define WIREUP_GASPI_STATISTICS_H

#include <stdatomic.h>

enum counter {
	COUNT_BYTES_WRITTEN,
	COUNT_BYTES_READ,
	COUNT_BARRIERS,
	COUNT_WAITS,
	COUNT_WRITES,
	COUNT_READS,
	COUNT_NOTIFICATIONS,
	COUNT_ATOMICS,
	COUNT_ALLREDUCES,
	COUNT_PASSIVE_SENDS,
	COUNT_PASSIVE_RECEIVES,
	COUNTERS,
};

extern atomic_uint statistics_level;
extern atomic_ulong statistics[COUNTERS];

static inline void count_up(enum counter counter, unsigned long amount)
{
	if (statistics_level)
		statistics[counter] += amount;
}

#endif

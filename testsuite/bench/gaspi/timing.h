/* Sizes a measurement by time: libraries differ a thousandfold in speed. */
#ifndef BENCH_GASPI_TIMING_H
#define BENCH_GASPI_TIMING_H

#include <time.h>

#define BATCH_SECONDS 0.2

/* The clock of bash's EPOCHREALTIME. */
static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/*
 * Runs ever larger batches, and gives the last one's mean. The first never
 * counts, as it may have to connect.
 */
static inline double microseconds_each(double (*run_batch)(const void *argument,
							   long count),
				       const void *argument)
{
	long count = 8;

	run_batch(argument, 2);
	for (;;) {
		double seconds = run_batch(argument, count);

		if (seconds >= BATCH_SECONDS)
			return seconds * 1e6 / (double)count;
		count = seconds < BATCH_SECONDS / 10
				? count * 8
				: (long)((double)count * 1.3 * BATCH_SECONDS /
					 seconds);
	}
}

#endif

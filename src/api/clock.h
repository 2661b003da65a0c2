#ifndef WIREUP_API_CLOCK_H
#define WIREUP_API_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

#endif

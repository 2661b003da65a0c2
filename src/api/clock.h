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

/* Rounds up, so that a wait never ends early. A negative timeout stays. */
static inline int time_left(int64_t start_ns, int timeout)
{
	int64_t spent = (now_ns() - start_ns) / NS_PER_MS;

	if (timeout < 0)
		return timeout;
	return spent < timeout ? (int)(timeout - spent) : 0;
}

#endif

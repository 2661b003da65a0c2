#include "gaspi/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

unsigned int bell_listen(struct bell *bell)
{
	return atomic_fetch_or(&bell->state, 1) | 1;
}

void bell_sleep(struct bell *bell, unsigned int heard, int64_t until)
{
	struct timespec end = { until / NS_PER_S, until % NS_PER_S };

	syscall(SYS_futex, &bell->state, FUTEX_WAIT_BITSET, heard,
		until == NEVER ? NULL : &end, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void wake_all(struct bell *bell)
{
	syscall(SYS_futex, &bell->state, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void bell_wake(struct bell *bell, unsigned int state)
{
	if (atomic_compare_exchange_strong(&bell->state, &state, state + 1))
		wake_all(bell);
}

void bell_rouse(struct bell *bell)
{
	bell_ring(bell);
	wake_all(bell);
}

/*
 * Lets threads sleep until a thread of any process rings. A sleeper listens,
 * checks its condition, and only then sleeps. A ringer first makes its change,
 * with a sequentially consistent store.
 */
#ifndef WIREUP_GASPI_BELL_H
#define WIREUP_GASPI_BELL_H

#include <stdatomic.h>
#include <stdint.h>

#define NS_PER_US 1000L
#define NS_PER_MS 1000000L
#define NS_PER_S 1000000000L
#define NEVER INT64_MAX

struct bell {
	atomic_uint state; /* odd while somebody listens */
};

int64_t now_ns(void);

unsigned int bell_listen(struct bell *bell);
/* May return early. `until` is a time of now_ns, or NEVER. */
void bell_sleep(struct bell *bell, unsigned int heard, int64_t until);
void bell_wake(struct bell *bell, unsigned int state);
/* After a death: a ringer may have taken the listeners' mark, and woken none.
 */
void bell_rouse(struct bell *bell);

static inline void bell_ring(struct bell *bell)
{
	unsigned int state = bell->state;

	if (state & 1)
		bell_wake(bell, state);
}

#endif

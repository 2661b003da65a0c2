/* Waiting: spin, then let others run, then sleep. */
#include <limits.h>
#include <sched.h>

#include "gaspi/progress.h"
#include "gaspi/rma.h"

/* A neighbour's store shows within this, and polling the fabric would hide it.
 */
#define NEIGHBOURS_NS (2 * NS_PER_US)
/* After this, whoever we wait for may be waiting for our CPU. */
#define SELFISH_NS (4 * NS_PER_US)
/* Since anything last happened. A few round trips, but not much of a CPU. */
#define AWAKE_NS (100 * NS_PER_US)
/* The provider shows nothing of a large transfer until it ends. */
#define AWAKE_IN_RMA_NS (2 * NS_PER_MS)
#define SPINS_PER_CLOCK 16

struct wait {
	condition_fn *condition;
	void *argument;
	struct deadline *deadline;
	struct bell *bell;
	bool follows_news;
};

static void start_clock(struct deadline *deadline, int64_t now)
{
	if (deadline->end)
		return;
	if (deadline->timeout >= (uint64_t)(NEVER - now) / NS_PER_MS)
		deadline->end = NEVER;
	else
		deadline->end = now + (int64_t)deadline->timeout * NS_PER_MS;
}

int deadline_left(struct deadline *deadline)
{
	int64_t now = now_ns(), left;

	start_clock(deadline, now);
	if (deadline->end == NEVER)
		return -1;
	left = (deadline->end - now + NS_PER_MS - 1) / NS_PER_MS;
	return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static gaspi_return_t poll_once(const struct wait *wait, bool with_fabric)
{
	progress_poll(with_fabric);
	return wait->condition(wait->argument);
}

static gaspi_return_t watch_neighbours(const struct wait *wait, int64_t start)
{
	gaspi_return_t rc = GASPI_TIMEOUT;

	do {
		for (int i = 0; i < SPINS_PER_CLOCK && rc == GASPI_TIMEOUT; i++)
			rc = poll_once(wait, false);
	} while (rc == GASPI_TIMEOUT && now_ns() - start < NEIGHBOURS_NS);
	return rc;
}

static gaspi_return_t stay_awake(const struct wait *wait)
{
	int64_t now = now_ns(), since = now;
	unsigned int news = engine.news;

	while (now < wait->deadline->end &&
	       now - since <
		       (rma_is_under_way() ? AWAKE_IN_RMA_NS : AWAKE_NS)) {
		gaspi_return_t rc = poll_once(wait, true);

		if (rc != GASPI_TIMEOUT)
			return rc;
		if (now - since > SELFISH_NS)
			sched_yield();
		now = now_ns();
		if (wait->follows_news && engine.news != news) {
			news = engine.news;
			since = now;
		}
	}
	return GASPI_TIMEOUT;
}

static gaspi_return_t sleep_once(const struct wait *wait)
{
	unsigned int heard = bell_listen(wait->bell);
	gaspi_return_t rc = wait->condition(wait->argument);

	if (rc != GASPI_TIMEOUT || now_ns() >= wait->deadline->end)
		return rc;
	progress_hand_over();
	bell_sleep(wait->bell, heard, wait->deadline->end);
	return wait->condition(wait->argument);
}

static gaspi_return_t wait_for(const struct wait *wait)
{
	gaspi_return_t rc = wait->condition(wait->argument);
	int64_t start;

	if (rc != GASPI_TIMEOUT)
		return rc;
	if (wait->deadline->timeout == GASPI_TEST)
		return poll_once(wait, true);
	start = now_ns();
	start_clock(wait->deadline, start);
	if (engine.node_size > 1)
		rc = watch_neighbours(wait, start);
	while (rc == GASPI_TIMEOUT && now_ns() < wait->deadline->end) {
		rc = engine.running ? stay_awake(wait) : GASPI_ERR_NOINIT;
		if (rc == GASPI_TIMEOUT)
			rc = sleep_once(wait);
	}
	return rc;
}

gaspi_return_t await(condition_fn *condition, void *argument,
		     struct deadline *deadline)
{
	return wait_for(&(struct wait){ condition, argument, deadline,
					&engine.doorstep->bell, true });
}

gaspi_return_t await_bell(struct bell *bell, condition_fn *condition,
			  void *argument, struct deadline *deadline)
{
	return wait_for(
		&(struct wait){ condition, argument, deadline, bell, false });
}

struct locked {
	condition_fn *condition;
	void *argument;
	unsigned int news;
};

static gaspi_return_t check_after_news(void *argument)
{
	struct locked *locked = argument;
	gaspi_return_t rc;

	if (engine.news == locked->news)
		return GASPI_TIMEOUT;
	progress_lock();
	locked->news = engine.news;
	rc = locked->condition(locked->argument);
	engine_unlock();
	return rc;
}

gaspi_return_t await_locked(condition_fn *condition, void *argument,
			    struct deadline *deadline)
{
	struct locked locked = { condition, argument, engine.news - 1 };

	return await(check_after_news, &locked, deadline);
}

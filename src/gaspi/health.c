#include "gaspi/health.h"

#include <limits.h>
#include <stdlib.h>

#include "gaspi/passive.h"
#include "gaspi/peer.h"
#include "gaspi/profiling.h"

#define SETTLING_NS (500 * NS_PER_MS)

static struct {
	atomic_uint *numbers; /* by rank: which loss it was, from 1 */
	atomic_uint count, settled, mentioned, reported;
	unsigned int settling;
	int64_t settles_at;
	atomic_bool hushed;
} losses;

void health_open(void)
{
	losses.numbers = must_calloc(engine.size, sizeof(*losses.numbers));
}

void health_close(void)
{
	free(losses.numbers);
	losses = (__typeof__(losses)){ 0 };
}

void health_hush(void)
{
	losses.hushed = true;
}

void health_lose(unsigned int rank, const char *cause)
{
	if (losses.numbers[rank])
		return;
	if (cause && !losses.hushed)
		engine_complain("lost rank %u: %s", rank, cause);
	losses.numbers[rank] = losses.count + 1;
	losses.count++;
	peer_lose(peer_get(rank));
	engine_announce();
}

int64_t health_settle(void)
{
	if (losses.settled < losses.settling && now_ns() >= losses.settles_at) {
		losses.settled = losses.settling;
		engine_announce();
		bell_rouse(&engine.doorstep->bell);
		passive_wake_receivers();
	}
	if (losses.settled == losses.count)
		return NEVER;
	if (losses.settled == losses.settling) {
		losses.settling = losses.count;
		losses.settles_at = now_ns() + SETTLING_NS;
	}
	return losses.settles_at;
}

unsigned int health_settled_losses(void)
{
	return losses.settled;
}

static bool is_among_first(unsigned int count, unsigned int rank)
{
	unsigned int number = losses.numbers[rank];

	return number && number <= count;
}

bool health_is_settled_loss(unsigned int rank)
{
	return is_among_first(losses.settled, rank);
}

gaspi_return_t health_mention(void)
{
	losses.mentioned = losses.count;
	return GASPI_ERROR;
}

gaspi_return_t health_report(void)
{
	losses.reported = losses.count;
	return health_mention();
}

unsigned int health_losses_to_bear(gaspi_timeout_t timeout)
{
	return timeout == GASPI_BLOCK ? losses.mentioned : UINT_MAX;
}

gaspi_return_t health_check_wait(unsigned int losses_to_bear)
{
	if (losses.settled <= losses_to_bear || losses.hushed)
		return GASPI_TIMEOUT;
	return health_mention();
}

bool health_is_reported_loss(unsigned int rank)
{
	return is_among_first(losses.reported, rank);
}

gaspi_return_t pgaspi_state_vec_get(gaspi_state_vector_t states)
{
	gaspi_return_t rc = check_output(states);

	if (rc)
		return rc;
	health_report();
	for (unsigned int rank = 0; rank < engine.size; rank++)
		states[rank] = losses.numbers[rank] ? GASPI_STATE_CORRUPT
						    : GASPI_STATE_HEALTHY;
	return GASPI_SUCCESS;
}
PROFILED(state_vec_get);

/* Calls about this rank, and about one other. */
#include "gaspi/health.h"
#include "gaspi/launcher.h"
#include "gaspi/peer.h"
#include "gaspi/profiling.h"
#include "gaspi/progress.h"
#include "gaspi/question.h"

static gaspi_return_t give(gaspi_rank_t *out, unsigned int value)
{
	gaspi_return_t rc = check_output(out);

	if (!rc)
		*out = value;
	return rc;
}

gaspi_return_t pgaspi_proc_rank(gaspi_rank_t *rank)
{
	return give(rank, engine.rank);
}
PROFILED(proc_rank);

gaspi_return_t pgaspi_proc_num(gaspi_rank_t *count)
{
	return give(count, engine.size);
}
PROFILED(proc_num);

gaspi_return_t pgaspi_proc_local_rank(gaspi_rank_t *rank)
{
	return give(rank, engine.running ? engine_node_index(engine.rank) : 0);
}
PROFILED(proc_local_rank);

gaspi_return_t pgaspi_proc_local_num(gaspi_rank_t *count)
{
	return give(count, engine.node_size);
}
PROFILED(proc_local_num);

gaspi_return_t pgaspi_initialized(gaspi_number_t *initialized)
{
	if (!initialized)
		return GASPI_ERR_NULLPTR;
	*initialized = engine.running;
	return GASPI_SUCCESS;
}
PROFILED(initialized);

gaspi_return_t pgaspi_proc_ping(gaspi_rank_t rank, gaspi_timeout_t timeout)
{
	struct question ping = { .type = RECORD_PING, .rank = rank };
	gaspi_return_t rc = check_rank(rank);

	return rc || rank == engine.rank ? rc : ask(&ping, NULL, timeout);
}
PROFILED(proc_ping);

/* An answer proves the connection, on a connectionless provider too. */
gaspi_return_t pgaspi_connect(gaspi_rank_t rank, gaspi_timeout_t timeout)
{
	return pgaspi_proc_ping(rank, timeout);
}
PROFILED(connect);

static gaspi_return_t await_on_rank(condition_fn *condition, gaspi_rank_t rank,
				    gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_rank(rank);

	if (rc)
		return rc;
	return await_locked(condition, &rank, &(struct deadline){ timeout, 0 });
}

static gaspi_return_t has_hung_up(void *rank)
{
	struct peer *peer = peers_by_rank[*(gaspi_rank_t *)rank];

	if (peer && (!peer_is_idle(peer) ||
		     (peer->carrier->hang_up && !peer->carrier->hang_up(peer))))
		return GASPI_TIMEOUT;
	return GASPI_SUCCESS;
}

gaspi_return_t pgaspi_disconnect(gaspi_rank_t rank, gaspi_timeout_t timeout)
{
	return await_on_rank(has_hung_up, rank, timeout);
}
PROFILED(disconnect);

static gaspi_return_t has_died(void *argument)
{
	gaspi_rank_t rank = *(gaspi_rank_t *)argument;
	gaspi_return_t rc = launcher_kill(rank);

	if (rc)
		return rc;
	return peer_get(rank)->lost ? GASPI_SUCCESS : GASPI_TIMEOUT;
}

gaspi_return_t pgaspi_proc_kill(gaspi_rank_t rank, gaspi_timeout_t timeout)
{
	gaspi_return_t rc;

	if (engine.running && rank == engine.rank)
		return GASPI_ERR_INV_RANK;
	rc = await_on_rank(has_died, rank, timeout);
	if (!rc)
		health_report();
	return rc;
}
PROFILED(proc_kill);

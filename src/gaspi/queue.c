#include "gaspi/queue.h"

#include "gaspi/health.h"
#include "gaspi/peer.h"
#include "gaspi/profiling.h"
#include "gaspi/progress.h"
#include "gaspi/statistics.h"

struct queue queues_by_id[QUEUE_MAX];

/* Whoever waits first takes a failure, but each thread that posted is told. */
static _Thread_local struct stake {
	bool has_posted;
	unsigned int epoch;
} stakes[QUEUE_MAX];

uint8_t queue_enter(gaspi_queue_id_t id)
{
	struct queue *queue = &queues_by_id[id];

	if (!stakes[id].has_posted)
		stakes[id] = (struct stake){ true, queue->epoch };
	queue->unfinished++;
	return queue->epoch;
}

void queues_open(void)
{
	for (unsigned int id = 0; id < QUEUE_MAX; id++) {
		struct queue *queue = &queues_by_id[id];

		queue->exists = id < engine.config.queue_num;
		queue->failed = false;
		queue->size = 0;
	}
}

static gaspi_return_t check_queue(gaspi_queue_id_t id)
{
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	return queue_find(id) ? GASPI_SUCCESS : GASPI_ERR_INV_QUEUE;
}

static gaspi_return_t has_drained(void *argument)
{
	struct queue *queue = argument;

	return queue->unfinished ? GASPI_TIMEOUT : GASPI_SUCCESS;
}

static gaspi_return_t empty(gaspi_queue_id_t id, gaspi_timeout_t timeout)
{
	struct queue *queue = &queues_by_id[id];
	unsigned int epoch =
		stakes[id].has_posted ? stakes[id].epoch : queue->epoch;
	gaspi_return_t rc =
		await(has_drained, queue, &(struct deadline){ timeout, 0 });

	if (rc)
		return rc;
	atomic_store_explicit(&queue->size, 0, memory_order_relaxed);
	stakes[id].has_posted = false;
	if (queue->failed) {
		engine_lock();
		queue->epoch++;
		queue->failed = false;
		engine_unlock();
	}
	return queue->epoch == epoch ? GASPI_SUCCESS : health_report();
}

gaspi_return_t pgaspi_wait(gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_queue(queue);

	if (rc)
		return rc;
	count_up(COUNT_WAITS, 1);
	return empty(queue, timeout);
}
PROFILED(wait);

gaspi_return_t pgaspi_queue_purge(gaspi_queue_id_t queue,
				  gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_queue(queue);

	if (rc)
		return rc;
	progress_lock();
	peers_purge(queue);
	engine_announce();
	engine_unlock();
	rc = empty(queue, timeout);
	return rc == GASPI_TIMEOUT ? rc : GASPI_SUCCESS;
}
PROFILED(queue_purge);

gaspi_return_t pgaspi_queue_size(gaspi_queue_id_t queue, gaspi_number_t *count)
{
	gaspi_return_t rc = check_queue(queue);

	if (!rc)
		rc = check_output(count);
	if (!rc)
		*count = queues_by_id[queue].size;
	return rc;
}
PROFILED(queue_size);

gaspi_return_t pgaspi_queue_create(gaspi_queue_id_t *queue,
				   gaspi_timeout_t timeout)
{
	gaspi_return_t rc = check_output(queue);

	if (rc)
		return rc;
	for (int id = 0; id < QUEUE_MAX; id++) {
		if (!atomic_exchange(&queues_by_id[id].exists, true)) {
			*queue = id;
			return GASPI_SUCCESS;
		}
	}
	return GASPI_ERR_INV_QUEUE;
}
PROFILED(queue_create);

/* It waits, so that the next queue of this id inherits nothing. */
gaspi_return_t pgaspi_queue_delete(gaspi_queue_id_t queue)
{
	gaspi_return_t rc = check_queue(queue);

	if (rc)
		return rc;
	empty(queue, GASPI_BLOCK);
	queues_by_id[queue].exists = false;
	return GASPI_SUCCESS;
}
PROFILED(queue_delete);

gaspi_return_t pgaspi_queue_num(gaspi_number_t *count)
{
	if (!count)
		return GASPI_ERR_NULLPTR;
	*count = engine.running ? 0 : engine.config.queue_num;
	for (int id = 0; engine.running && id < QUEUE_MAX; id++)
		*count += queues_by_id[id].exists;
	return GASPI_SUCCESS;
}
PROFILED(queue_num);

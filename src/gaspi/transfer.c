/*
 * Writes, reads and notifications. A request is checked whole. Then the caller
 * carries it out, without the lock, if its segments are mapped and nothing else
 * is on its way to that rank. Otherwise it becomes ops.
 */
#include <string.h>

#include "gaspi/health.h"
#include "gaspi/peer.h"
#include "gaspi/profiling.h"
#include "gaspi/progress.h"
#include "gaspi/queue.h"
#include "gaspi/statistics.h"

struct list {
	gaspi_number_t count;
	const gaspi_segment_id_t *local_segments;
	const gaspi_offset_t *local_offsets;
	const gaspi_segment_id_t *remote_segments;
	const gaspi_offset_t *remote_offsets;
	const gaspi_size_t *sizes;
};

/* The target's after a write, and ours after a read. */
struct notice {
	gaspi_segment_id_t segment;
	gaspi_notification_id_t id;
	gaspi_notification_t value;
};

struct request {
	enum record_type type;
	struct list list;
	const struct notice *notice; /* may be NULL */
	gaspi_rank_t rank;
	gaspi_queue_id_t queue;

	/* Found by the checks. */
	struct view **views;
	struct view *notified;
	bool is_direct;
};

static bool is_at_hand(const struct view *view)
{
	const struct board *board = view->board;

	return board && board->open;
}

static gaspi_return_t check_entry(struct request *request, gaspi_number_t i)
{
	const struct list *list = &request->list;
	struct segment *local = segment_find(list->local_segments[i]);
	struct view *view =
		view_to_use(list->remote_segments[i], request->rank);
	gaspi_return_t rc;

	if (!local || !view)
		return GASPI_ERR_INV_SEG;
	rc = check_range(&local->description, list->local_offsets[i],
			 list->sizes[i], GASPI_ERR_INV_LOC_OFF);
	if (!rc)
		rc = check_range(&view->description, list->remote_offsets[i],
				 list->sizes[i], GASPI_ERR_INV_REM_OFF);
	if (!rc && list->sizes[i] > engine.config.transfer_size_max)
		rc = GASPI_ERR_INV_COMMSIZE;
	request->views[i] = view;
	request->is_direct &= is_at_hand(view) && !local->device;
	return rc;
}

static gaspi_return_t check_notice(struct request *request)
{
	const struct notice *notice = request->notice;
	struct view *view = view_to_use(
		notice->segment,
		request->type == RECORD_READ ? engine.rank : request->rank);

	if (!view)
		return GASPI_ERR_INV_SEG;
	if (notice->id >= view->description.notifications)
		return GASPI_ERR_INV_NOTIF_ID;
	request->notified = view;
	request->is_direct &= is_at_hand(view);
	return notice->value ? GASPI_SUCCESS : GASPI_ERR_INV_NOTIF_VAL;
}

static gaspi_return_t check(struct request *request)
{
	gaspi_return_t rc = check_rank(request->rank);
	struct queue *queue = queue_find(request->queue);
	struct peer *peer;

	if (rc)
		return rc;
	if (!queue)
		return GASPI_ERR_INV_QUEUE;
	peer = peers_by_rank[request->rank];
	if (peer && peer->lost && health_is_reported_loss(request->rank))
		return GASPI_ERROR;
	request->is_direct =
		peer && !peer->unfinished && !peer->lost && !queue->failed;
	for (gaspi_number_t i = 0; !rc && i < request->list.count; i++)
		rc = check_entry(request, i);
	return rc || !request->notice ? rc : check_notice(request);
}

static gaspi_return_t take_places(const struct request *request)
{
	struct queue *queue = &queues_by_id[request->queue];
	unsigned int wanted = request->list.count ? request->list.count : 1;
	unsigned int size = queue->size;

	do {
		if (size + wanted > engine.config.queue_size_max)
			return size ? GASPI_QUEUE_FULL : GASPI_ERR_INV_NUM;
	} while (!atomic_compare_exchange_weak(&queue->size, &size,
					       size + wanted));
	return GASPI_SUCCESS;
}

/* Returns false if a source was deleted meanwhile, or its rank has died. */
static bool carry_out(const struct request *request)
{
	const struct list *list = &request->list;
	struct view *notified = request->notified;

	for (gaspi_number_t i = 0; i < list->count; i++) {
		char *local = segments_by_id[list->local_segments[i]].memory +
			      list->local_offsets[i];
		char *remote =
			request->views[i]->memory + list->remote_offsets[i];

		if (request->type != RECORD_READ) {
			memmove(remote, local, list->sizes[i]);
			continue;
		}
		memmove(local, remote, list->sizes[i]);
		atomic_thread_fence(memory_order_acquire);
		if (!request->views[i]->board->open)
			return false;
	}
	if (!notified)
		return true;
	/* An exchange would fetch its cache line only after the data's. */
	atomic_store_explicit(
		&notified->board->notifications[request->notice->id],
		request->notice->value, memory_order_release);
	atomic_thread_fence(memory_order_seq_cst);
	bell_ring(&notified->doorstep->bell);
	return true;
}

static void leave_queue(struct op *op)
{
	struct queue *queue = &queues_by_id[op->record.queue];

	if (op->failed)
		queue->failed = true;
	queue->unfinished--;
}

static void notify_self(struct op *op)
{
	if (!op->failed && !is_spoiled(&op->peer->outgoing, &op->record))
		op->local->board->notifications[op->record.offset] =
			op->record.value;
	leave_queue(op);
}

static void enter_queue(const struct request *request, struct op *op)
{
	op->record.queue = request->queue;
	op->record.epoch = queue_enter(request->queue);
	op->on_end = op->record.type == RECORD_NOTIFY_SELF ? notify_self
							   : leave_queue;
	if (op->view)
		view_map(op->view);
	peer_post_ordered(op);
}

static void post_entry(const struct request *request, struct peer *peer,
		       gaspi_number_t i)
{
	const struct list *list = &request->list;
	struct op *op = op_create(peer, request->type, request->views[i],
				  &segments_by_id[list->local_segments[i]]);

	op->local_offset = list->local_offsets[i];
	op->record.offset = list->remote_offsets[i];
	op->record.size = op->whole_size = list->sizes[i];
	enter_queue(request, op);
}

static void post_notice(const struct request *request, struct peer *peer)
{
	const struct notice *notice = request->notice;
	struct op *op;

	if (request->type == RECORD_READ)
		op = op_create(peer, RECORD_NOTIFY_SELF, NULL,
			       &segments_by_id[notice->segment]);
	else
		op = op_create(peer, RECORD_NOTIFY, request->notified, NULL);
	op->record.offset = notice->id;
	op->record.value = notice->value;
	enter_queue(request, op);
}

__attribute__((noinline)) static void post(const struct request *request)
{
	/* Nobody can wait for a plain write but the caller, who then sends it.
	 */
	bool is_awaited = request->notice || request->type == RECORD_READ;
	struct peer *peer;

	progress_lock();
	peer = peer_get(request->rank);
	for (gaspi_number_t i = 0; i < request->list.count; i++)
		if (request->list.sizes[i])
			post_entry(request, peer, i);
	if (request->notice)
		post_notice(request, peer);
	peer_push(peer, is_awaited ? SEND_UNLESS_BURST : SEND_LATER);
	engine_unlock();
}

static void count_request(const struct request *request)
{
	bool reads = request->type == RECORD_READ;

	count_up(reads ? COUNT_READS : COUNT_WRITES, request->list.count);
	count_up(COUNT_NOTIFICATIONS, request->notice != NULL);
	for (gaspi_number_t i = 0; i < request->list.count; i++)
		count_up(reads ? COUNT_BYTES_READ : COUNT_BYTES_WRITTEN,
			 request->list.sizes[i]);
}

/* Handing its structures on in memory would double a neighbour's latency. */
__attribute__((always_inline, flatten)) static inline gaspi_return_t
submit(enum record_type type, struct list list, const struct notice *notice,
       gaspi_rank_t rank, gaspi_queue_id_t queue)
{
	struct view *views[LIST_MAX];
	struct request request = { type,  list,	 notice, rank,
				   queue, views, NULL,	 false };
	gaspi_return_t rc = check(&request);

	if (!rc)
		rc = take_places(&request);
	if (rc)
		return rc;
	if (!request.is_direct || !carry_out(&request))
		post(&request);
	if (statistics_level)
		count_request(&request);
	return GASPI_SUCCESS;
}

static gaspi_return_t submit_list(enum record_type type, struct list list,
				  const struct notice *notice,
				  gaspi_rank_t rank, gaspi_queue_id_t queue)
{
	if (!list.count || list.count > engine.config.rw_list_elem_max)
		return GASPI_ERR_INV_NUM;
	if (!list.local_segments || !list.local_offsets ||
	    !list.remote_segments || !list.remote_offsets || !list.sizes)
		return GASPI_ERR_NULLPTR;
	return submit(type, list, notice, rank, queue);
}

/* The calls' own arguments, which all name alike. */
#define ONE_ENTRY                                                              \
	(struct list)                                                          \
	{                                                                      \
		1, &local_segment, &local_offset, &remote_segment,             \
			&remote_offset, &size                                  \
	}
#define ALL_ENTRIES                                                            \
	(struct list)                                                          \
	{                                                                      \
		count, local_segments, local_offsets, remote_segments,         \
			remote_offsets, sizes                                  \
	}

gaspi_return_t pgaspi_write(gaspi_segment_id_t local_segment,
			    gaspi_offset_t local_offset, gaspi_rank_t rank,
			    gaspi_segment_id_t remote_segment,
			    gaspi_offset_t remote_offset, gaspi_size_t size,
			    gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return submit(RECORD_WRITE, ONE_ENTRY, NULL, rank, queue);
}
PROFILED(write);

gaspi_return_t pgaspi_read(gaspi_segment_id_t local_segment,
			   gaspi_offset_t local_offset, gaspi_rank_t rank,
			   gaspi_segment_id_t remote_segment,
			   gaspi_offset_t remote_offset, gaspi_size_t size,
			   gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return submit(RECORD_READ, ONE_ENTRY, NULL, rank, queue);
}
PROFILED(read);

gaspi_return_t pgaspi_notify(gaspi_segment_id_t remote_segment,
			     gaspi_rank_t rank, gaspi_notification_id_t id,
			     gaspi_notification_t value, gaspi_queue_id_t queue,
			     gaspi_timeout_t timeout)
{
	struct notice notice = { remote_segment, id, value };

	return submit(RECORD_WRITE, (struct list){ 0 }, &notice, rank, queue);
}
PROFILED(notify);

gaspi_return_t
pgaspi_write_notify(gaspi_segment_id_t local_segment,
		    gaspi_offset_t local_offset, gaspi_rank_t rank,
		    gaspi_segment_id_t remote_segment,
		    gaspi_offset_t remote_offset, gaspi_size_t size,
		    gaspi_notification_id_t id, gaspi_notification_t value,
		    gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	struct notice notice = { remote_segment, id, value };

	return submit(RECORD_WRITE, ONE_ENTRY, &notice, rank, queue);
}
PROFILED(write_notify);

gaspi_return_t pgaspi_read_notify(gaspi_segment_id_t local_segment,
				  gaspi_offset_t local_offset,
				  gaspi_rank_t rank,
				  gaspi_segment_id_t remote_segment,
				  gaspi_offset_t remote_offset,
				  gaspi_size_t size, gaspi_notification_id_t id,
				  gaspi_queue_id_t queue,
				  gaspi_timeout_t timeout)
{
	struct notice notice = { local_segment, id, 1 };

	return submit(RECORD_READ, ONE_ENTRY, &notice, rank, queue);
}
PROFILED(read_notify);

gaspi_return_t
pgaspi_write_list(gaspi_number_t count, gaspi_segment_id_t *local_segments,
		  gaspi_offset_t *local_offsets, gaspi_rank_t rank,
		  gaspi_segment_id_t *remote_segments,
		  gaspi_offset_t *remote_offsets, gaspi_size_t *sizes,
		  gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return submit_list(RECORD_WRITE, ALL_ENTRIES, NULL, rank, queue);
}
PROFILED(write_list);

gaspi_return_t
pgaspi_read_list(gaspi_number_t count, gaspi_segment_id_t *local_segments,
		 gaspi_offset_t *local_offsets, gaspi_rank_t rank,
		 gaspi_segment_id_t *remote_segments,
		 gaspi_offset_t *remote_offsets, gaspi_size_t *sizes,
		 gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return submit_list(RECORD_READ, ALL_ENTRIES, NULL, rank, queue);
}
PROFILED(read_list);

gaspi_return_t pgaspi_write_list_notify(
	gaspi_number_t count, gaspi_segment_id_t *local_segments,
	gaspi_offset_t *local_offsets, gaspi_rank_t rank,
	gaspi_segment_id_t *remote_segments, gaspi_offset_t *remote_offsets,
	gaspi_size_t *sizes, gaspi_segment_id_t notified_segment,
	gaspi_notification_id_t id, gaspi_notification_t value,
	gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	struct notice notice = { notified_segment, id, value };

	return submit_list(RECORD_WRITE, ALL_ENTRIES, &notice, rank, queue);
}
PROFILED(write_list_notify);

gaspi_return_t pgaspi_read_list_notify(
	gaspi_number_t count, gaspi_segment_id_t *local_segments,
	gaspi_offset_t *local_offsets, gaspi_rank_t rank,
	gaspi_segment_id_t *remote_segments, gaspi_offset_t *remote_offsets,
	gaspi_size_t *sizes, gaspi_segment_id_t notified_segment,
	gaspi_notification_id_t id, gaspi_queue_id_t queue,
	gaspi_timeout_t timeout)
{
	struct notice notice = { notified_segment, id, 1 };

	return submit_list(RECORD_READ, ALL_ENTRIES, &notice, rank, queue);
}
PROFILED(read_list_notify);

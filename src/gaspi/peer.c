#include "gaspi/peer.h"

#include <stdlib.h>

#include "gaspi/letter.h"

/* So many small messages in a row each get a packet. More would be slow. */
#define BURST 4
#define PROMPT_RECEIPTS 32

struct peer *_Atomic *peers_by_rank;

static struct peer *_Atomic first_busy;
static unsigned int turn;

void peers_open(void)
{
	peers_by_rank = must_calloc(engine.size, sizeof(*peers_by_rank));
	peer_get(engine.rank);
}

struct peer *peer_get(unsigned int rank)
{
	struct peer *peer = peers_by_rank[rank];

	if (peer)
		return peer;
	peer = must_calloc(1, sizeof(*peer));
	peer->rank = rank;
	peer->carrier = engine_node_index(rank) >= 0 ? engine.near : engine.far;
	peers_by_rank[rank] = peer;
	return peer;
}

void spoil(struct spoilage *spoilage, const struct record *record)
{
	spoilage->spoiled[record->queue] = true;
	spoilage->epoch[record->queue] = record->epoch;
}

bool is_spoiled(struct spoilage *spoilage, const struct record *record)
{
	if (spoilage->epoch[record->queue] != record->epoch)
		spoilage->spoiled[record->queue] = false;
	return spoilage->spoiled[record->queue];
}

void peer_mark_busy(struct peer *peer)
{
	if (peer->busy)
		return;
	peer->busy = true;
	peer->next_busy = first_busy;
	first_busy = peer;
}

bool peers_are_busy(void)
{
	return first_busy;
}

static void post(struct op_list *lane, struct op *op)
{
	op_append(lane, op);
	op->peer->unsent += sizeof(op->record) + op->record.size;
	peer_mark_busy(op->peer);
}

void peer_post_ordered(struct op *op)
{
	op->peer->unfinished++;
	post(&op->peer->ordered, op);
}

void peer_post(struct op *op)
{
	post(&op->peer->express, op);
}

void peer_fail_op(struct op *op)
{
	op->failed = true;
	if (op->record.type == RECORD_WRITE || op->record.type == RECORD_READ)
		spoil(&op->peer->outgoing, &op->record);
}

static bool is_over(const struct op *op)
{
	return !op->transfers && !op->unanswered &&
	       (!op->needs_receipt ||
		(int32_t)(op->peer->receipted - op->receipt) >= 0);
}

void peer_retire(struct peer *peer)
{
	while (peer->flying.first && is_over(peer->flying.first)) {
		op_end(op_take(&peer->flying));
		peer->unfinished--;
	}
}

void peer_end_transfer(struct op *op, bool failed)
{
	struct peer *peer = op->peer;

	op->transfers--;
	op->view->transfers--;
	peer->loose_writes -= is_loose_write(op);
	if (failed)
		peer_fail_op(op);
	if (op->record.type != RECORD_WRITE && op->record.type != RECORD_READ)
		op_end(op);
	peer_retire(peer);
}

static void fail_all(struct peer *peer)
{
	struct op *op;

	while ((op = peer->first_question)) {
		peer->first_question = op->next_question;
		op->unanswered = false;
		peer_fail_op(op);
		if (op->record.type != RECORD_READ)
			op_end(op);
	}
	while ((op = op_take(&peer->express))) {
		op->failed = true;
		op_end(op);
	}
	for (op = peer->flying.first; op; op = op->next) {
		if (!is_over(op))
			peer_fail_op(op);
		op->needs_receipt = false;
	}
	while ((op = op_take(&peer->ordered))) {
		peer_fail_op(op);
		op->needs_receipt = false;
		op_append(&peer->flying, op);
	}
	peer_retire(peer);
	peer->owes_receipt = false;
}

void peer_lose(struct peer *peer)
{
	if (!atomic_exchange(&peer->lost, true) && peer->link)
		peer->carrier->close(peer);
	peer->linked = false;
	fail_all(peer);
}

static bool flush(struct peer *peer, bool lone_receipt)
{
	peer->unsent = 0;
	if (!peer->linked && !peer->lost)
		peer->carrier->open(peer);
	if (peer->lost) {
		fail_all(peer);
		engine_announce();
	}
	return peer->linked && outbox_flush(peer, lone_receipt);
}

void peer_push(struct peer *peer, enum urgency urgency)
{
	if (peer->burst_turn != turn)
		peer->burst = 0;
	peer->burst_turn = turn;
	if (urgency == SEND_NOW || peer->unsent >= PACKET_SIZE / 2 ||
	    (urgency == SEND_UNLESS_BURST && peer->burst++ < BURST))
		flush(peer, false);
}

static bool has_work(const struct peer *peer)
{
	return peer->ordered.first || peer->express.first || peer->owes_receipt;
}

static bool sends_lone_receipt(struct peer *peer, enum receipts receipts)
{
	if (!peer->owes_receipt || receipts == RECEIPTS_SEND)
		return true;
	if (receipts == RECEIPTS_OVERDUE)
		peer->prompt_receipts = PROMPT_RECEIPTS;
	if (!peer->prompt_receipts)
		return false;
	peer->prompt_receipts--;
	return true;
}

bool peers_flush(enum receipts receipts)
{
	struct peer *next, *peer = first_busy;
	bool more = false;

	turn++;
	if (peer)
		first_busy = NULL;
	for (; peer; peer = next) {
		next = peer->next_busy;
		if (has_work(peer))
			more |= flush(peer, sends_lone_receipt(peer, receipts));
		peer->busy = false;
		if (has_work(peer))
			peer_mark_busy(peer);
	}
	return more;
}

bool peer_is_idle(const struct peer *peer)
{
	return !has_work(peer) && !peer->unfinished;
}

bool peers_are_idle(void)
{
	for (unsigned int rank = 0; rank < engine.size; rank++) {
		struct peer *peer = peers_by_rank[rank];

		if (peer && !peer_is_idle(peer))
			return false;
	}
	return true;
}

static void purge(struct peer *peer, gaspi_queue_id_t queue)
{
	struct op_list all = peer->ordered;
	struct op *op;

	peer->ordered.first = NULL;
	while ((op = op_take(&all))) {
		if (op->begun || op->record.queue != queue) {
			op_append(&peer->ordered, op);
			continue;
		}
		op->failed = true;
		op_end(op);
		peer->unfinished--;
	}
}

void peers_purge(gaspi_queue_id_t queue)
{
	for (struct peer *peer = first_busy; peer; peer = peer->next_busy)
		purge(peer, queue);
}

void peers_close(void)
{
	for (unsigned int rank = 0; peers_by_rank && rank < engine.size;
	     rank++) {
		struct peer *peer = peers_by_rank[rank];

		if (!peer)
			continue;
		peer_lose(peer);
		free(peer->arriving);
		free(peer);
	}
	free(peers_by_rank);
	peers_by_rank = NULL;
	first_busy = NULL;
}

/* Carries out a peer's records. Nothing in them is taken on trust. */
#include <string.h>

#include "gaspi/letter.h"
#include "gaspi/peer.h"
#include "gaspi/queue.h"

static struct segment *segment_named(const struct record *record)
{
	struct segment *segment = segment_find(record->segment);

	return segment && segment->description.generation == record->generation
		       ? segment
		       : NULL;
}

/* NULL unless the segment has `size` bytes at the record's offset. */
static struct segment *segment_with(const struct record *record, uint64_t size)
{
	struct segment *segment = segment_named(record);

	return segment && is_within(&segment->description, record->offset, size)
		       ? segment
		       : NULL;
}

static bool apply_write(const struct record *record, const char *payload)
{
	struct segment *segment = segment_with(record, record->length);

	return segment && segment_copy_in(segment, record->offset, payload,
					  record->length);
}

static bool apply_notification(const struct record *record)
{
	struct segment *segment = segment_named(record);

	if (!segment || record->offset >= segment->description.notifications)
		return false;
	if (engine.device_paths)
		engine.device_paths->flush();
	atomic_store_explicit(&segment->board->notifications[record->offset],
			      record->value, memory_order_release);
	return true;
}

static bool take_counted(struct peer *peer, const struct record *record,
			 const char *payload)
{
	bool applied;

	if (record->queue >= QUEUE_MAX)
		return false;
	if (is_spoiled(&peer->incoming, record) &&
	    record->type == RECORD_NOTIFY)
		applied = false;
	else
		applied = record->type == RECORD_WRITE
				  ? apply_write(record, payload)
				  : apply_notification(record);
	if (!applied) {
		spoil(&peer->incoming, record);
		peer->receipt.refused |= 1U << record->queue;
	}
	peer->receipt.applied++;
	peer->owes_receipt = true;
	peer_mark_busy(peer);
	return true;
}

static void answer(struct peer *peer, bool granted, uint64_t first,
		   uint64_t second)
{
	struct op *op = op_create(peer, RECORD_ANSWER, NULL, NULL);

	op->record.value = !granted;
	op->record.offset = first;
	op->record.size = second;
	peer_post(op);
}

static void answer_read(struct peer *peer, const struct record *record)
{
	struct segment *segment = segment_with(record, record->size);
	struct op *op;

	if (!segment) {
		answer(peer, false, 0, 0);
		return;
	}
	op = op_create(peer, RECORD_DATA, NULL, segment);
	op->local_offset = record->offset;
	op->record.size = record->size;
	peer_post(op);
}

static bool answer_atomic(struct peer *peer, const struct record *record,
			  const char *payload)
{
	uint64_t operands[2], old = 0;
	struct segment *segment = segment_with(record, sizeof(old));
	bool granted;

	if (record->length != sizeof(operands))
		return false;
	memcpy(operands, payload, sizeof(operands));
	granted = segment && segment_atomic(segment, record->type,
					    record->offset, operands, &old);
	answer(peer, granted, old, 0);
	return true;
}

static bool answer_register(struct peer *peer, const struct record *record,
			    const char *payload)
{
	struct description description;

	if (record->length != sizeof(description))
		return false;
	memcpy(&description, payload, sizeof(description));
	if (description.rank != peer->rank || description.rank == engine.rank ||
	    description.id >= SEGMENT_IDS)
		return false;
	view_learn(&description);
	answer(peer, true, 0, 0);
	return true;
}

static void answer_key(struct peer *peer, const struct record *record)
{
	struct segment *segment = segment_named(record);
	struct remote_key key;

	if (!segment || !segment->region || !peer->carrier->key_of) {
		answer(peer, false, 0, 0);
		return;
	}
	segment_note_key(segment, peer->rank);
	key = peer->carrier->key_of(segment);
	answer(peer, true, key.address, key.key);
}

/* The answer holds the view, and so waits for the transfers that use it. */
static void answer_revocation(struct peer *peer, const struct record *record)
{
	struct view *view = view_latest(record->segment, peer->rank);

	if (view && view->description.generation != record->generation)
		view = NULL;
	if (view)
		view->gone = true;
	peer_post(op_create(peer, RECORD_ANSWER, view, NULL));
}

static void close_question(struct op *op)
{
	op->peer->first_question = op->next_question;
	op->unanswered = false;
	if (op->record.type != RECORD_READ)
		op_end(op);
}

static bool take_data(struct op *op, const struct record *record,
		      const char *payload)
{
	if (!op || op->record.type != RECORD_READ ||
	    record->length > op->record.size)
		return false;
	if (!segment_copy_in(op->local, op->local_offset, payload,
			     record->length))
		peer_fail_op(op);
	op->local_offset += record->length;
	op->record.size -= record->length;
	if (!op->record.size)
		close_question(op);
	return true;
}

static bool take_answer(struct op *op, const struct record *record)
{
	if (!op)
		return false;
	if (record->value || op->record.type == RECORD_READ)
		peer_fail_op(op);
	op->answer[0] = record->offset;
	op->answer[1] = record->size;
	close_question(op);
	return true;
}

static bool take_record(struct peer *peer, const struct record *record,
			const char *payload)
{
	switch (record->type) {
	case RECORD_WRITE:
	case RECORD_NOTIFY:
		return take_counted(peer, record, payload);
	case RECORD_READ:
		answer_read(peer, record);
		return true;
	case RECORD_FETCH_ADD:
	case RECORD_COMPARE_SWAP:
		return answer_atomic(peer, record, payload);
	case RECORD_PING:
		answer(peer, true, 0, 0);
		return true;
	case RECORD_REGISTER:
		return answer_register(peer, record, payload);
	case RECORD_ASK_KEY:
		answer_key(peer, record);
		return true;
	case RECORD_REVOKE:
		answer_revocation(peer, record);
		return true;
	case RECORD_DATA:
		return take_data(peer->first_question, record, payload);
	case RECORD_ANSWER:
		return take_answer(peer->first_question, record);
	case RECORD_LETTER:
		return letter_take_part(peer, record, payload);
	default:
		return false;
	}
}

static bool take_receipt(struct peer *peer, const struct receipt *receipt)
{
	if (receipt->applied - peer->receipted > peer->sent - peer->receipted)
		return false;
	peer->receipted = receipt->applied;
	for (int id = 0; receipt->refused && id < QUEUE_MAX; id++)
		if (receipt->refused >> id & 1)
			queues_by_id[id].failed = true;
	return true;
}

bool inbox_take(struct peer *peer, const void *packet, size_t size)
{
	const char *next = packet, *end;
	struct receipt receipt;
	struct record record;

	if (size < sizeof(receipt))
		return false;
	end = next + size;
	memcpy(&receipt, next, sizeof(receipt));
	if (!take_receipt(peer, &receipt))
		return false;
	for (next += sizeof(receipt); next < end; next += record.length) {
		if ((size_t)(end - next) < sizeof(record))
			return false;
		memcpy(&record, next, sizeof(record));
		next += sizeof(record);
		if (record.length > (size_t)(end - next) ||
		    !take_record(peer, &record, next))
			return false;
	}
	peer_retire(peer);
	return true;
}

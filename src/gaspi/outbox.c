/* Turns a peer's ops into packets and RMA transfers. */
#include <string.h>

#include "gaspi/letter.h"
#include "gaspi/peer.h"

/* Up to here a copy into a packet is cheaper than a transfer of its own. */
#define INLINE_MAX 8192
/* A record is not begun in less room than this. */
#define ROOM_MIN (sizeof(struct record) + sizeof(struct description))
#define PACKETS_AT_ONCE 16

struct packer {
	struct peer *peer;
	char *packet; /* NULL until something goes in */
	size_t size;
	int sent;
};

enum step {
	STEP_BLOCKED,
	STEP_MORE, /* a part has gone */
	STEP_SENT,
};

static void send_packet(struct packer *packer)
{
	struct peer *peer = packer->peer;

	if (!packer->packet)
		return;
	memcpy(packer->packet, &peer->receipt, sizeof(peer->receipt));
	peer->receipt.refused = 0;
	peer->owes_receipt = false;
	packer->packet = NULL;
	packer->sent++;
	peer->carrier->send(peer, packer->size);
}

static bool make_room(struct packer *packer)
{
	if (packer->packet && PACKET_SIZE - packer->size >= ROOM_MIN)
		return true;
	send_packet(packer);
	if (packer->sent >= PACKETS_AT_ONCE)
		return false;
	packer->packet = packer->peer->carrier->claim(packer->peer);
	packer->size = sizeof(struct receipt);
	return packer->packet;
}

static char *payload_of(const struct packer *packer)
{
	return packer->packet + packer->size + sizeof(struct record);
}

static size_t what_fits(const struct packer *packer, uint64_t size)
{
	size_t room = PACKET_SIZE - packer->size - sizeof(struct record);

	return size < room ? size : room;
}

/* The payload is in place already. */
static void put_record(struct packer *packer, struct op *op, size_t length)
{
	op->begun = true;
	op->record.length = length;
	memcpy(packer->packet + packer->size, &op->record, sizeof(op->record));
	packer->size += sizeof(op->record) + length;
}

static void expect_receipt(struct op *op)
{
	op->needs_receipt = true;
	op->receipt = ++op->peer->sent;
}

static enum step put_question(struct packer *packer, struct op *op,
			      size_t length)
{
	struct peer *peer = op->peer;

	if (!make_room(packer))
		return STEP_BLOCKED;
	memcpy(payload_of(packer), &op->description, length);
	put_record(packer, op, length);
	op->unanswered = true;
	*(peer->first_question ? &peer->last_question->next_question
			       : &peer->first_question) = op;
	peer->last_question = op;
	return STEP_SENT;
}

static enum step give_up(struct op *op)
{
	peer_fail_op(op);
	return STEP_SENT;
}

/* The transfers for which an answer waits may need letters to go on. */
static enum step let_letter_pass(struct op_list *lane)
{
	struct op *before = lane->first, *op;

	while ((op = before->next) && op->record.type != RECORD_LETTER)
		before = op;
	if (!op)
		return STEP_BLOCKED;
	before->next = op->next;
	if (lane->last == op)
		lane->last = before;
	op->next = lane->first;
	lane->first = op;
	return STEP_MORE;
}

static enum step put_answer(struct packer *packer, struct op *op)
{
	if (op->view && op->view->transfers)
		return let_letter_pass(&op->peer->express);
	if (!make_room(packer))
		return STEP_BLOCKED;
	if (op->view && engine.device_paths)
		engine.device_paths->forget(op->view);
	put_record(packer, op, 0);
	return STEP_SENT;
}

static bool has_unreceipted_writes(const struct peer *peer)
{
	return (int32_t)(peer->last_write - peer->receipted) > 0 &&
	       (int32_t)(peer->sent - peer->last_write) >= 0;
}

static void note_write(struct op *op, size_t length)
{
	struct peer *peer = op->peer;
	bool is_first = !has_unreceipted_writes(peer);

	if (is_first || op->record.offset < peer->written_from)
		peer->written_from = op->record.offset;
	if (is_first || op->record.offset + length > peer->written_to)
		peer->written_to = op->record.offset + length;
	expect_receipt(op);
	peer->last_write = op->receipt;
}

/* The next part of a WRITE, or of the DATA that a READ asked for. */
static enum step put_data(struct packer *packer, struct op *op)
{
	size_t length;

	if (!make_room(packer))
		return STEP_BLOCKED;
	length = what_fits(packer, op->record.size);
	if (!segment_copy_out(op->local, op->local_offset, payload_of(packer),
			      length)) {
		if (op->record.type == RECORD_WRITE)
			return give_up(op);
		op->record =
			(struct record){ .type = RECORD_ANSWER, .value = 1 };
		return STEP_MORE;
	}
	put_record(packer, op, length);
	if (op->record.type == RECORD_WRITE)
		note_write(op, length);
	op->local_offset += length;
	op->record.offset += length;
	op->record.size -= length;
	return op->record.size ? STEP_MORE : STEP_SENT;
}

static enum step put_letter(struct packer *packer, struct op *op)
{
	size_t length;

	if (!make_room(packer))
		return STEP_BLOCKED;
	length = what_fits(packer, op->letter->size - op->local_offset);
	memcpy(payload_of(packer), op->letter->data + op->local_offset, length);
	put_record(packer, op, length);
	op->local_offset += length;
	return op->local_offset < op->letter->size ? STEP_MORE : STEP_SENT;
}

static void take_key(struct op *op)
{
	op->view->key_state = op->failed ? KEY_UNKNOWN : KEY_HELD;
	op->view->key = (struct remote_key){ op->answer[0], op->answer[1] };
	if (op->failed && !op->peer->lost)
		op->view->gone = true;
}

/* So the owner knows who has a key, and can take it back before a deletion. */
static bool has_key(struct op *op)
{
	struct op *question;

	if (op->view->key_state == KEY_UNKNOWN) {
		op->view->key_state = KEY_ASKED;
		question = op_create(op->peer, RECORD_ASK_KEY, op->view, NULL);
		question->on_end = take_key;
		peer_post(question);
	}
	return op->view->key_state == KEY_HELD;
}

static bool takes_rma(const struct description *description)
{
	return description->kind != MEMORY_DEVICE || description->is_exposed;
}

static bool touches_device(const struct op *op)
{
	return op->local->device || op->view->description.kind == MEMORY_DEVICE;
}

static bool suits_rma(const struct op *op)
{
	return op->peer->carrier->transfer && op->whole_size > INLINE_MAX &&
	       takes_rma(&op->local->description) &&
	       takes_rma(&op->view->description);
}

bool is_loose_write(const struct op *op)
{
	return op->record.type == RECORD_WRITE &&
	       (op->whole_size > op->peer->carrier->ordered_size ||
		touches_device(op));
}

/* The target's CPU applies a record later than its NIC applies RMA. */
static bool could_overtake_write(const struct op *op)
{
	const struct peer *peer = op->peer;

	return has_unreceipted_writes(peer) &&
	       op->record.offset < peer->written_to &&
	       op->record.offset + op->record.size > peer->written_from;
}

static void count_transfer(struct op *op)
{
	op->begun = true;
	op->transfers++;
	op->view->transfers++;
	op->peer->loose_writes += is_loose_write(op);
}

static enum step start_transfer(struct packer *packer, struct op *op)
{
	if (op->view->gone)
		return give_up(op);
	if (!has_key(op) || could_overtake_write(op))
		return STEP_BLOCKED;
	/* Earlier notifications should not wait for this data. */
	send_packet(packer);
	if (!op->peer->carrier->transfer(op))
		return STEP_BLOCKED;
	count_transfer(op);
	return op->record.size ? STEP_MORE : STEP_SENT;
}

static enum step put_in_packets(struct packer *packer, struct op *op)
{
	if (op->peer->loose_writes)
		return STEP_BLOCKED;
	return op->record.type == RECORD_WRITE ? put_data(packer, op)
					       : put_question(packer, op, 0);
}

static bool suits_device_path(const struct op *op)
{
	return engine.device_paths && !op->begun &&
	       op->whole_size > INLINE_MAX && touches_device(op);
}

static enum step start_on_device(struct packer *packer, struct op *op)
{
	enum device_answer answer;

	if (op->view->gone)
		return give_up(op);
	if (could_overtake_write(op) ||
	    (op->record.type == RECORD_READ && op->peer->loose_writes))
		return STEP_BLOCKED;
	answer = engine.device_paths->start(op);
	if (answer == DEVICE_DECLINES)
		return put_in_packets(packer, op);
	if (answer == DEVICE_WAITS)
		return STEP_BLOCKED;
	count_transfer(op);
	return STEP_SENT;
}

static enum step start_atomic(struct packer *packer, struct op *op)
{
	const struct carrier *carrier = op->peer->carrier;

	if (!carrier->atomic || op->view->description.kind == MEMORY_DEVICE ||
	    op->view->gone || !has_key(op) || !carrier->atomic(op))
		return put_question(packer, op, sizeof(op->operands));
	count_transfer(op);
	return STEP_SENT;
}

static enum step put_notification(struct packer *packer, struct op *op)
{
	if (is_spoiled(&op->peer->outgoing, &op->record))
		return give_up(op);
	if (op->peer->loose_writes || !make_room(packer))
		return STEP_BLOCKED;
	put_record(packer, op, 0);
	expect_receipt(op);
	return STEP_SENT;
}

static enum step advance(struct packer *packer, struct op *op)
{
	switch (op->record.type) {
	case RECORD_WRITE:
	case RECORD_READ:
		if (suits_rma(op))
			return start_transfer(packer, op);
		return suits_device_path(op) ? start_on_device(packer, op)
					     : put_in_packets(packer, op);
	case RECORD_NOTIFY:
		return put_notification(packer, op);
	case RECORD_NOTIFY_SELF:
		return STEP_SENT;
	case RECORD_FETCH_ADD:
	case RECORD_COMPARE_SWAP:
		return start_atomic(packer, op);
	case RECORD_REGISTER:
		return put_question(packer, op, sizeof(op->description));
	case RECORD_DATA:
		return put_data(packer, op);
	case RECORD_ANSWER:
		return put_answer(packer, op);
	case RECORD_LETTER:
		return put_letter(packer, op);
	default:
		return put_question(packer, op, 0);
	}
}

/* Takes the lane's first op off it, once all of that has gone. */
static struct op *send_first(struct packer *packer, struct op_list *lane)
{
	enum step step = lane->first ? STEP_MORE : STEP_BLOCKED;

	while (step == STEP_MORE)
		step = advance(packer, lane->first);
	return step == STEP_SENT ? op_take(lane) : NULL;
}

bool outbox_flush(struct peer *peer, bool lone_receipt)
{
	struct packer packer = { .peer = peer };
	bool moved = false;
	struct op *op;

	while ((op = send_first(&packer, &peer->ordered))) {
		op_append(&peer->flying, op);
		moved = true;
	}
	while ((op = send_first(&packer, &peer->express))) {
		if (!op->unanswered && !op->transfers)
			op_end(op);
		moved = true;
	}
	if (lone_receipt && peer->owes_receipt && !packer.packet)
		make_room(&packer);
	send_packet(&packer);
	peer_retire(peer);
	if (moved || packer.sent)
		engine_announce();
	return packer.sent >= PACKETS_AT_ONCE;
}

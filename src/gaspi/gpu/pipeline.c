#include "gaspi/gpu/pipeline.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/alloc.h"

enum role {
	ROLE_WRITE,
	ROLE_READ,  /* it only waits for the report */
	ROLE_SERVE, /* the write for a peer's read */
};

struct flow {
	enum role role;
	struct peer *peer;
	struct op *op; /* NULL if we serve */
	uint64_t ticket;
	/* What has not become a piece yet. */
	struct segment *from;
	uint64_t offset, left;
	struct spot to;
	unsigned int pieces;
	bool unreported, failed;
	struct flow *prev, *next;
};

enum state {
	/* At the source. */
	COPYING_OUT,
	OFFERED,
	/* At the destination. */
	WAITING, /* for a buffer, or for the provider */
	FETCHING,
	FETCHED,
	COPYING_IN,
	/* At either. */
	OVER,
};

struct piece {
	enum state state;
	struct peer *peer;
	struct flow *flow; /* NULL at the destination */
	struct note offer;
	struct stretch stretch;
	struct copy *copy;
	bool failed, spoilt;
	struct piece *prev, *next;
};

static struct flow *flows;
static struct piece *pieces;
static uint64_t tickets;

static unsigned int count_flows(const struct peer *peer, enum role role)
{
	unsigned int count = 0;

	for (struct flow *flow = flows; flow; flow = flow->next)
		count += flow->peer == peer && flow->role == role;
	return count;
}

static unsigned int count_pieces(const struct peer *peer, bool incoming)
{
	unsigned int count = 0;

	for (struct piece *piece = pieces; piece; piece = piece->next)
		count += piece->peer == peer && !piece->flow == incoming;
	return count;
}

bool pipeline_has_room(const struct peer *peer)
{
	return count_flows(peer, ROLE_WRITE) + count_flows(peer, ROLE_READ) <
	       PIPELINE_WINDOW;
}

static void add_flow(struct flow model)
{
	struct flow *flow = must_calloc(1, sizeof(*flow));

	*flow = model;
	DL_APPEND(flows, flow);
}

static struct piece *add_piece(struct piece model)
{
	struct piece *piece = must_calloc(1, sizeof(*piece));

	*piece = model;
	DL_APPEND(pieces, piece);
	return piece;
}

void pipeline_write(struct peer *peer, struct segment *from, uint64_t offset,
		    struct spot to, uint64_t size, struct op *op)
{
	add_flow((struct flow){ ROLE_WRITE, peer, op, .from = from,
				.offset = offset, .left = size, .to = to });
}

void pipeline_read(struct peer *peer, struct spot from, struct spot to,
		   uint64_t size, struct op *op)
{
	struct note request = { NOTE_REQUEST, .ticket = ++tickets, .size = size,
				.from = from, .to = to };

	add_flow((struct flow){ ROLE_READ, peer, op, request.ticket,
				.unreported = true });
	stage_send(peer, &request);
}

static bool take_offer(struct peer *peer, const struct note *offer)
{
	struct segment *segment;

	if (!offer->size || offer->size > PIECE_SIZE ||
	    count_pieces(peer, true) >= PIPELINE_WINDOW)
		return false;
	segment = stage_hold(offer->to, offer->size);
	add_piece((struct piece){
		.state = segment ? WAITING : OVER,
		.peer = peer,
		.offer = *offer,
		.stretch = { segment, offer->to.offset, offer->size, NULL },
		.failed = !segment,
	});
	return true;
}

static bool take_release(struct peer *peer, const struct note *release)
{
	for (struct piece *piece = pieces; piece; piece = piece->next) {
		if (piece->peer == peer && piece->state == OFFERED &&
		    piece->offer.ticket == release->ticket) {
			piece->state = OVER;
			piece->failed = release->failed;
			return true;
		}
	}
	return false;
}

static bool take_request(struct peer *peer, const struct note *request)
{
	struct segment *from;

	if (count_flows(peer, ROLE_SERVE) >= PIPELINE_WINDOW)
		return false;
	from = stage_hold(request->from, request->size);
	add_flow((struct flow){ ROLE_SERVE, peer, NULL, request->ticket, from,
				request->from.offset, request->size,
				request->to, .failed = !from });
	return true;
}

static bool take_report(struct peer *peer, const struct note *report)
{
	for (struct flow *flow = flows; flow; flow = flow->next) {
		if (flow->peer == peer && flow->unreported &&
		    flow->ticket == report->ticket) {
			flow->unreported = false;
			flow->failed = report->failed;
			return true;
		}
	}
	return false;
}

bool pipeline_take_note(struct peer *peer, const struct note *note)
{
	switch (note->type) {
	case NOTE_OFFER:
		return take_offer(peer, note);
	case NOTE_RELEASE:
		return take_release(peer, note);
	case NOTE_REQUEST:
		return take_request(peer, note);
	case NOTE_REPORT:
		return take_report(peer, note);
	default:
		return false;
	}
}

void pipeline_fetched(struct piece *piece, bool failed)
{
	piece->state = failed ? OVER : FETCHED;
	piece->failed = piece->spoilt = failed;
}

static void answer(struct peer *peer, enum note_type type, uint64_t ticket,
		   bool failed)
{
	if (!stage_is_lost(peer))
		stage_send(peer,
			   &(struct note){ type, failed, .ticket = ticket });
}

static enum state fail(struct piece *piece)
{
	piece->failed = true;
	return OVER;
}

static enum state offer(struct piece *piece)
{
	if (stage_is_lost(piece->peer))
		return fail(piece);
	stage_expose(&piece->stretch, &piece->offer);
	stage_send(piece->peer, &piece->offer);
	return OFFERED;
}

static enum state fetch(struct piece *piece)
{
	enum outcome outcome = OUTCOME_DONE;

	if (stage_is_lost(piece->peer))
		return fail(piece);
	if (!piece->stretch.buffer)
		outcome = stage_take_buffer(&piece->stretch, true);
	if (outcome == OUTCOME_FAILED)
		return fail(piece);
	if (outcome == OUTCOME_DONE &&
	    stage_fetch(piece->peer, &piece->offer, &piece->stretch, piece))
		return FETCHING;
	return WAITING;
}

static enum state await_copy(struct piece *piece)
{
	enum outcome outcome =
		piece->copy ? stage_poll_copy(piece->copy) : OUTCOME_DONE;

	if (outcome == OUTCOME_PENDING)
		return piece->state;
	if (outcome == OUTCOME_FAILED)
		return fail(piece);
	return piece->flow ? offer(piece) : OVER;
}

/* A piece outlives its peer while a device or the provider is at work on it. */
static enum state next_state(struct piece *piece)
{
	switch (piece->state) {
	case COPYING_OUT:
	case COPYING_IN:
		return await_copy(piece);
	case OFFERED:
		return stage_is_lost(piece->peer) ? fail(piece) : OFFERED;
	case WAITING:
		return fetch(piece);
	case FETCHED:
		if (!piece->stretch.buffer)
			return OVER;
		piece->copy = stage_copy(&piece->stretch, true);
		return COPYING_IN;
	default:
		return piece->state;
	}
}

static void end_piece(struct piece *piece)
{
	if (piece->stretch.buffer)
		stage_return_buffer(piece->stretch.buffer, piece->spoilt);
	if (piece->flow) {
		piece->flow->failed |= piece->failed;
		piece->flow->pieces--;
	} else {
		if (piece->stretch.segment)
			stage_let_go(piece->stretch.segment);
		answer(piece->peer, NOTE_RELEASE, piece->offer.ticket,
		       piece->failed);
	}
	DL_DELETE(pieces, piece);
	free(piece);
}

static bool advance_piece(struct piece *piece)
{
	enum state before = piece->state;

	piece->state = next_state(piece);
	if (piece->state != OVER)
		return piece->state != before;
	end_piece(piece);
	return true;
}

static bool cut_piece(struct flow *flow)
{
	uint64_t size = flow->left < PIECE_SIZE ? flow->left : PIECE_SIZE;
	struct stretch stretch = { flow->from, flow->offset, size, NULL };
	enum outcome outcome = stage_take_buffer(&stretch, false);

	flow->failed |= outcome == OUTCOME_FAILED;
	if (outcome != OUTCOME_DONE)
		return false;
	add_piece((struct piece){
		.state = COPYING_OUT,
		.peer = flow->peer,
		.flow = flow,
		.offer = { NOTE_OFFER, .ticket = ++tickets, .size = size,
			   .to = flow->to },
		.stretch = stretch,
		.copy = stretch.buffer ? stage_copy(&stretch, false) : NULL,
	});
	flow->pieces++;
	flow->offset += size;
	flow->to.offset += size;
	flow->left -= size;
	return true;
}

static void end_flow(struct flow *flow)
{
	if (flow->role == ROLE_SERVE) {
		if (flow->from)
			stage_let_go(flow->from);
		answer(flow->peer, NOTE_REPORT, flow->ticket, flow->failed);
	} else {
		stage_finish(flow->op, flow->failed);
	}
	DL_DELETE(flows, flow);
	free(flow);
}

/* A read of ours is not over while its data may still arrive. */
static bool is_over(const struct flow *flow)
{
	if (flow->pieces)
		return false;
	if (flow->unreported)
		return flow->failed && !count_pieces(flow->peer, true);
	return flow->failed || !flow->left;
}

static bool advance_flow(struct flow *flow)
{
	bool moved = false;

	if (stage_is_lost(flow->peer) && (flow->left || flow->unreported))
		flow->failed = true;
	while (flow->left && !flow->failed &&
	       count_pieces(flow->peer, false) < PIPELINE_WINDOW &&
	       cut_piece(flow))
		moved = true;
	if (!is_over(flow))
		return moved;
	end_flow(flow);
	return true;
}

bool pipeline_advance(void)
{
	struct piece *piece, *next_piece;
	struct flow *flow, *next_flow;
	bool moved = false;

	DL_FOREACH_SAFE(pieces, piece, next_piece)
		moved |= advance_piece(piece);
	DL_FOREACH_SAFE(flows, flow, next_flow)
		moved |= advance_flow(flow);
	return moved;
}

bool pipeline_is_empty(void)
{
	return !flows && !pieces;
}

bool pipeline_needs_polling(void)
{
	for (struct piece *piece = pieces; piece; piece = piece->next)
		if (piece->state != OFFERED && piece->state != FETCHING)
			return true;
	return false;
}

/*
 * The GPU pipeline over simulated stages, which finish in any order and may
 * fail. One pipeline plays both ranks: each peer's notes come from the other.
 */
#include <utlist.h>

#include "common/alloc.h"
#include "gaspi/gpu/pipeline.h"
#include "harness.h"

#define OPS 20
#define OP_SIZE_MAX (20 * PIECE_SIZE)
#define SEGMENT_SIZE (OPS * OP_SIZE_MAX)
#define SEGMENTS 4 /* two sources and two destinations */
#define NOTES_MAX 256

struct segment {
	uint8_t bytes[SEGMENT_SIZE];
	bool is_device;
	int holds;
};

struct buffer {
	uint8_t bytes[PIECE_SIZE];
	bool incoming;
};

struct peer {
	struct note inbox[NOTES_MAX];
	unsigned int sent, taken;
};

struct op {
	struct segment *from, *to;
	size_t offset, size;
	bool finished, failed;
};

/* A copy, or with a piece a fetch. */
struct copy {
	void *to;
	const void *from;
	size_t size;
	struct piece *piece;
	enum outcome outcome;
	struct copy *prev, *next;
};

static struct {
	struct segment segments[SEGMENTS];
	struct peer peers[2];
	struct op ops[OPS];
	struct copy *under_way;
	int buffers[2], buffers_max;
	uint32_t failure_odds; /* 0 for none */
	bool is_lost, has_overlapped;
} world;

static bool fails(void)
{
	return world.failure_odds && one_in(world.failure_odds);
}

struct segment *stage_hold(struct spot spot, uint64_t size)
{
	if (spot.segment >= SEGMENTS || fails())
		return NULL;
	EXPECT(spot.offset + size <= SEGMENT_SIZE);
	world.segments[spot.segment].holds++;
	return &world.segments[spot.segment];
}

void stage_let_go(struct segment *segment)
{
	EXPECT(segment->holds-- > 0);
}

enum outcome stage_take_buffer(struct stretch *stretch, bool incoming)
{
	if (!stretch->segment->is_device)
		return OUTCOME_DONE;
	if (world.buffers[incoming] == world.buffers_max)
		return OUTCOME_PENDING;
	if (fails())
		return OUTCOME_FAILED;
	world.buffers[incoming]++;
	stretch->buffer = must_calloc(1, sizeof(struct buffer));
	stretch->buffer->incoming = incoming;
	return OUTCOME_DONE;
}

/* The sanitizer sees any later use. */
void stage_return_buffer(struct buffer *buffer, bool spoilt)
{
	world.buffers[buffer->incoming]--;
	free(buffer);
}

static struct copy *start(void *to, const void *from, size_t size,
			  struct piece *piece)
{
	struct copy *copy = must_calloc(1, sizeof(*copy)), *other;

	*copy = (struct copy){ to, from, size, piece,
			       .outcome = OUTCOME_PENDING };
	DL_FOREACH(world.under_way, other)
		world.has_overlapped |= !other->piece != !piece;
	DL_APPEND(world.under_way, copy);
	return copy;
}

static uint8_t *in_segment(const struct stretch *stretch)
{
	return stretch->segment->bytes + stretch->offset;
}

/* What the provider reaches: never a device. */
static uint8_t *on_host(const struct stretch *stretch)
{
	EXPECT(stretch->segment->is_device == (stretch->buffer != NULL));
	return stretch->buffer ? stretch->buffer->bytes : in_segment(stretch);
}

struct copy *stage_copy(const struct stretch *stretch, bool incoming)
{
	uint8_t *device = in_segment(stretch), *host = on_host(stretch);

	return start(incoming ? device : host, incoming ? host : device,
		     stretch->size, NULL);
}

enum outcome stage_poll_copy(struct copy *copy)
{
	enum outcome outcome = copy->outcome;

	if (outcome != OUTCOME_PENDING)
		free(copy);
	return outcome;
}

void stage_expose(const struct stretch *stretch, struct note *offer)
{
	uint8_t *bytes = on_host(stretch);

	memcpy(&offer->address, &bytes, sizeof(bytes));
}

bool stage_fetch(struct peer *peer, const struct note *offer,
		 const struct stretch *stretch, struct piece *piece)
{
	const uint8_t *bytes;

	if (one_in(4))
		return false;
	memcpy(&bytes, &offer->address, sizeof(bytes));
	start(on_host(stretch), bytes, offer->size, piece);
	return true;
}

void stage_send(struct peer *peer, const struct note *note)
{
	struct peer *other = &world.peers[peer == world.peers];

	EXPECT(other->sent - other->taken < NOTES_MAX);
	other->inbox[other->sent++ % NOTES_MAX] = *note;
}

bool stage_is_lost(const struct peer *peer)
{
	return world.is_lost;
}

void stage_finish(struct op *op, bool failed)
{
	EXPECT(!op->finished);
	EXPECT(failed || !memcmp(op->to->bytes + op->offset,
				 op->from->bytes + op->offset, op->size));
	op->finished = true;
	op->failed = failed;
}

static void finish_any_copy(void)
{
	struct copy *copy = world.under_way;

	if (!copy)
		return;
	while (copy->next && one_in(2))
		copy = copy->next;
	/* NOLINTNEXTLINE(*.NullDereference): a lone head is its prev */
	DL_DELETE(world.under_way, copy);
	copy->outcome = fails() || (copy->piece && world.is_lost)
				? OUTCOME_FAILED
				: OUTCOME_DONE;
	if (copy->outcome == OUTCOME_DONE)
		memcpy(copy->to, copy->from, copy->size);
	if (copy->piece) {
		pipeline_fetched(copy->piece, copy->outcome == OUTCOME_FAILED);
		free(copy);
	}
}

static bool has_mail(const struct peer *peer)
{
	return !world.is_lost && peer->taken != peer->sent;
}

static void deliver(struct peer *peer)
{
	if (has_mail(peer))
		EXPECT(pipeline_take_note(
			peer, &peer->inbox[peer->taken++ % NOTES_MAX]));
}

static void post(struct peer *peer, int index)
{
	struct op *op = &world.ops[index];
	struct spot from = { random_below(2), 0, index * OP_SIZE_MAX };
	struct spot to = { 2 + random_below(2), 0, from.offset };

	*op = (struct op){ &world.segments[from.segment],
			   &world.segments[to.segment], from.offset,
			   .size = 1 + random_below(OP_SIZE_MAX) };
	if (one_in(2))
		pipeline_write(peer, op->from, from.offset, to, op->size, op);
	else
		pipeline_read(peer, from, to, op->size, op);
}

static void make_world(uint32_t failure_odds)
{
	memset(&world, 0, sizeof(world));
	world.failure_odds = failure_odds;
	world.buffers_max = 2 + (int)random_below(2 * PIPELINE_WINDOW);
	for (int id = 0; id < SEGMENTS; id++) {
		world.segments[id].is_device = id % 2;
		for (size_t i = 0; id < 2 && i < SEGMENT_SIZE; i++)
			world.segments[id].bytes[i] = 1 + random_below(255);
	}
}

/* Whatever is left has to wake the engine: by an event, or by its polling. */
static void advance(void)
{
	EXPECT(pipeline_advance() || pipeline_is_empty() ||
	       pipeline_needs_polling() || world.under_way ||
	       has_mail(&world.peers[0]) || has_mail(&world.peers[1]));
}

/* Returns how many ops have failed. */
static int run(uint32_t loss_odds)
{
	int posted = 0, failed = 0;

	for (int steps = 0; posted < OPS || !pipeline_is_empty(); steps++) {
		struct peer *peer = &world.peers[random_below(2)];

		EXPECT(steps < 100000);
		world.is_lost |= loss_odds && one_in(loss_odds);
		if (posted < OPS && pipeline_has_room(peer))
			post(peer, posted++);
		if (one_in(2))
			finish_any_copy();
		if (one_in(2))
			deliver(peer);
		if (one_in(2))
			advance();
	}
	for (struct op *op = world.ops; op < world.ops + OPS; op++) {
		EXPECT(op->finished);
		failed += op->failed;
		for (size_t i = op->size; i < OP_SIZE_MAX; i++)
			EXPECT(!op->to->bytes[op->offset + i]);
	}
	for (int id = 0; id < SEGMENTS; id++)
		EXPECT(!world.segments[id].holds);
	EXPECT(!world.under_way && !world.buffers[0] && !world.buffers[1]);
	return failed;
}

SEEDED_TEST(every_byte_arrives_and_copies_overlap_fetches, 200)
{
	make_world(0);
	EXPECT(run(0) == 0);
	EXPECT(world.has_overlapped);
}

SEEDED_TEST(a_failed_stage_fails_its_transfer_and_leaks_nothing, 200)
{
	make_world(10);
	EXPECT(run(0) > 0);
}

SEEDED_TEST(a_lost_peer_ends_all_that_is_under_way, 200)
{
	make_world(0);
	run(300);
}

static bool is_taken(struct note note)
{
	return pipeline_take_note(world.peers, &note);
}

TEST(notes_that_break_the_protocol_are_refused)
{
	struct note offer = { NOTE_OFFER, .size = 1, .to.segment = SEGMENTS };
	struct note request = { NOTE_REQUEST, .from.segment = SEGMENTS };

	make_world(0);
	EXPECT(!is_taken((struct note){ .type = NOTE_REPORT + 1 }));
	EXPECT(!is_taken((struct note){ .type = NOTE_RELEASE }));
	EXPECT(!is_taken((struct note){ .type = NOTE_REPORT }));
	EXPECT(!is_taken((struct note){ NOTE_OFFER, .size = 0 }));
	EXPECT(!is_taken((struct note){ NOTE_OFFER, .size = PIECE_SIZE + 1 }));
	for (int i = 0; i < PIPELINE_WINDOW; i++)
		EXPECT(is_taken(offer) && is_taken(request));
	EXPECT(!is_taken(offer) && !is_taken(request));

	/* Those named no segment, and are answered so. */
	pipeline_advance();
	EXPECT(pipeline_is_empty());
	EXPECT(world.peers[1].sent == 2 * PIPELINE_WINDOW);
	for (int i = 0; i < 2 * PIPELINE_WINDOW; i++)
		EXPECT(world.peers[1].inbox[i].failed);
}

#include "common/courier.h"

#include "conduit.h"
#include "harness.h"

enum {
	MESSAGES = 12,
	/* Any time but the clock's very start. */
	START_MS = 1000000,
};

/* One of two servers. Each knows the other as node 0. */
struct side {
	struct side *other;
	struct courier *courier;
	struct conduit out;
	struct blob *messages[MESSAGES];
	uint32_t sent, delivered, pings;
	size_t in_flight;
};

static void on_send(void *owner, enum frame_type type, uint32_t node,
		    struct slice payload)
{
	struct side *side = owner;

	EXPECT(payload.size <= FRAME_PAYLOAD_MAX);
	if (type == FRAME_CHUNK || type == FRAME_LAST_CHUNK)
		side->in_flight += FRAME_HEADER_SIZE + payload.size;
	EXPECT(side->in_flight <= WINDOW_SIZE);
	side->pings += type == FRAME_PING;
	sendq_push(&side->out.outgoing, type, node, payload);
}

static void on_deliver(void *owner, uint32_t node, struct blob *message)
{
	struct side *sender = ((struct side *)owner)->other;

	EXPECT(sender->delivered < sender->sent);
	EXPECT(same_bytes(blob_reader(message),
			  blob_reader(sender->messages[sender->delivered++])));
}

static void take(void *owner, const struct frame *frame)
{
	struct side *side = owner;

	if (frame->type == FRAME_CHUNK || frame->type == FRAME_LAST_CHUNK)
		side->other->in_flight -=
			FRAME_HEADER_SIZE + frame->payload.size;
	EXPECT(courier_receive(side->courier, frame));
}

static void open_sides(struct side sides[2])
{
	for (int i = 0; i < 2; i++) {
		sides[i] = (struct side){ .other = &sides[!i] };
		sides[i].courier = courier_create(&(struct courier_setup){
			.owner = &sides[i],
			.send = on_send,
			.deliver = on_deliver,
		});
	}
}

static void close_sides(struct side sides[2])
{
	for (int i = 0; i < 2; i++) {
		courier_destroy(sides[i].courier);
		conduit_clear(&sides[i].out);
		while (sides[i].sent)
			blob_drop(sides[i].messages[--sides[i].sent]);
	}
}

static void send_message(struct side *side, size_t size)
{
	side->messages[side->sent] = random_blob(size);
	courier_send(side->courier, 0, side->messages[side->sent++],
		     (struct slice){ 0 });
}

static void move(struct side *from)
{
	conduit_move(&from->out, take, from->other);
}

static void drain(struct side sides[2])
{
	while (sides[0].out.outgoing.frames || sides[1].out.outgoing.frames)
		move(&sides[random_below(2)]);
}

static size_t pick_size(void)
{
	static const size_t edges[] = { 1, FRAME_PAYLOAD_MAX, WINDOW_SIZE / 2,
					WINDOW_SIZE };

	if (one_in(3))
		return edges[random_below(COUNT_OF(edges))] - 1 +
		       random_below(3);
	return random_size(3 * WINDOW_SIZE);
}

SEEDED_TEST(messages_of_any_size_arrive_in_order_under_the_window, 12)
{
	struct side sides[2];

	open_sides(sides);
	for (int i = 0; i < 2 * MESSAGES; i++) {
		send_message(&sides[i % 2], pick_size());
		while (!one_in(4))
			move(&sides[random_below(2)]);
	}
	drain(sides);
	for (int i = 0; i < 2; i++) {
		EXPECT(sides[i].delivered == MESSAGES);
		EXPECT(courier_is_idle(sides[i].courier));
	}
	close_sides(sides);
}

TEST(a_node_that_takes_nothing_holds_the_rest_back_until_forgotten)
{
	struct side sides[2];

	open_sides(sides);
	send_message(&sides[0], 3 * WINDOW_SIZE);
	EXPECT(sides[0].in_flight > WINDOW_SIZE / 2);
	EXPECT(!courier_is_idle(sides[0].courier));
	courier_forget(sides[0].courier, 0);
	EXPECT(courier_is_idle(sides[0].courier));
	close_sides(sides);
}

TEST(frames_that_break_the_protocol_are_refused)
{
	struct frame unearned = { .type = FRAME_CREDIT,
				  .payload = reader_of("\0\0\0\1", 4) };
	struct frame cut = { .type = FRAME_CREDIT,
			     .payload = reader_of("\0", 1) };
	struct frame foreign = { .type = FRAME_LOOKUP };
	struct side sides[2];

	open_sides(sides);
	EXPECT(!courier_receive(sides[0].courier, &unearned));
	EXPECT(!courier_receive(sides[0].courier, &cut));
	EXPECT(!courier_receive(sides[0].courier, &foreign));
	close_sides(sides);
}

TEST(silence_counts_from_the_unanswered_ping_until_any_frame)
{
	struct side sides[2];

	open_sides(sides);
	for (uint64_t ms = 0; ms <= 90000; ms += 100)
		EXPECT(courier_await(sides[0].courier, 0, START_MS + ms) == ms);
	EXPECT(sides[0].pings == 1);
	send_message(&sides[1], 5);
	while (sides[1].out.outgoing.frames)
		move(&sides[1]);
	EXPECT(!courier_await(sides[0].courier, 0, START_MS + 90100));
	close_sides(sides);
}

TEST(a_node_that_answers_is_never_silent_and_is_pinged_once_a_second)
{
	struct side sides[2];

	open_sides(sides);
	for (uint64_t ms = 0; ms < 90000; ms += 100) {
		EXPECT(!courier_await(sides[0].courier, 0, START_MS + ms));
		drain(sides);
	}
	EXPECT(sides[0].pings == 90);
	close_sides(sides);
}

TEST(time_spent_suspended_is_not_silence)
{
	uint64_t resumed = START_MS + 3600 * 1000;
	struct side sides[2];

	open_sides(sides);
	courier_await(sides[0].courier, 0, START_MS);
	EXPECT(courier_await(sides[0].courier, 0, START_MS + 500) == 500);
	EXPECT(!courier_await(sides[0].courier, 0, resumed));
	EXPECT(courier_await(sides[0].courier, 0, resumed + 100) == 100);
	close_sides(sides);
}

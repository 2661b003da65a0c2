/* The send and receive engines. */
#include "conduit.h"
#include "harness.h"

enum {
	FRAMES = 60
};

/* A frame's node is its number in the order of sending. */
struct traffic {
	struct conduit conduit;
	struct slice payloads[FRAMES];
	enum frame_type types[FRAMES];
	uint32_t arrivals[FRAMES];
	uint32_t sent, arrived;
};

static void send_one(struct traffic *traffic, struct sendq *queue,
		     enum frame_type type, size_t size)
{
	size_t offset = random_below(8);
	struct slice payload = { random_blob(offset + size), offset, size };

	traffic->types[traffic->sent] = type;
	traffic->payloads[traffic->sent] = payload;
	sendq_push(queue, type, traffic->sent++, payload);
}

static void take(void *owner, const struct frame *frame)
{
	struct traffic *traffic = owner;
	struct slice *sent;

	EXPECT(frame->node < traffic->sent);
	sent = &traffic->payloads[frame->node];
	EXPECT(sent->blob && frame->type == traffic->types[frame->node]);
	EXPECT(same_bytes(
		frame->payload,
		reader_of(sent->blob->data + sent->offset, sent->size)));
	blob_drop(sent->blob);
	sent->blob = NULL;
	traffic->arrivals[traffic->arrived++] = frame->node;
}

static void drain(struct traffic *traffic)
{
	while (traffic->conduit.outgoing.frames)
		conduit_move(&traffic->conduit, take, traffic);
	EXPECT(traffic->arrived == traffic->sent);
	EXPECT(!traffic->conduit.outgoing.memory);
	EXPECT(!traffic->conduit.incoming.partial);
}

SEEDED_TEST(frames_arrive_whole_and_in_their_lanes_order, 100)
{
	struct traffic traffic = { 0 };
	static const enum frame_type types[] = { FRAME_CREDIT, FRAME_CHUNK,
						 FRAME_STREAM };

	while (traffic.sent < FRAMES) {
		send_one(&traffic, &traffic.conduit.outgoing,
			 types[random_below(COUNT_OF(types))],
			 one_in(30) ? FRAME_PAYLOAD_MAX
				    : random_size(FRAME_PAYLOAD_MAX));
		while (one_in(2))
			conduit_move(&traffic.conduit, take, &traffic);
	}
	drain(&traffic);
	for (uint32_t i = 0; i < FRAMES; i++) {
		uint32_t number = traffic.arrivals[i];

		/* Only frames of earlier lanes have overtaken it. */
		for (uint32_t j = 0; j < i; j++)
			EXPECT(traffic.arrivals[j] < number ||
			       frame_lane(traffic.types[traffic.arrivals[j]]) <
				       frame_lane(traffic.types[number]));
	}
}

static void expect_order(struct traffic *traffic, const uint32_t order[4])
{
	drain(traffic);
	EXPECT(!memcmp(traffic->arrivals, order, 4 * sizeof(*order)));
}

TEST(urgent_frames_overtake_those_that_wait)
{
	struct traffic traffic = { 0 };
	struct sendq *queue = &traffic.conduit.outgoing;

	send_one(&traffic, queue, FRAME_CHUNK, 100);
	send_one(&traffic, queue, FRAME_GONE, 100);
	send_one(&traffic, queue, FRAME_PING, 0);
	send_one(&traffic, queue, FRAME_REPORT, 100);
	expect_order(&traffic, (uint32_t[]){ 2, 3, 0, 1 });
}

TEST(a_fence_overtakes_streams_and_a_farewell_does_not)
{
	struct traffic traffic = { 0 };
	struct sendq *queue = &traffic.conduit.outgoing;

	send_one(&traffic, queue, FRAME_STREAM, 100);
	send_one(&traffic, queue, FRAME_VIEWER, 100);
	send_one(&traffic, queue, FRAME_LAST_CHUNK, 100);
	send_one(&traffic, queue, FRAME_GONE, 100);
	expect_order(&traffic, (uint32_t[]){ 2, 0, 1, 3 });
}

static void move_exactly(struct conduit *conduit, size_t size)
{
	struct iovec vectors[2];
	struct frame frame;

	for (size_t i = 0; i < size; i++) {
		struct reader byte;

		sendq_gather(&conduit->outgoing, vectors, 2);
		byte = reader_of(vectors[0].iov_base, 1);
		EXPECT(recvq_next(&conduit->incoming, &byte, &frame) ==
		       RECV_NEED_MORE);
		sendq_advance(&conduit->outgoing, 1);
	}
}

TEST(an_urgent_frame_never_splits_a_partly_sent_one)
{
	for (size_t sent = 1; sent < FRAME_HEADER_SIZE + 20; sent++) {
		struct traffic traffic = { 0 };
		struct sendq *queue = &traffic.conduit.outgoing;

		send_one(&traffic, queue, FRAME_CHUNK, 20);
		send_one(&traffic, queue, FRAME_CHUNK, 20);
		move_exactly(&traffic.conduit, sent);
		send_one(&traffic, queue, FRAME_PING, 0);
		send_one(&traffic, queue, FRAME_CREDIT, 4);
		expect_order(&traffic, (uint32_t[]){ 0, 2, 3, 1 });
	}
}

TEST(a_moved_queue_keeps_its_lanes)
{
	struct traffic traffic = { 0 };
	struct sendq other = { 0 };

	send_one(&traffic, &traffic.conduit.outgoing, FRAME_CHUNK, 9);
	send_one(&traffic, &other, FRAME_CHUNK, 9);
	send_one(&traffic, &other, FRAME_PING, 0);
	send_one(&traffic, &other, FRAME_LAST_CHUNK, 9);
	sendq_move(&traffic.conduit.outgoing, &other);
	EXPECT(!other.frames && !other.memory);
	expect_order(&traffic, (uint32_t[]){ 2, 0, 1, 3 });
}

static enum recv_result read_header(uint16_t version, uint32_t length,
				    struct frame *frame)
{
	uint8_t header[FRAME_HEADER_SIZE] = { 0 };
	struct reader bytes = reader_of(header, sizeof(header));
	enum recv_result result = RECV_NEED_MORE;
	struct recvq queue = { 0 };

	frame_write_header(header, FRAME_CHUNK, 0, length);
	header[0] = version >> 8;
	header[1] = version & UINT8_MAX;
	while (bytes.size) {
		struct reader piece = take_random_piece(&bytes);

		EXPECT(result == RECV_NEED_MORE);
		result = recvq_next(&queue, &piece, frame);
	}
	recvq_clear(&queue);
	return result;
}

SEEDED_TEST(another_version_is_told_from_the_header_alone, 20)
{
	uint16_t version = WIRE_VERSION + 1 + random_below(1000);
	struct frame frame = { 0 };

	EXPECT(read_header(version, UINT32_MAX, &frame) == RECV_OTHER_VERSION);
	EXPECT(frame.version == version);
}

SEEDED_TEST(a_length_over_the_limit_is_refused_at_once, 20)
{
	struct frame frame;

	EXPECT(read_header(WIRE_VERSION, FRAME_PAYLOAD_MAX, &frame) ==
	       RECV_NEED_MORE);
	EXPECT(read_header(WIRE_VERSION, FRAME_PAYLOAD_MAX + 1, &frame) ==
	       RECV_TOO_LONG);
	EXPECT(read_header(WIRE_VERSION, UINT32_MAX, &frame) == RECV_TOO_LONG);
}

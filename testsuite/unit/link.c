#include "common/link.h"

#include <stdio.h>
#include <unistd.h>

#include "conduit.h"
#include "sockets.h"

/* A frame's node is its number, which must arrive in order. */
struct end {
	struct link *link;
	size_t bytes_sent, bytes_received;
	struct link *forward_to;
	uint32_t sent, received, endings;
	char why[100];
};

static void on_received(void *owner, const struct frame *frame)
{
	struct end *end = owner;

	EXPECT(!end->endings && frame->node == end->received++);
	end->bytes_received += frame->payload.size;
	if (end->forward_to)
		link_forward(end->forward_to, frame, frame->node);
}

static void on_ended(void *owner, const char *why)
{
	struct end *end = owner;

	end->endings++;
	snprintf(end->why, sizeof(end->why), "%s", why ? why : "");
}

static void open_end(struct end *end, struct link_setup setup)
{
	setup.loop = setup.loop ? setup.loop : open_loop();
	setup.owner = end;
	setup.received = on_received;
	setup.ended = on_ended;
	*end = (struct end){ .link = link_create(&setup) };
}

/* Small buffers make for partial writes. */
static void join(struct end *a, struct end *b)
{
	int fds[2], size = 2 * FRAME_PAYLOAD_MAX;

	connect_pair(fds);
	setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	link_attach(a->link, fds[0]);
	link_attach(b->link, fds[1]);
}

static void send_frames(struct end *end, int count, size_t least)
{
	while (count--) {
		struct blob *payload = random_blob(
			least + random_size(FRAME_PAYLOAD_MAX - least));

		link_send(end->link, FRAME_CHUNK, end->sent++,
			  whole_blob(payload));
		end->bytes_sent += payload->size;
		blob_drop(payload);
	}
}

static void close_ends(struct end *ends, int count)
{
	for (int i = 0; i < count; i++)
		link_destroy(ends[i].link);
	close_loops();
}

SEEDED_TEST(frames_queued_before_the_link_is_up_arrive_before_its_end, 10)
{
	struct end ends[2];

	for (int i = 0; i < 2; i++) {
		open_end(&ends[i], (struct link_setup){ 0 });
		send_frames(&ends[i], 100, 0);
	}
	run_until_quiet();
	EXPECT(!link_is_up(ends[0].link));
	join(&ends[0], &ends[1]);
	send_frames(&ends[0], 100, 0);
	RUN_UNTIL(ends[0].received == 100);
	link_finish(ends[0].link);
	RUN_UNTIL(ends[0].endings && ends[1].endings);
	EXPECT(ends[1].received == 200);
	for (int i = 0; i < 2; i++) {
		EXPECT(ends[i].bytes_received == ends[!i].bytes_sent);
		EXPECT(ends[i].endings == 1 && !*ends[i].why);
	}
	close_ends(ends, 2);
}

static void expect_ending(const uint8_t header[FRAME_HEADER_SIZE],
			  const char *why)
{
	struct end end;
	int fds[2];

	open_end(&end, (struct link_setup){ 0 });
	connect_pair(fds);
	link_attach(end.link, fds[0]);
	EXPECT(write(fds[1], header, FRAME_HEADER_SIZE) == FRAME_HEADER_SIZE);
	RUN_UNTIL(end.endings);
	EXPECT_CONTAINS(end.why, why);
	EXPECT(!end.received && !link_is_up(end.link));
	close(fds[1]);
	close_ends(&end, 1);
}

TEST(a_bad_header_ends_the_link_and_says_why)
{
	uint8_t header[FRAME_HEADER_SIZE];
	char *both = must_format("version 77, not %u", WIRE_VERSION);

	frame_write_header(header, FRAME_CHUNK, 0, FRAME_PAYLOAD_MAX + 1);
	expect_ending(header, "size limit");
	header[1] = 77;
	expect_ending(header, both);
	free(both);
}

/* Sender, inlet, outlet, receiver: the middle two pass frames on. */
static void fill_a_relay(struct end ends[4], struct backlog *backlog)
{
	struct loop *loop = open_loop();

	*backlog = (struct backlog){ .limit = 4UL * FRAME_PAYLOAD_MAX };
	open_end(&ends[0], (struct link_setup){ 0 });
	open_end(&ends[1],
		 (struct link_setup){ .loop = loop, .feeds = backlog });
	open_end(&ends[2],
		 (struct link_setup){ .loop = loop, .fills = backlog });
	open_end(&ends[3], (struct link_setup){ 0 });
	ends[1].forward_to = ends[2].link;
	join(&ends[0], &ends[1]);
	send_frames(&ends[0], 60, FRAME_PAYLOAD_MAX / 2);
	RUN_UNTIL(backlog->paused);
	run_until_quiet();
	EXPECT(ends[1].received < ends[0].sent);
}

SEEDED_TEST(a_backlog_pauses_reading_until_it_drains, 5)
{
	struct backlog backlog;
	struct end ends[4];

	fill_a_relay(ends, &backlog);
	join(&ends[2], &ends[3]);
	while (ends[3].received < ends[0].sent) {
		/* One read may complete three frames. */
		EXPECT(backlog.memory <=
		       backlog.limit + 4UL * FRAME_PAYLOAD_MAX);
		run_a_loop();
	}
	EXPECT(ends[3].bytes_received == ends[0].bytes_sent);
	EXPECT(!backlog.memory && !backlog.paused);
	close_ends(ends, 4);
}

TEST(closing_the_full_link_resumes_reading)
{
	struct backlog backlog;
	struct end ends[4];

	fill_a_relay(ends, &backlog);
	link_close(ends[2].link);
	RUN_UNTIL(ends[1].received == ends[0].sent);
	EXPECT(!backlog.memory && !ends[2].endings);
	close_ends(ends, 4);
}

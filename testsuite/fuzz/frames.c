/*
 * The plugin's stream, through recvq into a server whose ranks wait in
 * collectives. The input is a byte of settings, a read size, and the stream.
 */
#include <string.h>

#include "common/recvq.h"
#include "host.h"
#include "target.h"
#include "virtual_loop.h"

enum {
	/* Node 0 is the root, and node 1 its child. */
	NODES = 2,
	AS_CHILD = 1,
	SPARED = 2,
	RANKS_WAIT = 4,
	/* Even these few bytes go as a large exchange does. */
	SPREADS = 8,
	SETTINGS_COUNT = 16,
	MS_PER_FRAME = 150,
	/* Up, down, and for the ring. */
	DIALOGUE_TURNS = 3,
};

static void open_as(struct host *host, struct loop *loop, uint8_t settings)
{
	static const char requests[] =
		"cmd=init pmi_version=1\ncmd=put key=k value=v\ncmd=barrier_in\n"
		"    34cmd=ring;ring-left=l;ring-right=r;";
	static const struct tuning spreading = { .tree_width = TREE_WIDTH,
						 .piece_max = 7 };

	host_open(host, loop, NODES, settings & AS_CHILD, settings & SPARED);
	if (settings & SPREADS)
		server_tune(host->server, &spreading);
	for (uint32_t task = 0; task < HOST_TASKS && settings & RANKS_WAIT;
	     task++)
		host_feed(host, task, reader_of(requests, strlen(requests)));
}

/* False once the link would end. */
static bool receive(struct host *host, struct recvq *queue, struct reader bytes)
{
	enum recv_result result;
	struct frame frame;

	while ((result = recvq_next(queue, &bytes, &frame)) == RECV_FRAME) {
		assert(frame.payload.size <= FRAME_PAYLOAD_MAX);
		server_receive(host->server, &frame);
		loop_pass_time(host->server->loop, MS_PER_FRAME);
	}
	return result == RECV_NEED_MORE;
}

static void run(struct reader input)
{
	struct loop *loop = loop_create();
	uint8_t settings = take_u8(&input);
	size_t read_size = take_u8(&input);
	struct recvq queue = { 0 };
	struct host host;
	bool open = true;

	open_as(&host, loop, settings);
	while (open && input.size) {
		struct blob *piece =
			take_copy(&input, read_size ? read_size : input.size);

		open = receive(&host, &queue, blob_reader(piece));
		blob_drop(piece);
	}
	loop_pass_time(loop, 3000);
	recvq_clear(&queue);
	host_close(&host);
	loop_destroy(loop);
}

static void put_news(struct blob *stream, uint32_t node)
{
	struct report why = report_make(REPORT_FATAL, 1, "it has gone");
	struct blob *report = report_encode(&why);

	put_frame(stream, FRAME_CHUNK, node, reader_of("\0\0", 2));
	put_frame(stream, FRAME_CREDIT, node, reader_of("\0\0\0\1", 4));
	put_frame(stream, FRAME_TASK_EXIT, 1, reader_of("\0\0\1\0", 4));
	put_frame(stream, FRAME_CENSUS, NODE_HUB, reader_of("\0\0\0\1", 4));
	put_frame(stream, FRAME_GONE, node, blob_reader(report));
	blob_drop(report);
}

static void pass_news(const struct host *from, struct host *to, size_t *passed)
{
	struct reader outbox = blob_reader(from->outbox);
	struct recvq queue = { 0 };
	struct blob *news;

	take_bytes(&outbox, *passed);
	news = blob_from(outbox.data, outbox.size);
	*passed += news->size;
	receive(to, &queue, blob_reader(news));
	blob_drop(news);
}

/* What a real peer sends. No fuzzer would guess a collective's key. */
static void save_dialogue(uint8_t settings, bool peer_fails)
{
	struct loop *loop = loop_create();
	struct blob *seed = blob_create();
	size_t own_passed = 0, peer_passed = 0;
	struct host own, peer;

	open_as(&own, loop, settings | RANKS_WAIT);
	open_as(&peer, loop,
		(~settings & AS_CHILD) | (settings & SPREADS) | SPARED |
			(peer_fails ? 0 : RANKS_WAIT));
	if (peer_fails)
		host_end_task(&peer, 0);
	loop_pass_time(loop, 500);
	for (int turn = 0; turn < DIALOGUE_TURNS; turn++) {
		pass_news(&own, &peer, &own_passed);
		pass_news(&peer, &own, &peer_passed);
	}
	put_u8(seed, settings);
	put_u8(seed, peer_fails ? 0 : 7);
	blob_put(seed, peer.outbox->data, peer.outbox->size);
	put_news(seed, peer.sample.job.node);
	save_seed(seed);
	host_close(&own);
	host_close(&peer);
	loop_destroy(loop);
}

static void make_seeds(void)
{
	for (int settings = 0; settings < SETTINGS_COUNT; settings++) {
		save_dialogue(settings, false);
		save_dialogue(settings, true);
	}
}

const struct target frames_target = { "frames", run, make_seeds };

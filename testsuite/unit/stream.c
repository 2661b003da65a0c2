/* Sources and sinks, with messages that arrive late and in seeded turns. */
#include <sys/param.h>
#include <utlist.h>

#include "common/stream/sink.h"
#include "common/stream/sources.h"
#include "harness.h"
#include "sample_job.h"

enum {
	NODES = 2,
	RANKS = 4,
	SINKS = 2,
	READ_MAX = 64 * 1024,
};

struct parcel {
	struct parcel *prev, *next;
	struct blob *message;
};

struct sender {
	struct world *world;
	uint32_t node;
	struct sources *sources;
};

struct follower {
	struct world *world;
	uint32_t id;
	struct sink *sink;
	/* By node. */
	struct parcel *incoming[NODES], *outgoing[NODES];
	size_t unconsumed[NODES];
	/* By rank. */
	uint64_t offset[RANKS], missed[RANKS];
	uint32_t flags[RANKS];
	bool is_asleep;
};

/* Rank r is on node r % NODES. */
struct world {
	struct sample_job sample;
	struct sender senders[NODES];
	struct source *sources[RANKS];
	uint64_t written[RANKS];
	bool ended[RANKS];
	struct follower followers[SINKS];
	uint64_t now;
	bool has_wrapped;
};

static uint8_t byte_at(uint32_t rank, uint64_t offset)
{
	return offset * 7 + (offset >> 8) + (offset >> 16) + rank;
}

static void post(struct parcel **queue, struct blob *message)
{
	struct parcel *parcel = must_calloc(1, sizeof(*parcel));

	EXPECT(message->size <= FRAME_PAYLOAD_MAX);
	parcel->message = message;
	DL_APPEND(*queue, parcel);
}

static struct blob *collect(struct parcel **queue)
{
	struct parcel *parcel = *queue;
	struct blob *message = parcel->message;

	DL_DELETE(*queue, parcel);
	free(parcel);
	return message;
}

static void send_to_sink(void *owner, struct stream_peer to, struct blob *bytes)
{
	const struct sender *sender = owner;
	struct follower *follower = &sender->world->followers[to.flow];
	struct stream_message message;
	struct fragment fragment;
	uint32_t sequence;

	EXPECT(stream_message_read(blob_reader(bytes), &message));
	if (message.kind == STREAM_FRAGMENT) {
		EXPECT(fragment_read(message.rest, &sequence, &fragment));
		sender->world->has_wrapped |= sequence < FIRST_SEQUENCE;
		follower->unconsumed[sender->node] += fragment.bytes.size;
		EXPECT(follower->unconsumed[sender->node] <= STREAM_WINDOW_MAX);
	}
	post(&follower->incoming[sender->node], bytes);
}

static void send_to_sources(void *owner, struct stream_peer to,
			    struct blob *message)
{
	struct follower *follower = owner;

	post(&follower->outgoing[to.node], message);
}

static void world_create(struct world *world)
{
	*world = (struct world){
		.sample =
			sample_job_placed((uint32_t[]){ 0, 1, 0, 1 }, RANKS, 0),
		.now = 1,
	};
	for (uint32_t node = 0; node < NODES; node++)
		world->senders[node] = (struct sender){
			world, node,
			sources_create((struct stream_route){
				&world->senders[node], send_to_sink })
		};
	for (uint32_t rank = 0; rank < RANKS; rank++)
		world->sources[rank] = sources_add(
			world->senders[rank % NODES].sources, rank, TAG_STDOUT);
	for (uint32_t id = 0; id < SINKS; id++)
		world->followers[id] = (struct follower){
			.world = world,
			.id = id,
			.sink = sink_create((struct stream_route){
				&world->followers[id], send_to_sources }),
		};
}

static void world_destroy(struct world *world)
{
	for (uint32_t id = 0; id < SINKS; id++) {
		struct follower *follower = &world->followers[id];

		sink_destroy(follower->sink);
		for (uint32_t node = 0; node < NODES; node++) {
			while (follower->incoming[node])
				blob_drop(collect(&follower->incoming[node]));
			while (follower->outgoing[node])
				blob_drop(collect(&follower->outgoing[node]));
		}
	}
	for (uint32_t node = 0; node < NODES; node++)
		sources_destroy(world->senders[node].sources);
	sample_job_clear(&world->sample);
}

static bool pass_one(struct follower *follower, uint32_t node, bool to_sink)
{
	struct parcel **queue =
		to_sink ? &follower->incoming[node] : &follower->outgoing[node];
	struct stream_peer peer = { 0, to_sink ? node : NODE_HUB,
				    follower->id };
	struct stream_message message;
	struct blob *bytes;

	if (!*queue)
		return false;
	bytes = collect(queue);
	EXPECT(stream_message_read(blob_reader(bytes), &message));
	if (to_sink)
		EXPECT(sink_receive(follower->sink, peer, &message));
	else
		sources_receive(follower->world->senders[node].sources, peer,
				&message);
	blob_drop(bytes);
	return true;
}

static bool consume_one(struct follower *follower)
{
	const struct fragment *fragment = sink_peek(follower->sink, NULL);
	uint32_t rank;

	if (!fragment || follower->is_asleep)
		return false;
	rank = fragment->rank;
	EXPECT(!(follower->flags[rank] & FRAGMENT_LAST));
	EXPECT((follower->flags[rank] ^ fragment->flags) & FRAGMENT_FIRST);
	follower->flags[rank] |= fragment->flags;
	follower->missed[rank] += fragment->missed;
	follower->offset[rank] += fragment->missed;
	for (size_t i = 0; i < fragment->bytes.size; i++)
		EXPECT(fragment->bytes.data[i] ==
		       byte_at(rank, follower->offset[rank]++));
	follower->unconsumed[rank % NODES] -= fragment->bytes.size;
	sink_consume(follower->sink, follower->world->now);
	return true;
}

/* Without `consuming`, only messages move. */
static void settle(struct world *world, bool consuming)
{
	bool moved = true;

	while (moved) {
		moved = false;
		for (uint32_t i = 0; i < SINKS * NODES; i++) {
			struct follower *follower =
				&world->followers[i / NODES];

			moved |= pass_one(follower, i % NODES, true);
			moved |= pass_one(follower, i % NODES, false);
			moved |= consuming && consume_one(follower);
		}
	}
}

static void follow(struct world *world, uint32_t id, struct rankset ranks,
		   uint32_t tags)
{
	sink_follow(world->followers[id].sink, 0, id, &world->sample.job.layout,
		    &(struct stream_pattern){ ranks, tags });
	rankset_clear(&ranks);
	EXPECT(!sink_is_confirmed(world->followers[id].sink));
	settle(world, false);
	EXPECT(sink_is_confirmed(world->followers[id].sink));
}

static void follow_all(struct world *world, uint32_t id)
{
	follow(world, id, (struct rankset){ 0 }, TAG_STDOUT | TAG_STDERR);
}

/* As a reader does, it writes nothing to a source that is full. */
static bool write_some(struct world *world, uint32_t rank, size_t size)
{
	static uint8_t bytes[READ_MAX];

	if (world->ended[rank] || source_is_full(world->sources[rank]))
		return false;
	for (size_t i = 0; i < size; i++)
		bytes[i] = byte_at(rank, world->written[rank]++);
	source_put(world->sources[rank], reader_of(bytes, size));
	EXPECT(sources_memory(world->senders[rank % NODES].sources) <=
	       RANKS / NODES * 3 * (SOURCE_BACKLOG + READ_MAX));
	return true;
}

static void end(struct world *world, uint32_t rank)
{
	if (!world->ended[rank])
		source_end(world->sources[rank]);
	world->ended[rank] = true;
}

static void pass_time(struct world *world, uint64_t ms)
{
	world->now += ms;
	for (uint32_t node = 0; node < NODES; node++)
		sources_tick(world->senders[node].sources, world->now);
}

static void take_a_turn(struct world *world)
{
	struct follower *follower = &world->followers[random_below(SINKS)];

	if (one_in(3))
		write_some(world, random_below(RANKS),
			   one_in(3) ? READ_MAX : random_size(READ_MAX));
	else if (one_in(4))
		consume_one(follower);
	else
		pass_one(follower, random_below(NODES), one_in(2));
	if (one_in(1000))
		end(world, 1 + random_below(RANKS - 1));
}

static void finish(struct world *world)
{
	for (uint32_t rank = 0; rank < RANKS; rank++)
		end(world, rank);
	for (uint32_t id = 0; id < SINKS; id++)
		world->followers[id].is_asleep = false;
	settle(world, true);
	for (uint32_t node = 0; node < NODES; node++)
		EXPECT(sources_are_acknowledged(world->senders[node].sources));
}

static uint64_t count_missed(const struct follower *follower)
{
	uint64_t missed = 0;

	for (uint32_t rank = 0; rank < RANKS; rank++) {
		EXPECT(follower->flags[rank] ==
		       (FRAGMENT_FIRST | FRAGMENT_LAST));
		EXPECT(follower->offset[rank] ==
		       follower->world->written[rank]);
		missed += follower->missed[rank];
	}
	return missed;
}

SEEDED_TEST(every_byte_arrives_in_order_within_the_window_and_across_the_wrap,
	    6)
{
	struct world world;

	world_create(&world);
	follow_all(&world, 0);
	follow_all(&world, 1);
	for (int turn = 0; turn < 1000 || !world.has_wrapped; turn++)
		take_a_turn(&world);
	finish(&world);
	EXPECT(!count_missed(&world.followers[0]));
	EXPECT(!count_missed(&world.followers[1]));
	world_destroy(&world);
}

SEEDED_TEST(what_sinks_get_and_miss_adds_up_however_they_stall, 6)
{
	struct world world;

	world_create(&world);
	follow_all(&world, 0);
	for (int turn = 0; turn < 2000; turn++) {
		take_a_turn(&world);
		if (turn == 500)
			follow_all(&world, 1);
		if (one_in(200))
			world.followers[random_below(SINKS)].is_asleep ^= true;
		if (one_in(30))
			pass_time(&world, random_below(STREAM_PATIENCE_MS));
	}
	finish(&world);
	count_missed(&world.followers[0]);
	count_missed(&world.followers[1]);
	world_destroy(&world);
}

static void fill(struct world *world, uint32_t rank)
{
	while (write_some(world, rank, READ_MAX))
		settle(world, false);
}

TEST(a_source_stops_at_its_window_and_resumes_on_an_acknowledgement)
{
	struct world world;

	world_create(&world);
	follow_all(&world, 0);
	for (int round = 0; round < 8; round++) {
		uint64_t before = world.written[0];

		fill(&world, 0);
		EXPECT(world.written[0] > before);
		EXPECT(world.written[0] - before <=
		       STREAM_WINDOW_MAX + SOURCE_BACKLOG + READ_MAX);
		EXPECT(!sources_are_acknowledged(world.senders[0].sources));
		settle(&world, true);
	}
	EXPECT(world.has_wrapped);
	finish(&world);
	EXPECT(!count_missed(&world.followers[0]));
	world_destroy(&world);
}

TEST(a_stalled_sink_holds_up_neither_the_source_nor_another_sink)
{
	struct world world;

	world_create(&world);
	follow_all(&world, 0);
	follow_all(&world, 1);
	world.followers[1].is_asleep = true;
	fill(&world, 0);
	settle(&world, true);
	pass_time(&world, 0);
	pass_time(&world, STREAM_PATIENCE_MS - 1);
	EXPECT(source_is_full(world.sources[0]));
	pass_time(&world, 1);
	for (int i = 0; i < 20; i++) {
		EXPECT(write_some(&world, 0, READ_MAX));
		settle(&world, true);
	}
	finish(&world);
	EXPECT(!count_missed(&world.followers[0]));
	EXPECT(count_missed(&world.followers[1]));
	world_destroy(&world);
}

TEST(a_sink_that_is_busy_with_one_node_does_not_stall_for_another)
{
	struct world world;

	world_create(&world);
	follow_all(&world, 0);
	settle(&world, true);
	fill(&world, 0);
	fill(&world, 1);
	for (int i = 0; i < 5; i++) {
		pass_time(&world, STREAM_PATIENCE_MS / 2);
		EXPECT(consume_one(&world.followers[0]));
		settle(&world, false);
		EXPECT(source_is_full(world.sources[1]));
	}
	world_destroy(&world);
}

TEST(a_pattern_picks_by_rank_and_tag_and_a_late_sink_gets_the_history)
{
	struct world world;
	const struct follower *follower = &world.followers[0];

	world_create(&world);
	for (uint32_t i = 0; i < 5 * RANKS; i++)
		write_some(&world, i % RANKS, READ_MAX);
	follow(&world, 0, rankset_of((uint32_t[]){ 2 }, 1), TAG_STDOUT);
	follow(&world, 0, rankset_of((uint32_t[]){ 2, 3 }, 2), TAG_STDOUT);
	follow(&world, 0, (struct rankset){ 0 }, TAG_STDERR);
	finish(&world);
	for (uint32_t rank = 0; rank < RANKS; rank++)
		EXPECT(follower->offset[rank] - follower->missed[rank] ==
		       (rank < 2 ? 0 : SOURCE_HISTORY));
	world_destroy(&world);
}

static bool is_on_first_node(void *owner, struct stream_peer peer)
{
	return !peer.node;
}

TEST(a_lost_flow_cuts_off_only_its_sources_that_had_not_ended)
{
	struct world world;
	const struct follower *follower = &world.followers[0];

	world_create(&world);
	follow_all(&world, 0);
	end(&world, 2);
	settle(&world, false);
	sink_forget(follower->sink, is_on_first_node, NULL);
	settle(&world, true);
	EXPECT(follower->flags[0] & FRAGMENT_CUT);
	EXPECT(follower->flags[1] == FRAGMENT_FIRST);
	EXPECT(follower->flags[2] == (FRAGMENT_FIRST | FRAGMENT_LAST));
	world_destroy(&world);
}

/* Any messages to a node's sources and to a sink, between their own work. */
#include "../unit/sample_job.h"
#include "common/stream/lines.h"
#include "common/stream/sink.h"
#include "common/stream/sources.h"
#include "target.h"

enum action {
	RECEIVE,
	PUT,
	END,
	CONSUME,
	WAIT,
	ACTIONS,
};

struct ends {
	struct sources *sources;
	struct source *source;
	bool has_ended;
	struct sink *sink;
	struct lines lines;
	uint64_t now;
};

static void check_message(void *owner, struct stream_peer to,
			  struct blob *bytes)
{
	struct stream_message message;

	assert(bytes->size <= FRAME_PAYLOAD_MAX);
	assert(stream_message_read(blob_reader(bytes), &message));
	assert(message.flow == to.flow);
	blob_drop(bytes);
}

static void receive(struct ends *ends, struct reader bytes)
{
	struct stream_message message;
	struct stream_peer from = { 0 };

	if (!stream_message_read(bytes, &message))
		return;
	from.flow = message.flow;
	if (stream_is_from_sink(message.kind))
		sources_receive(ends->sources, from, &message);
	else if (sink_has_flow(ends->sink, from))
		sink_receive(ends->sink, from, &message);
	else
		sink_accept(ends->sink, from, &message);
}

static void consume(struct ends *ends)
{
	const struct fragment *fragment = sink_peek(ends->sink, NULL);
	struct blob *text;

	if (!fragment)
		return;
	text = blob_create();
	lines_take(&ends->lines, fragment, text);
	for (size_t i = 0; i < text->size; i++)
		assert(text->data[i] >= ' ' || text->data[i] == '\n' ||
		       text->data[i] == '\t');
	blob_drop(text);
	sink_consume(ends->sink, ends->now);
}

static void act(struct ends *ends, struct reader *input)
{
	static const uint8_t zeros[UINT8_MAX * UINT8_MAX];
	enum action action = take_u8(input) % ACTIONS;
	size_t amount = take_u8(input);

	if (action == RECEIVE) {
		struct blob *bytes = take_copy(input, amount);

		receive(ends, blob_reader(bytes));
		blob_drop(bytes);
	} else if (action == CONSUME) {
		consume(ends);
	} else if (action == WAIT) {
		ends->now += amount * amount;
		sources_tick(ends->sources, ends->now);
	} else if (action == END && !ends->has_ended) {
		ends->has_ended = true;
		source_end(ends->source);
	} else if (!ends->has_ended && !source_is_full(ends->source)) {
		source_put(ends->source, reader_of(zeros, amount * amount));
	}
	assert(sources_memory(ends->sources) <=
	       3 * (SOURCE_BACKLOG + sizeof(zeros)));
}

static void run(struct reader input)
{
	struct sample_job sample = sample_job_placed((uint32_t[]){ 0 }, 1, 0);
	struct stream_route route = { .send = check_message };
	struct ends ends = { .sources = sources_create(route),
			     .sink = sink_create(route),
			     .lines.for_terminal = true,
			     .now = 1 };

	ends.source = sources_add(ends.sources, 0, TAG_STDOUT);
	sink_follow(ends.sink, 0, 0, &sample.job.layout,
		    &(struct stream_pattern){ .tags = TAG_STDOUT });
	while (input.size)
		act(&ends, &input);
	blob_drop(ends.lines.unfinished);
	sink_destroy(ends.sink);
	sources_destroy(ends.sources);
	sample_job_clear(&sample);
}

static void put_message(struct blob *seed, enum stream_kind kind,
			const uint32_t *words, size_t count)
{
	put_u8(seed, RECEIVE);
	put_u8(seed, (2 + count) * sizeof(*words));
	blob_put_u32(seed, 0);
	blob_put_u32(seed, kind);
	for (size_t i = 0; i < count; i++)
		blob_put_u32(seed, words[i]);
}

static void make_seeds(void)
{
	static const uint8_t work[] = { PUT, 200, WAIT, 1, WAIT,    200,
					PUT, 255, END,	0, CONSUME, 0 };
	struct blob *seed = blob_create();

	put_message(seed, STREAM_FOLLOW,
		    (uint32_t[]){ STREAM_WINDOW_MIN, TAG_STDOUT, 1, 0, 1 }, 5);
	put_message(seed, STREAM_FOLLOWED, NULL, 0);
	put_message(seed, STREAM_FRAGMENT,
		    (uint32_t[]){ FIRST_SEQUENCE, 0, TAG_STDOUT, FRAGMENT_FIRST,
				  0, 0, 0x611b0a62 },
		    7);
	blob_put(seed, work, sizeof(work));
	put_message(seed, STREAM_ACK, (uint32_t[]){ FIRST_SEQUENCE + 32 }, 1);
	put_message(seed, STREAM_QUIT, NULL, 0);
	put_message(seed, STREAM_LEAVE, NULL, 0);
	save_seed(seed);
}

const struct target stream_target = { "stream", run, make_seeds };

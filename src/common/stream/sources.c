#include "common/stream/sources.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

/* Offsets count a source's bytes from its first. */
struct source {
	struct source *prev, *next;
	struct sources *sources;
	uint32_t rank, tags;
	/* Its bytes from offset `base` on. Those before `oldest` are dead. */
	struct blob *kept;
	uint64_t base, oldest;
	bool ended;
	struct cursor *cursors;
};

/* Where a flow stands in a source. */
struct cursor {
	struct source *source;
	struct flow *flow;
	struct cursor *prev_of_source, *next_of_source;
	struct cursor *next_of_flow;
	/* Set while it waits for its turn to send. */
	struct cursor *prev, *next;
	enum stream_tag tag;
	uint64_t offset;
	bool started, ended;
};

struct flow {
	struct flow *prev, *next;
	struct stream_peer sink;
	uint32_t window;
	uint32_t sent, acknowledged;
	struct cursor *cursors, *ready;
	bool pushed, stalled;
	/* The first tick since the sink's last word, or 0. */
	uint64_t silent_since;
};

struct sources {
	struct stream_route route;
	struct source *all;
	struct flow *flows;
	uint32_t flow_count;
	bool impatient;
};

static uint64_t end_of(const struct source *source)
{
	return source->base + source->kept->size;
}

static uint32_t in_flight(const struct flow *flow)
{
	return flow->sent - flow->acknowledged;
}

static bool is_waited_for(const struct sources *sources,
			  const struct flow *flow)
{
	return flow->pushed || !(flow->stalled || sources->impatient);
}

/* The offset of the first byte that a flow which is waited for has to send. */
static uint64_t first_needed(const struct source *source)
{
	uint64_t first = end_of(source);
	const struct cursor *cursor;

	DL_FOREACH2(source->cursors, cursor, next_of_source)
	if (is_waited_for(source->sources, cursor->flow))
		first = MIN(first, cursor->offset);
	return MAX(first, source->oldest);
}

/* Bytes are moved only once more of them are dead than alive. */
static void trim(struct source *source)
{
	uint64_t end = end_of(source);
	uint64_t history = end - MIN(end, SOURCE_HISTORY);
	size_t dead, alive;

	source->oldest =
		MAX(source->oldest, MIN(history, first_needed(source)));
	dead = source->oldest - source->base;
	alive = end - source->oldest;
	if (dead <= 2 * alive)
		return;
	memmove(source->kept->data, source->kept->data + dead, alive);
	source->kept->size = alive;
	source->base = source->oldest;
}

static void queue(struct cursor *cursor)
{
	if (!cursor->prev && !cursor->ended)
		DL_APPEND(cursor->flow->ready, cursor);
}

/* Sends up to `room` bytes, from `start` on. */
static void send_fragment(struct cursor *cursor, uint64_t start, size_t room)
{
	const struct source *source = cursor->source;
	const struct stream_route *route = &source->sources->route;
	struct flow *flow = cursor->flow;
	size_t size = MIN(end_of(source) - start, room);
	bool caught_up = start + size == end_of(source);
	struct blob *message =
		stream_message_start(flow->sink.flow, STREAM_FRAGMENT);

	cursor->ended = caught_up && source->ended;
	blob_put_u32(message, flow->sent);
	blob_put_u32(message, source->rank);
	blob_put_u32(message, cursor->tag);
	blob_put_u32(message, (cursor->started ? 0 : FRAGMENT_FIRST) |
				      (cursor->ended ? FRAGMENT_LAST : 0));
	blob_put_u64(message, start - (cursor->started ? cursor->offset : 0));
	if (size)
		blob_put(message, source->kept->data + (start - source->base),
			 size);
	flow->sent += message->size;
	cursor->offset = start + size;
	cursor->started = true;
	/* NOLINTNEXTLINE(*.NullDereference): it is in that list */
	DL_DELETE(flow->ready, cursor);
	cursor->prev = NULL;
	if (!caught_up)
		queue(cursor);
	route->send(route->owner, flow->sink, message);
}

/*
 * Sources take turns. A fragment waits for room rather than shrinking to what
 * is left, or fragments would only ever get smaller.
 */
static void pump(struct flow *flow)
{
	size_t most = MIN(FRAGMENT_MAX, flow->window / 2);

	while (flow->ready && !flow->stalled) {
		struct cursor *cursor = flow->ready;
		uint64_t start = MAX(cursor->offset, cursor->source->oldest);
		size_t size = MIN(end_of(cursor->source) - start, most);

		if (in_flight(flow) + FRAGMENT_HEADER_SIZE + size >
		    flow->window)
			return;
		send_fragment(cursor, start, size);
	}
}

/*
 * The step may be over before a stalled sink is back. So it is told at once,
 * and past its window, how much it has missed of a source that has ended.
 */
static void end_if_stalled(struct cursor *cursor)
{
	if (!cursor->flow->stalled || !cursor->source->ended || cursor->ended)
		return;
	queue(cursor);
	send_fragment(cursor, end_of(cursor->source), 0);
}

static void offer(struct source *source)
{
	struct cursor *cursor;

	DL_FOREACH2(source->cursors, cursor, next_of_source)
	{
		queue(cursor);
		pump(cursor->flow);
		end_if_stalled(cursor);
	}
	trim(source);
}

void source_put(struct source *source, struct reader bytes)
{
	blob_put(source->kept, bytes.data, bytes.size);
	offer(source);
}

void source_end(struct source *source)
{
	source->ended = true;
	offer(source);
}

bool source_is_full(const struct source *source)
{
	return end_of(source) - first_needed(source) >= SOURCE_BACKLOG;
}

struct source *sources_add(struct sources *sources, uint32_t rank,
			   uint32_t tags)
{
	struct source *source = must_calloc(1, sizeof(*source));

	source->sources = sources;
	source->rank = rank;
	source->tags = tags;
	source->kept = blob_create();
	DL_APPEND(sources->all, source);
	return source;
}

static struct flow *find_flow(const struct sources *sources,
			      struct stream_peer sink)
{
	struct flow *flow;

	DL_FOREACH(sources->flows, flow)
		if (stream_peers_are_equal(flow->sink, sink))
			break;
	return flow;
}

static struct flow *open_flow(struct sources *sources, struct stream_peer sink,
			      uint32_t window)
{
	struct flow *flow = must_calloc(1, sizeof(*flow));

	flow->sink = sink;
	flow->window = window;
	flow->sent = flow->acknowledged = FIRST_SEQUENCE;
	DL_APPEND(sources->flows, flow);
	sources->flow_count++;
	return flow;
}

static void close_flow(struct sources *sources, struct flow *flow)
{
	struct cursor *cursor, *next;

	LL_FOREACH_SAFE2(flow->cursors, cursor, next, next_of_flow)
	{
		DL_DELETE2(cursor->source->cursors, cursor, prev_of_source,
			   next_of_source);
		free(cursor);
	}
	DL_DELETE(sources->flows, flow);
	sources->flow_count--;
	free(flow);
}

static bool is_in_flow(const struct source *source, const struct flow *flow)
{
	const struct cursor *cursor;

	DL_FOREACH2(source->cursors, cursor, next_of_source)
	if (cursor->flow == flow)
		return true;
	return false;
}

/* Each new source gets a fragment at once, even an empty one. */
static void widen(struct sources *sources, struct flow *flow,
		  const struct stream_pattern *pattern)
{
	struct source *source;

	DL_FOREACH(sources->all, source) {
		enum stream_tag tag =
			stream_match(pattern, source->rank, source->tags);
		struct cursor *cursor;

		if (!tag || is_in_flow(source, flow))
			continue;
		cursor = must_calloc(1, sizeof(*cursor));
		*cursor = (struct cursor){ .source = source,
					   .flow = flow,
					   .tag = tag,
					   .offset = source->oldest };
		DL_APPEND2(source->cursors, cursor, prev_of_source,
			   next_of_source);
		LL_PREPEND2(flow->cursors, cursor, next_of_flow);
		queue(cursor);
	}
	pump(flow);
}

void sources_push_to(struct sources *sources, struct stream_peer sink)
{
	struct flow *flow = open_flow(sources, sink, STREAM_WINDOW_MAX);

	flow->pushed = true;
	widen(sources, flow, &(struct stream_pattern){ .tags = UINT32_MAX });
}

static bool follow(struct sources *sources, struct flow *flow,
		   struct stream_peer sink, struct reader request)
{
	uint32_t window = take_u32(&request);
	struct stream_pattern pattern = { .tags = take_u32(&request) };
	bool valid;

	pattern.ranks = rankset_decode(&request, UINT32_MAX);
	valid = !request.failed && window >= STREAM_WINDOW_MIN &&
		window <= STREAM_WINDOW_MAX &&
		(flow || sources->flow_count < FLOWS_MAX);
	if (valid) {
		widen(sources, flow ? flow : open_flow(sources, sink, window),
		      &pattern);
		stream_tell(&sources->route, sink, STREAM_FOLLOWED);
	}
	rankset_clear(&pattern.ranks);
	return valid;
}

/* A stalled sink is waited for again once it has caught up. */
static bool acknowledge(struct flow *flow, struct reader ack)
{
	uint32_t sequence = take_u32(&ack);

	if (ack.failed || sequence - flow->acknowledged > in_flight(flow))
		return false;
	flow->acknowledged = sequence;
	flow->silent_since = 0;
	flow->stalled &= in_flight(flow) != 0;
	pump(flow);
	return true;
}

void sources_receive(struct sources *sources, struct stream_peer from,
		     const struct stream_message *message)
{
	struct flow *flow = find_flow(sources, from);

	if (message->kind == STREAM_FOLLOW || message->kind == STREAM_ACK) {
		if (message->kind == STREAM_FOLLOW
			    ? follow(sources, flow, from, message->rest)
			    : !flow || acknowledge(flow, message->rest))
			return;
		stream_tell(&sources->route, from, STREAM_QUIT);
	}
	if (flow)
		close_flow(sources, flow);
}

void sources_forget(struct sources *sources,
		    bool (*is_gone)(void *owner, struct stream_peer peer),
		    void *owner)
{
	struct flow *flow, *next;

	DL_FOREACH_SAFE(sources->flows, flow, next)
		if (is_gone(owner, flow->sink))
			close_flow(sources, flow);
}

static void stall(struct flow *flow)
{
	struct cursor *cursor;

	flow->stalled = true;
	LL_FOREACH2(flow->cursors, cursor, next_of_flow)
	end_if_stalled(cursor);
}

bool sources_tick(struct sources *sources, uint64_t now_ms)
{
	bool waiting = false;
	struct flow *flow;

	DL_FOREACH(sources->flows, flow) {
		if (flow->pushed || flow->stalled || !in_flight(flow))
			continue;
		if (!flow->silent_since)
			flow->silent_since = now_ms;
		if (now_ms - flow->silent_since >= STREAM_PATIENCE_MS)
			stall(flow);
		else
			waiting = true;
	}
	return waiting;
}

void sources_stop_waiting(struct sources *sources)
{
	sources->impatient = true;
}

bool sources_have_flows(const struct sources *sources)
{
	return sources->flows;
}

bool sources_are_acknowledged(const struct sources *sources)
{
	const struct flow *flow;

	DL_FOREACH(sources->flows, flow)
		if (!flow->stalled && in_flight(flow))
			return false;
	return true;
}

size_t sources_memory(const struct sources *sources)
{
	const struct source *source;
	size_t memory = 0;

	DL_FOREACH(sources->all, source)
		memory += source->kept->size;
	return memory;
}

struct sources *sources_create(struct stream_route route)
{
	struct sources *sources = must_calloc(1, sizeof(*sources));

	sources->route = route;
	return sources;
}

void sources_destroy(struct sources *sources)
{
	struct source *source, *next_source;
	struct flow *flow, *next;

	DL_FOREACH_SAFE(sources->flows, flow, next)
		close_flow(sources, flow);
	DL_FOREACH_SAFE(sources->all, source, next_source) {
		blob_drop(source->kept);
		free(source);
	}
	free(sources);
}

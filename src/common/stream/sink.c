#include "common/stream/sink.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

enum {
	/* A stalled sink also gets the ends of sources, past its window. */
	UNCONSUMED_MAX = 2 * STREAM_WINDOW_MAX,
	UNENDED_MAX = 8192,
	REASSURE_MS = STREAM_PATIENCE_MS / 4,
};

/* A source whose first fragment has come, and not its last. */
struct unended {
	struct unended *prev, *next;
	uint32_t rank;
	enum stream_tag tag;
};

struct inflow {
	struct stream_peer sources;
	uint32_t received, consumed;
	uint32_t unanswered;
	struct unended *unended;
	uint32_t unended_count;
	UT_hash_handle hh;
};

struct arrival {
	struct arrival *prev, *next;
	struct stream_peer from;
	/* NULL once that has ended. */
	struct inflow *flow;
	struct blob *storage;
	struct fragment fragment;
};

struct sink {
	struct stream_route route;
	struct inflow *flows;
	uint32_t unanswered;
	struct arrival *arrivals;
	uint64_t reassured_at;
};

struct sink *sink_create(struct stream_route route)
{
	struct sink *sink = must_calloc(1, sizeof(*sink));

	sink->route = route;
	return sink;
}

static struct inflow *find_flow(const struct sink *sink,
				struct stream_peer sources)
{
	struct inflow *flow;

	HASH_FIND(hh, sink->flows, &sources, sizeof(sources), flow);
	return flow;
}

static struct inflow *open_flow(struct sink *sink, struct stream_peer sources)
{
	struct inflow *flow = must_calloc(1, sizeof(*flow));

	flow->sources = sources;
	flow->received = flow->consumed = FIRST_SEQUENCE;
	HASH_ADD(hh, sink->flows, sources, sizeof(sources), flow);
	return flow;
}

static void arrive(struct sink *sink, struct inflow *flow,
		   const struct fragment *fragment)
{
	struct arrival *arrival = must_calloc(1, sizeof(*arrival));

	arrival->from = flow->sources;
	arrival->flow = flow;
	arrival->storage =
		blob_from(fragment->bytes.data, fragment->bytes.size);
	arrival->fragment = *fragment;
	arrival->fragment.bytes = blob_reader(arrival->storage);
	DL_APPEND(sink->arrivals, arrival);
}

static void close_flow(struct sink *sink, struct inflow *flow)
{
	struct unended *source, *next;
	struct arrival *arrival;

	DL_FOREACH_SAFE(flow->unended, source, next) {
		arrive(sink, flow,
		       &(struct fragment){ .rank = source->rank,
					   .tag = source->tag,
					   .flags = FRAGMENT_LAST |
						    FRAGMENT_CUT });
		free(source);
	}
	DL_FOREACH(sink->arrivals, arrival)
		if (arrival->flow == flow)
			arrival->flow = NULL;
	sink->unanswered -= flow->unanswered;
	HASH_DEL(sink->flows, flow);
	free(flow);
}

static void drop_oldest(struct sink *sink)
{
	struct arrival *arrival = sink->arrivals;

	DL_DELETE(sink->arrivals, arrival);
	blob_drop(arrival->storage);
	free(arrival);
}

void sink_destroy(struct sink *sink)
{
	while (sink->flows || sink->arrivals) {
		if (sink->arrivals) {
			drop_oldest(sink);
			continue;
		}
		stream_tell(&sink->route, sink->flows->sources, STREAM_LEAVE);
		close_flow(sink, sink->flows);
	}
	free(sink);
}

static struct rankset chosen_on(const struct layout_node *node,
				const struct rankset *chosen)
{
	uint32_t *ranks = must_calloc(node->rank_count, sizeof(*ranks));
	struct rankset set;
	size_t count = 0;

	for (uint32_t task = 0; task < node->rank_count; task++)
		if (rankset_has(chosen, node->ranks[task]))
			ranks[count++] = node->ranks[task];
	set = rankset_of(ranks, count);
	free(ranks);
	return set;
}

static void ask(struct sink *sink, struct stream_peer sources, uint32_t window,
		const struct stream_pattern *pattern)
{
	struct blob *request =
		stream_message_start(sources.flow, STREAM_FOLLOW);
	struct inflow *flow = find_flow(sink, sources);

	if (!flow)
		flow = open_flow(sink, sources);
	flow->unanswered++;
	sink->unanswered++;
	blob_put_u32(request, window);
	blob_put_u32(request, pattern->tags);
	rankset_encode(&pattern->ranks, request);
	sink->route.send(sink->route.owner, sources, request);
}

void sink_follow(struct sink *sink, uint32_t step, uint32_t flow,
		 const struct layout *layout,
		 const struct stream_pattern *pattern)
{
	uint32_t window = stream_window_among(layout->node_count);

	for (uint32_t node = 0; node < layout->node_count; node++) {
		struct stream_pattern share = {
			chosen_on(&layout->nodes[node], &pattern->ranks),
			pattern->tags,
		};

		if (share.ranks.range_count || !pattern->ranks.range_count)
			ask(sink, (struct stream_peer){ step, node, flow },
			    window, &share);
		rankset_clear(&share.ranks);
	}
}

bool sink_is_confirmed(const struct sink *sink)
{
	return !sink->unanswered;
}

bool fragment_read(struct reader rest, uint32_t *sequence,
		   struct fragment *fragment)
{
	*sequence = take_u32(&rest);
	fragment->rank = take_u32(&rest);
	fragment->tag = take_u32(&rest);
	fragment->flags = take_u32(&rest);
	fragment->missed = take_u64(&rest);
	fragment->bytes = rest;
	return !rest.failed && rest.size <= FRAGMENT_MAX &&
	       fragment->flags <= (FRAGMENT_FIRST | FRAGMENT_LAST);
}

bool sink_accept(struct sink *sink, struct stream_peer sources,
		 const struct stream_message *message)
{
	struct fragment fragment;
	uint32_t sequence;

	if (message->kind != STREAM_FRAGMENT ||
	    !fragment_read(message->rest, &sequence, &fragment) ||
	    !(fragment.flags & FRAGMENT_FIRST) || find_flow(sink, sources))
		return false;
	open_flow(sink, sources);
	return sink_receive(sink, sources, message);
}

bool sink_has_flow(const struct sink *sink, struct stream_peer sources)
{
	return find_flow(sink, sources);
}

bool sink_has_flows(const struct sink *sink)
{
	return sink->flows;
}

static void note_ends(struct inflow *flow, const struct fragment *fragment)
{
	struct unended *source;

	if (fragment->flags == FRAGMENT_FIRST) {
		source = must_calloc(1, sizeof(*source));
		source->rank = fragment->rank;
		source->tag = fragment->tag;
		DL_APPEND(flow->unended, source);
		flow->unended_count++;
	}
	if (fragment->flags != FRAGMENT_LAST)
		return;
	DL_FOREACH(flow->unended, source)
		if (source->rank == fragment->rank &&
		    source->tag == fragment->tag)
			break;
	if (source) {
		DL_DELETE(flow->unended, source);
		flow->unended_count--;
		free(source);
	}
}

static bool take_fragment(struct sink *sink, struct inflow *flow,
			  struct reader rest)
{
	struct fragment fragment;
	uint32_t sequence;

	if (!fragment_read(rest, &sequence, &fragment) ||
	    sequence != flow->received ||
	    flow->received - flow->consumed > UNCONSUMED_MAX ||
	    flow->unended_count > UNENDED_MAX)
		return false;
	flow->received += FRAGMENT_HEADER_SIZE + fragment.bytes.size;
	note_ends(flow, &fragment);
	arrive(sink, flow, &fragment);
	return true;
}

bool sink_receive(struct sink *sink, struct stream_peer from,
		  const struct stream_message *message)
{
	struct inflow *flow = find_flow(sink, from);

	if (!flow)
		return false;
	if (message->kind == STREAM_FOLLOWED && flow->unanswered) {
		flow->unanswered--;
		sink->unanswered--;
		return true;
	}
	if (message->kind == STREAM_FRAGMENT &&
	    take_fragment(sink, flow, message->rest))
		return true;
	if (message->kind < STREAM_QUIT)
		stream_tell(&sink->route, from, STREAM_LEAVE);
	close_flow(sink, flow);
	return false;
}

void sink_forget(struct sink *sink,
		 bool (*is_gone)(void *owner, struct stream_peer peer),
		 void *owner)
{
	struct inflow *flow, *next;

	HASH_ITER(hh, sink->flows, flow, next)
		if (is_gone(owner, flow->sources))
			close_flow(sink, flow);
}

const struct fragment *sink_peek(const struct sink *sink,
				 struct stream_peer *from)
{
	if (!sink->arrivals)
		return NULL;
	if (from)
		*from = sink->arrivals->from;
	return &sink->arrivals->fragment;
}

static void acknowledge(const struct sink *sink, const struct inflow *flow)
{
	struct blob *ack = stream_message_start(flow->sources.flow, STREAM_ACK);

	blob_put_u32(ack, flow->consumed);
	sink->route.send(sink->route.owner, flow->sources, ack);
}

/* A flow whose fragments wait behind others' must not take that for a stall. */
static void reassure(struct sink *sink, uint64_t now_ms)
{
	if (now_ms - sink->reassured_at < REASSURE_MS)
		return;
	sink->reassured_at = now_ms;
	for (struct inflow *flow = sink->flows; flow; flow = flow->hh.next)
		if (flow->consumed != flow->received)
			acknowledge(sink, flow);
}

void sink_consume(struct sink *sink, uint64_t now_ms)
{
	struct inflow *flow = sink->arrivals->flow;

	if (flow) {
		flow->consumed +=
			FRAGMENT_HEADER_SIZE + sink->arrivals->storage->size;
		acknowledge(sink, flow);
	}
	drop_oldest(sink);
	reassure(sink, now_ms);
}

#include "common/stream/stream.h"

#include <sys/param.h>

enum {
	/* What one sink's windows add up to, until each is the least. */
	ALL_WINDOWS = 16 * STREAM_WINDOW_MAX
};

struct blob *stream_message_start(uint32_t flow, enum stream_kind kind)
{
	struct blob *message = blob_create();

	blob_put_u32(message, flow);
	blob_put_u32(message, kind);
	return message;
}

bool stream_message_read(struct reader bytes, struct stream_message *message)
{
	uint32_t kind;

	message->flow = take_u32(&bytes);
	kind = take_u32(&bytes);
	message->kind = kind % STREAM_KINDS;
	message->rest = bytes;
	return !bytes.failed && kind < STREAM_KINDS;
}

void stream_tell(const struct stream_route *route, struct stream_peer to,
		 enum stream_kind kind)
{
	route->send(route->owner, to, stream_message_start(to.flow, kind));
}

bool stream_is_from_sink(enum stream_kind kind)
{
	return kind <= STREAM_LEAVE;
}

bool stream_peers_are_equal(struct stream_peer a, struct stream_peer b)
{
	return a.step == b.step && a.node == b.node && a.flow == b.flow;
}

enum stream_tag stream_match(const struct stream_pattern *pattern,
			     uint32_t rank, uint32_t tags)
{
	uint32_t shared = pattern->tags & tags;

	if (pattern->ranks.range_count && !rankset_has(&pattern->ranks, rank))
		return 0;
	return shared & -shared;
}

uint32_t stream_window_among(uint32_t node_count)
{
	return MIN(MAX(ALL_WINDOWS / node_count, STREAM_WINDOW_MIN),
		   STREAM_WINDOW_MAX);
}

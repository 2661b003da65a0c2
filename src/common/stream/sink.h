/*
 * The receiving half of streams: the flows that end in one consumer. Fragments
 * wait in the order of their arrival, and are acknowledged as they are
 * consumed. It does no I/O.
 */
#ifndef WIREUP_STREAM_SINK_H
#define WIREUP_STREAM_SINK_H

#include "common/layout.h"
#include "common/stream/stream.h"

struct sink;

struct sink *sink_create(struct stream_route route);
/* Tells the sources that are left that it takes no more. */
void sink_destroy(struct sink *sink);

/*
 * Opens a flow with that id from each of a step's nodes that has a matching
 * rank, or adds sources to it.
 */
void sink_follow(struct sink *sink, uint32_t step, uint32_t flow,
		 const struct layout *layout,
		 const struct stream_pattern *pattern);
/* Whether each flow has answered sink_follow(), or has ended. */
bool sink_is_confirmed(const struct sink *sink);
/* Opens one that is pushed, on its first fragment. False for any other. */
bool sink_accept(struct sink *sink, struct stream_peer sources,
		 const struct stream_message *message);
bool sink_has_flow(const struct sink *sink, struct stream_peer sources);
bool sink_has_flows(const struct sink *sink);

/*
 * Takes a message from sources, or a refusal. False when that ends the flow.
 * What has come by it can still be consumed, and is followed by a FRAGMENT_CUT
 * for each source that had not ended.
 */
bool sink_receive(struct sink *sink, struct stream_peer from,
		  const struct stream_message *message);
/* Ends the flows from those that `is_gone` picks. */
void sink_forget(struct sink *sink,
		 bool (*is_gone)(void *owner, struct stream_peer peer),
		 void *owner);

/* The oldest fragment, or NULL. It lasts until it is consumed. */
const struct fragment *sink_peek(const struct sink *sink,
				 struct stream_peer *from);
void sink_consume(struct sink *sink, uint64_t now_ms);

/* Of any message of that kind. False when it is malformed. */
bool fragment_read(struct reader rest, uint32_t *sequence,
		   struct fragment *fragment);

#endif

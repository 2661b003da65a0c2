/*
 * Streams carry ranks' input and output. A source has a name, and a sink
 * follows the sources that match a pattern. All that goes from one process's
 * sources to one sink is a flow, with its own sequence numbers and window.
 *
 * A message is the flow's id and a kind, and then what is listed with the kind.
 */
#ifndef WIREUP_STREAM_H
#define WIREUP_STREAM_H

#include "common/rankset.h"
#include "common/wire.h"

enum stream_kind {
	/* From a sink. */
	STREAM_FOLLOW, /* window, tags, ranks; a second one adds sources */
	STREAM_ACK,    /* the sequence number of the first byte not consumed */
	STREAM_LEAVE,  /* it takes no more */
	/* From sources. */
	STREAM_FOLLOWED, /* the answer to each STREAM_FOLLOW */
	STREAM_FRAGMENT, /* sequence number, rank, tag, flags, u64 missed, bytes
			  */
	STREAM_QUIT,	 /* they send no more */
	/* To either: that node's ranks are not forwarded. */
	STREAM_REFUSED,
	STREAM_KINDS,
};

enum stream_tag {
	TAG_STDIN = 1,
	TAG_STDOUT = 2,
	TAG_STDERR = 4,
	TAG_DIAGNOSTICS = 8,
};

enum fragment_flag {
	/* What it says was missed came before the sink. */
	FRAGMENT_FIRST = 1,
	/* End of file. */
	FRAGMENT_LAST = 2,
	/* With the last, from the sink itself: the flow has broken off. */
	FRAGMENT_CUT = 4,
};

enum {
	/* Sequence numbers and windows count it too. */
	FRAGMENT_HEADER_SIZE = 32,
	FRAGMENT_MAX = FRAME_PAYLOAD_MAX - FRAGMENT_HEADER_SIZE,
	STREAM_WINDOW_MIN = 8 * 1024,
	STREAM_WINDOW_MAX = 256 * 1024,
	/* A sink that says nothing for so long, with bytes to take, stalls. */
	STREAM_PATIENCE_MS = 2000,
};

/* Just short of the wrap, so that every long flow goes through it. */
#define FIRST_SEQUENCE (UINT32_MAX - 4 * STREAM_WINDOW_MAX)

/* Set in the id of a flow that its source has opened, to a rank's input. */
#define FLOW_PUSHED (UINT32_C(1) << 31)

/* The other end of a flow. A viewer's node is NODE_HUB. */
struct stream_peer {
	uint32_t step, node, flow;
};

struct stream_pattern {
	/* Empty for any. */
	struct rankset ranks;
	uint32_t tags;
};

struct fragment {
	uint32_t rank;
	enum stream_tag tag;
	uint32_t flags;
	/* The source's bytes just before these, which the sink will not get. */
	uint64_t missed;
	struct reader bytes;
};

/* It borrows from the bytes that it was read from. */
struct stream_message {
	uint32_t flow;
	enum stream_kind kind;
	struct reader rest;
};

/* How messages leave. `send` takes over the message, and must not call back. */
struct stream_route {
	void *owner;
	void (*send)(void *owner, struct stream_peer to, struct blob *message);
};

struct blob *stream_message_start(uint32_t flow, enum stream_kind kind);
/* False when it is of no known kind. */
bool stream_message_read(struct reader bytes, struct stream_message *message);
/* Sends a message that is only its kind. */
void stream_tell(const struct stream_route *route, struct stream_peer to,
		 enum stream_kind kind);

bool stream_is_from_sink(enum stream_kind kind);
bool stream_peers_are_equal(struct stream_peer a, struct stream_peer b);
/* The tag under which a source matches, or 0. A source may have two. */
enum stream_tag stream_match(const struct stream_pattern *pattern,
			     uint32_t rank, uint32_t tags);
/* For each flow of a sink that follows so many nodes. */
uint32_t stream_window_among(uint32_t node_count);

#endif

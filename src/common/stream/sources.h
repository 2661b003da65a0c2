/*
 * The sending half of streams: one process's sources, and their flows. It does
 * no I/O.
 *
 * A source keeps its bytes until they have gone into every flow, and a little
 * longer for sinks that come later. It is full while a flow's window holds up
 * too many of them. A flow whose sink has stalled holds up nothing: it skips
 * what is no longer kept, and says how much that was.
 */
#ifndef WIREUP_STREAM_SOURCES_H
#define WIREUP_STREAM_SOURCES_H

#include "common/stream/stream.h"

enum {
	/* The bytes that a new sink gets from before its time. */
	SOURCE_HISTORY = 64 * 1024,
	/* A source is full with so many that a flow has yet to send. */
	SOURCE_BACKLOG = 64 * 1024,
	FLOWS_MAX = 65536,
};

struct sources;
struct source;

struct sources *sources_create(struct stream_route route);
void sources_destroy(struct sources *sources);

/* Before any flow. It lasts as long as the set does. */
struct source *sources_add(struct sources *sources, uint32_t rank,
			   uint32_t tags);
/* Takes them even when full: it is for the caller to stop reading. */
void source_put(struct source *source, struct reader bytes);
void source_end(struct source *source);
bool source_is_full(const struct source *source);

/*
 * Opens a flow of all sources to a sink that has not asked. It never stalls,
 * since it may lose nothing.
 */
void sources_push_to(struct sources *sources, struct stream_peer sink);
/*
 * Takes a sink's message, or a refusal. One that breaks the protocol ends its
 * flow.
 */
void sources_receive(struct sources *sources, struct stream_peer from,
		     const struct stream_message *message);
/* Ends the flows to those that `is_gone` picks. */
void sources_forget(struct sources *sources,
		    bool (*is_gone)(void *owner, struct stream_peer peer),
		    void *owner);
/*
 * To be called a few times a second for as long as it returns true, starting
 * when bytes are put or a message is received.
 */
bool sources_tick(struct sources *sources, uint64_t now_ms);
/* From now on no sink that follows holds a source up. */
void sources_stop_waiting(struct sources *sources);

bool sources_have_flows(const struct sources *sources);
/* Whether every sink but those that have stalled has consumed all there is. */
bool sources_are_acknowledged(const struct sources *sources);
/* The bytes that all sources keep. */
size_t sources_memory(const struct sources *sources);

#endif

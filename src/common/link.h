/* A trusted stream socket on a loop, with a send and a receive engine. */
#ifndef WIREUP_LINK_H
#define WIREUP_LINK_H

#include "common/loop.h"
#include "common/sendq.h"

struct link;

/*
 * The memory that some links' send queues hold. While it is over the limit,
 * the links that feed them are not read.
 */
struct backlog {
	size_t limit;
	size_t memory;
	struct link *paused;
};

struct link_setup {
	struct loop *loop;
	void *owner;
	/* Neither callback may destroy the link; link_close() is allowed. */
	void (*received)(void *owner, const struct frame *frame);
	/* The other side ended the link. `why` is NULL for a plain close. */
	void (*ended)(void *owner, const char *why);
	/* Optional: where sent frames count, and where received ones will. */
	struct backlog *fills, *feeds;
};

/* A new link has no socket, and queues what is sent. */
struct link *link_create(const struct link_setup *setup);
void link_destroy(struct link *link);
/* Takes over a connected, non-blocking socket. */
void link_attach(struct link *link, int fd);
/* For a link that was made without. */
void link_set_feeds(struct link *link, struct backlog *feeds);
bool link_is_up(const struct link *link);
/* Whether its backlog is over the limit: what can be left unsent should be. */
bool link_is_backed_up(const struct link *link);

/* Frames are written together, when the loop has run all that is ready. */
void link_send(struct link *link, enum frame_type type, uint32_t node,
	       struct slice payload);
/* Takes over the caller's reference. */
void link_send_blob(struct link *link, enum frame_type type, uint32_t node,
		    struct blob *payload);
void link_send_u32(struct link *link, enum frame_type type, uint32_t node,
		   uint32_t value);
void link_send_report(struct link *link, enum frame_type type, uint32_t node,
		      const struct report *report);
/* Sends a copy of a received frame, under another node number. */
void link_forward(struct link *link, const struct frame *frame, uint32_t node);
/* Moves the queue of a link that was never up. */
void link_divert(struct link *from, struct link *to);

/* Sends what is queued, then end of file. The link ends when the peer does. */
void link_finish(struct link *link);
/* Ends the link now, without a callback. Later frames are dropped. */
void link_close(struct link *link);

#endif

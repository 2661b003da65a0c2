/* The send engine: frames in, gathered bytes out. It does no I/O. */
#ifndef WIREUP_SENDQ_H
#define WIREUP_SENDQ_H

#include <sys/uio.h>

#include "common/wire.h"

/* Part of a blob. A NULL blob is an empty slice. */
struct slice {
	struct blob *blob;
	size_t offset;
	size_t size;
};

static inline struct reader slice_reader(struct slice slice)
{
	return reader_of(slice.size ? slice.blob->data + slice.offset : NULL,
			 slice.size);
}

/* The bytes must lie in the blob. */
static inline struct slice slice_within(struct blob *blob, struct reader bytes)
{
	return (struct slice){ blob, bytes.size ? bytes.data - blob->data : 0,
			       bytes.size };
}

/* Zeroed is empty. */
struct sendq {
	struct queued_frame *frames;
	struct queued_frame *last_of[LANE_COUNT];
	size_t head_sent;
	/* What the frames hold, bookkeeping included. */
	size_t memory;
};

/* Takes its own reference to the payload. */
void sendq_push(struct sendq *queue, enum frame_type type, uint32_t node,
		struct slice payload);
/* Describes the next bytes in at most `room` vectors; returns how many. */
size_t sendq_gather(const struct sendq *queue, struct iovec *vectors,
		    size_t room);
void sendq_advance(struct sendq *queue, size_t sent);
/* Nothing of `from` may have been sent. */
void sendq_move(struct sendq *to, struct sendq *from);
void sendq_clear(struct sendq *queue);

#endif

/* Writes to a descriptor that may not take all at once: the rest waits. */
#ifndef WIREUP_STREAM_SPOUT_H
#define WIREUP_STREAM_SPOUT_H

#include "common/blob.h"
#include "common/loop.h"

struct spout {
	struct loop *loop;
	struct watch watch;
	void *owner;
	/* All that waited is written; or it is dropped, for that errno. */
	void (*drained)(void *owner, int error);
	/* NULL when nothing waits. */
	struct blob *waiting;
	size_t written;
};

/* Takes over the descriptor, and makes it non-blocking. */
void spout_open(struct spout *spout, struct loop *loop, int fd,
		void (*drained)(void *owner, int error), void *owner);
/* Drops what waits. It may be called again. */
void spout_close(struct spout *spout);
bool spout_is_open(const struct spout *spout);
bool spout_is_busy(const struct spout *spout);
/* Returns 0, or the errno for which the bytes are dropped. */
int spout_write(struct spout *spout, struct reader bytes);

#endif

/* One direction of a connection, with partial writes and split reads. */
#ifndef WIREUP_UNIT_CONDUIT_H
#define WIREUP_UNIT_CONDUIT_H

#include "common/recvq.h"
#include "common/sendq.h"

/* Zeroed is empty. */
struct conduit {
	struct sendq outgoing;
	struct recvq incoming;
};

typedef void frame_taker(void *owner, const struct frame *frame);

/* Moves a random number of bytes, and hands over the frames they complete. */
void conduit_move(struct conduit *conduit, frame_taker *take, void *owner);
void conduit_clear(struct conduit *conduit);

struct slice whole_blob(struct blob *blob);

#endif

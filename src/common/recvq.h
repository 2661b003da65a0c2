/* The receive engine: bytes in, however split, frames out. It does no I/O. */
#ifndef WIREUP_RECVQ_H
#define WIREUP_RECVQ_H

#include "common/wire.h"

/* Zeroed is empty. It holds memory only while a frame is incomplete. */
struct recvq {
	struct blob *partial;
	bool delivered;
};

enum recv_result {
	RECV_FRAME,
	RECV_NEED_MORE,
	RECV_OTHER_VERSION,
	RECV_TOO_LONG,
};

/*
 * Consumes `input` up to the end of the next frame, whose payload lasts as long
 * as the input, or until the next call. An error is final.
 */
enum recv_result recvq_next(struct recvq *queue, struct reader *input,
			    struct frame *frame);
void recvq_clear(struct recvq *queue);

#endif

/* Writes, reads and atomics that the provider carries out. Needs the lock. */
#ifndef WIREUP_GASPI_RMA_H
#define WIREUP_GASPI_RMA_H

#include "gaspi/far.h"

struct rma_request {
	struct peer *peer; /* linked, and on another node */
	bool reads;
	void *memory;
	const struct region *region; /* of `memory` */
	struct remote_key remote;    /* its address is that of the first byte */
	size_t size;		     /* at most the provider's max_msg_size */
	/* Called once: when the data has landed, or the peer is lost. */
	void (*on_end)(void *context, bool failed);
	void *context;
};

/* Returns false if it has to be tried again at a later turn. */
bool rma_start(const struct rma_request *request);

/* Needs no lock. */
bool rma_is_under_way(void);

/* The carrier's `transfer` and `atomic`. */
bool rma_transfer_op(struct op *op);
bool rma_atomic_op(struct op *op);

/* Fails all that is under way to a lost peer. */
void rma_abandon(const struct peer *peer);
void rma_close(void);

#endif

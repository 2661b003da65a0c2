/* The hub's part in a census: it asks all nodes, and hands their answers on. */
#ifndef WIREUP_CENSUS_H
#define WIREUP_CENSUS_H

#include "common/link.h"

struct census;

struct census_setup {
	struct loop *loop;
	uint32_t node_count;
	void *owner;
	/* NULL for a node that is not linked. */
	struct link *(*link_of)(void *owner, uint32_t node);
	void (*encode_presence)(void *owner, uint32_t node, struct blob *blob);
	void (*encode_layout)(void *owner, struct blob *blob);
	/* What census_for_stall() asked for. */
	void (*stalled)(void *owner, const struct blob *census);
	/* Takes over the socket to a caller whose purpose is INQUIRY_VIEW. */
	void (*viewer_linked)(void *owner, int fd);
};

struct census *census_create(const struct census_setup *setup);
void census_destroy(struct census *census);

/* Calls whom a FRAME_INQUIRY names: with a census, unless that is a viewer. */
void census_for_caller(struct census *census, struct reader inquiry);
void census_for_stall(struct census *census);
/* Takes a FRAME_TASKS or a FRAME_RANKS. */
void census_take_answer(struct census *census, uint32_t node,
			const struct frame *frame);

/* As FRAME_CHUNKs and a FRAME_LAST_CHUNK. It must not be empty. */
void send_in_chunks(struct link *link, struct blob *all);

#endif

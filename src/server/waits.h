/* The fences that this node's ranks are in, as a census tells of them. */
#ifndef WIREUP_WAITS_H
#define WIREUP_WAITS_H

#include "common/collective.h"

/* Zeroed is empty. */
struct waits {
	struct fence_wait *fences;
};

void waits_add(struct waits *waits, const struct subject *subject,
	       uint32_t rank, uint64_t since_ms);
/* Appends as many as keep the blob within a frame, and empties the list. */
void waits_encode(struct waits *waits, struct blob *blob);

#endif

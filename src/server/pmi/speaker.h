/*
 * Finds the process that speaks on a channel that a wrapper script also holds,
 * since the channel does not close when that process dies. A terminal carries
 * no credentials; but between two requests, exactly one of the task's
 * descendants reads exactly the bytes of the reply.
 */
#ifndef WIREUP_PMI_SPEAKER_H
#define WIREUP_PMI_SPEAKER_H

#include <sys/types.h>

#include "common/blob.h"

/* Before a reply: notes how much each descendant has read. NULL for none. */
struct blob *speaker_suspects(pid_t task);
/* At the next request. Returns 0 unless exactly one fits. */
pid_t speaker_among(const struct blob *suspects, size_t reply_size);

#endif

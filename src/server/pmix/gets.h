/*
 * PMIx_Get of what this step's ranks have put. A get waits for a neighbour's
 * commit, or for another node's answer: to a fetch, which waits there for the
 * key, or to a peek, which is answered at once and may be for several ranks.
 */
#ifndef WIREUP_PMIX_GETS_H
#define WIREUP_PMIX_GETS_H

#include "server/pmix/upcall.h"

void gets_open(const struct pmix_host *host);
/* That rank has committed. */
void gets_review_rank(uint32_t rank);
/* Ranks that had nothing for a peek may have something now. */
void gets_note_fence(void);
/* As a program ends. */
void gets_cancel_all(void);

#endif

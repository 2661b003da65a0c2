/*
 * The connects and disconnects that ranks have sent, and libpmix has not
 * answered. It tells its host of one only once all local members are in it, and
 * so would hide that a rank waits for a dead neighbour.
 */
#ifndef WIREUP_PMIX_ENTRANTS_H
#define WIREUP_PMIX_ENTRANTS_H

#include "server/pmix/upcall.h"

void entrants_open(const struct pmix_host *host);
/* When the first with those members and a timeout came; or now. */
uint64_t entrants_timed_since(const pmix_proc_t *procs, size_t count);

#endif

/* PMIx_Fence: of this step's ranks, of a group, or of several steps. */
#ifndef WIREUP_PMIX_FENCES_H
#define WIREUP_PMIX_FENCES_H

#include "server/pmix/upcall.h"

void fences_open(const struct pmix_host *host);

#endif

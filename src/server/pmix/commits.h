/* PMIx_Commit: puts a rank's values into the running program's ledger. */
#ifndef WIREUP_PMIX_COMMITS_H
#define WIREUP_PMIX_COMMITS_H

#include "server/pmix/upcall.h"

void commits_open(const struct pmix_host *host);

#endif

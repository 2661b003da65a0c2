/* PMIx_Log, whose text the hub prints. */
#ifndef WIREUP_PMIX_LOG_H
#define WIREUP_PMIX_LOG_H

#include "server/pmix/upcall.h"

void log_front_open(const struct pmix_host *host);

#endif

/* PMIx_Publish, PMIx_Lookup and PMIx_Unpublish, over the job's name service. */
#ifndef WIREUP_PMIX_PUBLISHING_H
#define WIREUP_PMIX_PUBLISHING_H

#include "server/pmix/upcall.h"

void publishing_open(const struct pmix_host *host);

#endif

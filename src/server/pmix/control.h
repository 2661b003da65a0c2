/* PMIx_Job_control's signals. libpmix cleans up registered files by itself. */
#ifndef WIREUP_PMIX_CONTROL_H
#define WIREUP_PMIX_CONTROL_H

#include "server/pmix/upcall.h"

void control_front_open(const struct pmix_host *host);

#endif

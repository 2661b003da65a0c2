/*
 * Programs that call PMIx_tool_init. One that is a task has its rank's name,
 * and any other is given one. Neither counts as a rank that has initialized.
 */
#ifndef WIREUP_PMIX_TOOLS_H
#define WIREUP_PMIX_TOOLS_H

#include "server/pmix/upcall.h"

void tools_open(const struct pmix_host *host);

#endif

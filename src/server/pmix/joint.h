/* PMIx_Connect, PMIx_Disconnect, and fences that name another step. */
#ifndef WIREUP_PMIX_JOINT_H
#define WIREUP_PMIX_JOINT_H

#include "server/pmix/archive.h"
#include "server/pmix/upcall.h"

/* Takes over the fences that name another step. */
void joint_open(const struct pmix_host *host, struct archive *archive);
/* As a program ends. */
void joint_cancel_all(void);

#endif

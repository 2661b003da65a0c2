/* PMIx_Connect and PMIx_Disconnect, once all of this node's members are in. */
#ifndef WIREUP_PMIX_JOINT_H
#define WIREUP_PMIX_JOINT_H

#include "server/pmix/upcall.h"

void joint_open(const struct pmix_host *host);
/* As a program ends. */
void joint_cancel_all(void);

#endif

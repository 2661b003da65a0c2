/* PMIx_Spawn, as a request to the spawner. */
#ifndef WIREUP_SPAWN_PMIX_FRONT_H
#define WIREUP_SPAWN_PMIX_FRONT_H

#include "server/pmix/upcall.h"

void spawn_front_open(const struct pmix_host *host);

#endif

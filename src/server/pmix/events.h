/*
 * Carries ranks' events to other nodes, and tells ranks of the deaths that
 * their step, or one that it is connected to, survives.
 */
#ifndef WIREUP_PMIX_EVENTS_H
#define WIREUP_PMIX_EVENTS_H

#include "server/pmix/upcall.h"

/* From the server's start, since events can come before libpmix runs. */
void events_listen(const struct pmix_host *host);
void events_front_open(const struct pmix_host *host);

#endif

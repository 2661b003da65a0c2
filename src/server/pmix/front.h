/*
 * The PMIx front. libpmix starts with the first connection, and serves one
 * program at a time, since a task's namespace is fixed in its environment: a
 * rank's next program waits at the gate until all local ranks have left the
 * last, and then finds the namespace registered anew.
 */
#ifndef WIREUP_PMIX_FRONT_H
#define WIREUP_PMIX_FRONT_H

#include "server/server.h"

struct pmix_front;

/* Takes over the listener. */
struct pmix_front *pmix_front_create(struct server *server, int listener);
void pmix_front_destroy(struct pmix_front *front);

#endif

/* Stands in for libpmix where PMIx is not offered. It reads nothing. */
#ifndef WIREUP_PMIX_REFUSAL_H
#define WIREUP_PMIX_REFUSAL_H

#include "server/server.h"

struct refusal {
	struct server *server;
	struct watch listener;
};

void refusal_start(struct refusal *refusal, struct server *server,
		   int listener);

#endif

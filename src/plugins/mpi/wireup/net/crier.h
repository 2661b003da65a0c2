/*
 * The hub's part in what all must hear: it passes deaths and ranks' events on
 * to every node, settles which nodes are lost, and lists the job's steps. It
 * does no I/O.
 */
#ifndef WIREUP_CRIER_H
#define WIREUP_CRIER_H

#include "net/connections.h"

struct crier;

/* The office destroys it. */
struct crier *crier_open(struct office *office,
			 const struct connections *connections);
/* Whether some ranks' deaths were survived, and nothing else has failed. */
bool crier_has_survived(const struct crier *crier);

#endif

/*
 * This node's part in collectives of several steps, whose members speak PMIx.
 * The hubs do the gathering.
 */
#ifndef WIREUP_GATHER_H
#define WIREUP_GATHER_H

#include "common/assembly.h"
#include "server/server.h"

struct gather;

/* From now on the server answers the hub's probes. */
void gathers_open(struct server *server);

/*
 * Like collective_enter(), for all members on this node, of which there must be
 * one. The data comes in the order of steps, and then of nodes.
 */
struct gather *gather_enter(struct server *server,
			    const struct assembly *assembly,
			    enum assembly_effect effect, struct reader data,
			    collective_done_fn *done, void *waiter);
/* Like collective_abandon(), but the old data stands. */
void gather_abandon(struct gather *gather);

#endif

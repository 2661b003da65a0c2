/*
 * The node side, in slurmstepd, as root. It starts the server when a rank or
 * another node first needs it, and passes frames between it and the mesh.
 */
#ifndef WIREUP_NODE_H
#define WIREUP_NODE_H

#include "glue/step.h"
#include "node/diversion.h"

struct node;

/* Starts the node's thread. NULL with errno. */
struct node *node_start(const struct step *step);
/*
 * After the last task: serves other nodes for as long as the step runs, up to
 * WireupLinger, and then frees everything.
 */
void node_stop(struct node *node);

/* These two run in the forked task. */
uint16_t node_pmix_port(const struct node *node);
bool node_check_in(const struct node *node, uint32_t task, int channel,
		   const struct diversion *diversion);

#endif

/*
 * The link between the hub of a spawned step and that of its parent. When it
 * closes, the parent's srun has died, and the step ends.
 */
#ifndef WIREUP_LIFELINE_H
#define WIREUP_LIFELINE_H

#include "common/wire.h"

/* It is private to two processes of one release, so any types will do. */
/* Child to parent: its step's id. */
#define LIFELINE_STEP FRAME_ANNOUNCE
/* Child to parent: all its ranks have started. */
#define LIFELINE_STARTED FRAME_READY
/* Either way: a report of the failure that ends the sender. */
#define LIFELINE_FAILED FRAME_REPORT

#endif

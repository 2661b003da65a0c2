/* In the hub of a spawned step: its dealings with the parent's hub. */
#ifndef WIREUP_PARENT_H
#define WIREUP_PARENT_H

#include "family/children.h"

struct parent;

/* Takes over the lifeline's socket. It goes with the hub. */
struct parent *parent_open(struct hub *hub, const struct hub_setup *setup,
			   struct children *children, int fd);
/* While it does, the parent's srun is the one to tell of a verdict. */
bool parent_listens(const struct parent *parent);

#endif

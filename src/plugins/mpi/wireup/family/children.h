/*
 * The hub's side of spawning: it places the ranks that a server asks for, runs
 * their step, and ties that step's fate to this one's.
 */
#ifndef WIREUP_CHILDREN_H
#define WIREUP_CHILDREN_H

#include "net/hub.h"

/* How a message about one begins, before its number. */
#define IN_SPAWNED_STEP "in the spawned step"

struct children;

struct children_setup {
	struct hub *hub;
	/* Stays valid. */
	const struct hub_setup *of_hub;
	uint32_t cpus_per_rank;

	void *owner;
	/* Whenever the last has gone. */
	void (*none_left)(void *owner);
};

/* They go with the hub. */
struct children *children_open(const struct children_setup *setup);
/* Any thread may ask. */
bool children_remain(const struct children *children);
void children_end(struct children *children, const struct report *why);
/* That of the first to have ended badly, or 0. */
int children_exit_code(const struct children *children);

#endif

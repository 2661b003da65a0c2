/*
 * Which way an exchange goes. All nodes must agree, so it is no setting: only
 * tests and the simulator that chose the values have others.
 */
#ifndef WIREUP_TUNING_H
#define WIREUP_TUNING_H

#include <stddef.h>

#include "common/tree.h"

struct tuning {
	uint32_t tree_width;
	/* A subtree carries up to so much, and more for each node. */
	size_t carried_base, carried_per_node;
	/* What a receiver assembles before it copies that into its result. */
	size_t piece_max;
};

/* doc/scaling.md has the reasons. */
extern const struct tuning default_tuning;

size_t tuning_carried_max(const struct tuning *tuning, const struct tree *tree);

#endif

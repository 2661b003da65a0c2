/* What children take after the rank that spawns them, as /proc shows it. */
#ifndef WIREUP_HERITAGE_H
#define WIREUP_HERITAGE_H

#include "server/spawn/spawner.h"

/*
 * Its binding, its GPUs, and the container that its own command has made. Also
 * reads host files, which it sees as the rank does.
 */
spawn_examiner heritage_examine;

#endif

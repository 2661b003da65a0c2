/*
 * Under WIREUP_FORWARD: puts pipes to the server in the place of a task's
 * standard descriptors. This runs in the forked task, as the user.
 */
#ifndef WIREUP_DIVERSION_H
#define WIREUP_DIVERSION_H

#include "common/stream/ends.h"
#include "glue/step.h"

struct diversion {
	/* For the server, or -1. */
	int ends[STDIO_ENDS];
	/* By standard descriptor: what takes its place, or -1. */
	int replacements[3];
};

/* Changes nothing yet. Unless `wanted`, it never does. */
bool diversion_open(struct diversion *diversion, bool wanted);
bool diversion_apply(const struct diversion *diversion);

/* Without a hub there is no server. */
bool step_is_forwarded(const struct step *step);

#endif

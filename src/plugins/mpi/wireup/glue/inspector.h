/* Has wireup-inspect put what the hub has gathered into words for the user. */
#ifndef WIREUP_INSPECTOR_H
#define WIREUP_INSPECTOR_H

#include "common/blob.h"

/*
 * Holds on to the program, so that a step outlives an upgrade or a removal of
 * wireup. Call it as a step starts.
 */
void inspector_hold(void);
/* Waits for it. `argument` may be NULL. */
void inspector_run(const char *command, const char *argument,
		   const struct blob *input);
/*
 * The same, for a command that goes on in the background. Returns a socket that
 * gives its output, or -1.
 */
int inspector_open(const char *command, const char *argument,
		   const struct blob *input);

#endif

/* Has wireup-inspect put what the hub has gathered into words for the user. */
#ifndef WIREUP_INSPECTOR_H
#define WIREUP_INSPECTOR_H

#include "common/blob.h"

/* Waits for it. `argument` may be NULL. */
void inspector_run(const char *command, const char *argument,
		   const struct blob *input);

#endif

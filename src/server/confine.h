/* What the server gives up before it reads a byte from a rank. */
#ifndef WIREUP_CONFINE_H
#define WIREUP_CONFINE_H

/*
 * Becomes the user of the arguments UID GID [GROUP...], in a way that keeps
 * that user from tracing it, among the tasks' mounts. Exits if it cannot.
 */
void confine_to_user(int count, char *const *arguments);
/* No more new processes or programs, so that none can outlive the job. */
void confine_system_calls(void);

#endif

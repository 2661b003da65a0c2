/* Other programs, run without a shell and never waited for without a limit. */
#ifndef WIREUP_CHILD_H
#define WIREUP_CHILD_H

#include <sys/types.h>

#include "common/blob.h"

/* --timeout: how long anything may stay silent. */
extern uint32_t patience_s;

struct child;

/* A program's path, in full folders as in PATH, or NULL. Free it. */
char *find_among(const char *folders, const char *program);

/* `argv[0]` is a path. NULL with errno if it cannot run. */
struct child *child_start(const char *const *argv, char *const *env);
/*
 * The next line of its output or errors, valid until the next call. NULL at
 * their end, or after so many seconds without one.
 */
char *child_read_line(struct child *child, uint32_t seconds);
void child_write(struct child *child, const struct blob *text);
/*
 * Ends its input and frees it. It gets time to exit unless it has just been
 * silent for too long. Returns what went wrong, which the caller frees, or
 * NULL.
 */
char *child_finish(struct child *child);

struct answer {
	/* Its output and errors, as lines. Never NULL. */
	char *text;
	/*
	 * NULL if it succeeded; else why not, in its own words if it had any.
	 */
	char *failure;
};

struct answer child_run(const char *const *argv, char *const *env,
			uint32_t seconds);
void answer_clear(struct answer *answer);

#endif

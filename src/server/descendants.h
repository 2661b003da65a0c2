/* The processes that a task has started, as /proc lists them. */
#ifndef WIREUP_DESCENDANTS_H
#define WIREUP_DESCENDANTS_H

#include <stdbool.h>
#include <stdint.h>

enum {
	DESCENDANTS_MAX = 256
};

struct descendants {
	uint32_t pids[DESCENDANTS_MAX];
	uint32_t count;
};

/* The nearest, when there are too many. */
struct descendants descendants_of(uint32_t pid);

/*
 * The first record of /proc/PID/FILE that contains `part`, where a record
 * ends with `end`. The caller frees it. NULL also when the process has gone.
 */
char *process_record(uint32_t pid, const char *file, const char *part,
		     char end);

bool process_is_zombie(uint32_t pid);

#endif

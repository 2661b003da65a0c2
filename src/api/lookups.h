/*
 * Gets several ranks' values of one key at once. One by one, each would cost a
 * switch to libpmix's thread and back, even when it has the value.
 */
#ifndef WIREUP_API_LOOKUPS_H
#define WIREUP_API_LOOKUPS_H

#include <pmix.h>
#include <sys/types.h>

struct lookup {
	/* The caller fills in these three. */
	int rank;
	void *buffer;
	size_t room;

	pmix_proc_t owner;
	pmix_status_t status;
	bool is_bytes;
	size_t size;
	struct lookups *all;
};

/* Waits for all of them, from ranks of the same namespace as `self`. */
void lookups_run(const pmix_proc_t *self, const char *key,
		 struct lookup *lookups, size_t count);
/* The value's size, or the error. */
ssize_t lookup_result(const struct lookup *lookup);

#endif

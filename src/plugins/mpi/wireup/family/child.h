/* A spawned step as its parent's hub sees it: an srun, and a lifeline. */
#ifndef WIREUP_CHILD_H
#define WIREUP_CHILD_H

#include "common/loop.h"
#include "common/wire.h"
#include "family/placement.h"

struct child;

struct child_setup {
	struct loop *loop;
	uint32_t job_id;
	const struct spawn *spawn;
	const struct allocation *allocation;
	/* By rank. */
	const uint32_t *node_of;

	void *owner;
	/* All its ranks have. */
	void (*started)(void *owner);
	/* At most once; always, if it ends without having started. */
	void (*failed)(void *owner, const struct report *why);
	/* The last call, from which the child may be destroyed. */
	void (*exited)(void *owner, int exit_code);
};

/* Also gives the socket for hub_adopt_link(). NULL with errno. */
struct child *child_start(const struct child_setup *setup, int *letters_fd);
/* One that still runs ends by itself. */
void child_destroy(struct child *child);

/* False until its step exists. */
bool child_step(const struct child *child, uint32_t *step);
void child_end(struct child *child, const struct report *why);

#endif

/* A step at one moment: the answers of a census, joined. */
#ifndef WIREUP_SNAPSHOT_H
#define WIREUP_SNAPSHOT_H

#include "common/collective.h"

enum rank_state {
	RANK_NOT_CONNECTED,
	RANK_CONNECTED,
	RANK_FINALIZED,
	/* Its program has aborted or died, and its task has not ended. */
	RANK_FAILED,
	RANK_GONE,
	RANK_NO_ANSWER,
	RANK_STATES,
};

struct rank_snapshot {
	enum rank_state state;
	/* 0 when its node's slurmstepd has not answered. */
	uint32_t pid;
	/* The kernel's letter. */
	char process_state;
	bool exited;
	int wait_status;
};

struct fence_snapshot {
	struct fence_snapshot *next;
	struct subject subject;
	uint64_t waited_ms;
	/* By rank. */
	bool *entered;
};

struct snapshot {
	struct layout layout;
	struct rank_snapshot *ranks;
	struct fence_snapshot *fences;
	/* By node: what is wrong with wireup there, or NULL. */
	char **faults;
};

/* False when it is malformed. It needs snapshot_clear() either way. */
bool snapshot_read(struct snapshot *snapshot, struct reader census);
void snapshot_clear(struct snapshot *snapshot);

/* The caller clears these sets. */
struct rankset snapshot_ranks_in(const struct snapshot *snapshot,
				 enum rank_state state);
struct rankset snapshot_awaited(const struct snapshot *snapshot,
				const struct fence_snapshot *fence);

#endif

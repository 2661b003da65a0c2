/*
 * Nodes that run real collectives, couriers and frame engines, on a network
 * where the seed picks what happens next. It checks every outcome itself.
 */
#ifndef WIREUP_UNIT_SIMULATOR_H
#define WIREUP_UNIT_SIMULATOR_H

#include "common/collective.h"
#include "sample_job.h"

enum part_state {
	PART_NONE,
	PART_DUE,
	PART_WAITING,
	PART_ABANDONED,
	PART_COMPLETED,
	PART_FAILED,
};

/* One node's part in one fence. */
struct part {
	struct fence *fence;
	enum part_state state;
	struct blob *contribution;
	struct collective *handle;
};

struct fence {
	struct simulator *simulator;
	struct subject subject;
	/* By node. */
	struct part *parts;
	/* What the first node to complete got. */
	struct blob *result;
	struct fence *next;
};

struct simulator {
	struct sample_job sample;
	uint32_t node_count;
	struct node *nodes;
	struct fence *fences;

	/* Settings. Large data takes several frames. */
	size_t data_max;
	struct tuning tuning;
	bool step_is_killed, abandons;
	/* For a single fence. */
	bool done_nodes_leave;

	/* The text of the one fault, which every failure must carry. */
	struct report fault;
	uint32_t failures_started, messages, by_type[MESSAGE_FAIL + 1];
	size_t tail_bytes;

	struct action *actions;
	uint32_t action_count;
};

/* Ranks are placed at random. */
struct simulator *simulator_create(uint32_t node_count, uint32_t rank_count);
void simulator_destroy(struct simulator *simulator);
/* Lets data of a few bytes take the way of a large exchange. */
void simulator_spread_beyond(struct simulator *simulator, size_t size);

/*
 * Takes over `members`. A node enters the fences of one subject in turn, and
 * those of different subjects in any order.
 */
struct fence *simulator_add_fence(struct simulator *simulator,
				  struct rankset members, uint32_t tag);
/* Does one thing. False when nothing is left that could make a difference. */
bool simulator_step(struct simulator *simulator);
void simulator_run(struct simulator *simulator);

/* The node stops. Any part of what it sent arrives, and then the news. */
void simulator_crash(struct simulator *simulator, uint32_t node);
/* The node serves on, but its ranks enter no further fence. */
void simulator_end_ranks(struct simulator *simulator, uint32_t node);
/* The node's ranks enter nothing for now. */
void simulator_hold(struct simulator *simulator, uint32_t node);
/* Once all is quiet: the node enters what it has put off or abandoned. */
void simulator_release(struct simulator *simulator, uint32_t node);

/* Among the nodes that have not crashed. */
uint32_t fence_count(const struct fence *fence, enum part_state state);

#endif

/*
 * Fences and exchanges among nodes, without I/O: which is which, and when one
 * fails. exchange.h moves the data.
 *
 * Collectives with one subject are matched in the order that nodes enter them.
 * Nothing is repaired: a missing member fails the collective.
 */
#ifndef WIREUP_COLLECTIVE_H
#define WIREUP_COLLECTIVE_H

#include "common/layout.h"
#include "common/sendq.h"
#include "common/subject.h"
#include "common/tuning.h"

struct collectives;
struct collective;

/* Either why it failed, or all nodes' data, in the same order on each. */
struct outcome {
	const struct report *failure;
	/* Holding `storage` keeps `data` valid. */
	struct blob *storage;
	struct reader data;
	/* The same on all its nodes, and all but unique. */
	uint32_t id;
};

typedef void collective_done_fn(void *waiter, const struct outcome *outcome);

struct collectives_setup {
	const struct layout *layout;
	uint32_t node;
	const struct tuning *tuning;
	void *owner;
	/* Like courier_send(). */
	void (*send)(void *owner, uint32_t node, struct blob *message,
		     struct slice tail);
	/* Why a member on this node will never join, or NULL. */
	const struct report *(*find_absent)(void *owner,
					    const struct subject *subject);
	/* Why a node will never answer, or NULL. */
	const struct report *(*find_gone)(void *owner, uint32_t node);
	/* From collectives_tick(): a rank here is kept waiting by this node. */
	void (*awaiting)(void *owner, uint32_t node);
	/* A failure starts at this node. False leaves the collective open. */
	bool (*failing)(void *owner, const struct report *why);
};

struct collectives *collectives_create(const struct collectives_setup *setup);
void collectives_destroy(struct collectives *all);

/*
 * Enters for all members on this node, of which there must be one. Returns NULL
 * if it has called `done` already; otherwise a handle that lasts until it does.
 */
struct collective *collective_enter(struct collectives *all,
				    const struct subject *subject,
				    struct reader data,
				    collective_done_fn *done, void *waiter);
/*
 * Stops waiting. The node's contribution stands, and entering the same subject
 * again resumes the collective, so that all nodes' successes pair up. The new
 * data replaces the old, unless that has been sent.
 */
void collective_abandon(struct collective *collective);

/* Takes a message from another node. False when it is malformed. */
bool collectives_receive(struct collectives *all, uint32_t node,
			 struct blob *message);

/*
 * Looks for missing members, and probes the nodes that hold a collective up,
 * so that they look too. To be called a few times a second after any other
 * call or any change in who is absent or gone, for as long as it returns true.
 */
bool collectives_tick(struct collectives *all);

#endif

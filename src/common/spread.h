/*
 * How a large exchange moves its bytes, by Bruck's method. In step k a node
 * hands the data of up to 2^k nodes, its own and those next in the ring, to the
 * node 2^k behind it. Each byte reaches each node once, and in its final place.
 *
 * The result is taken as a circle, in which a node has a growing arc that
 * starts with its own data. Nothing is sent to a node until it asks.
 */
#ifndef WIREUP_SPREAD_H
#define WIREUP_SPREAD_H

#include "common/sendq.h"
#include "common/tree.h"

struct spread;

struct spread_setup {
	const struct tree *tree;
	size_t piece_max;
	void *owner;
	/* MESSAGE_WANT or MESSAGE_PIECE: its numbers, and then its data. */
	void (*send)(void *owner, uint32_t node, enum message_type type,
		     const uint32_t *numbers, size_t count, struct slice data);
};

struct spread *spread_create(const struct spread_setup *setup);
/* Accepts NULL. */
void spread_destroy(struct spread *spread);

/* This node's data fits at `offset`, in a result that is not empty. */
void spread_begin(struct spread *spread, size_t total, size_t offset,
		  struct reader own);
/* False when it is malformed. Other nodes may begin before this one. */
bool spread_take_want(struct spread *spread, uint32_t node, struct reader body);
bool spread_take_piece(struct spread *spread, uint32_t node,
		       struct reader body);

/* Lists the nodes that have yet to ask or to send: up to two a step. */
uint32_t spread_list_awaited(const struct spread *spread, uint32_t *nodes);
/* NULL until all has come, and all that others need has been sent. */
struct blob *spread_result(const struct spread *spread);

#endif

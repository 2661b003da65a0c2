/* One thing to send to a peer, from its posting to its end. Needs the lock. */
#ifndef WIREUP_GASPI_OP_H
#define WIREUP_GASPI_OP_H

#include "gaspi/view.h"

struct op {
	/* Its `offset` and `size` say what is still to be sent or received. */
	struct record record;
	struct peer *peer;
	struct view *view; /* of the peer's segment */

	/* The payload's source, or a read's destination: one of these three. */
	struct segment *local;
	struct letter *letter;
	union {
		uint64_t operands[2];
		struct description description;
	};
	uint64_t local_offset; /* within the first two */
	uint64_t whole_size;   /* of a write or read */

	bool begun;
	bool failed;
	bool unanswered;
	bool needs_receipt;
	uint32_t receipt;	/* the count at which it has been applied */
	unsigned int transfers; /* under way in the provider */
	uint64_t answer[2];

	/* Called at its end, before it is freed. May be NULL. */
	void (*on_end)(struct op *op);
	void *context;

	struct op *next;
	struct op *next_question;
};

struct op_list {
	struct op *first, *last;
};

/* It holds `view` and `local`, which may be NULL, until its end. */
struct op *op_create(struct peer *peer, enum record_type type,
		     struct view *view, struct segment *local);
void op_end(struct op *op);
void ops_close(void);

static inline void op_append(struct op_list *list, struct op *op)
{
	op->next = NULL;
	*(list->first ? &list->last->next : &list->first) = op;
	list->last = op;
}

static inline struct op *op_take(struct op_list *list)
{
	struct op *op = list->first;

	if (op)
		list->first = op->next;
	return op;
}

#endif

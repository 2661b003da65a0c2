#include "gaspi/op.h"

#include <stdlib.h>
#include <utlist.h>

static struct op *spare;

struct op *op_create(struct peer *peer, enum record_type type,
		     struct view *view, struct segment *local)
{
	struct op *op = spare ? spare : must_calloc(1, sizeof(*op));

	spare = op->next;
	*op = (struct op){
		.record.type = type,
		.peer = peer,
		.view = view,
		.local = local,
	};
	if (view) {
		view->holders++;
		op->record.segment = view->description.id;
		op->record.generation = view->description.generation;
	}
	if (local)
		local->uses++;
	return op;
}

void op_end(struct op *op)
{
	if (op->on_end)
		op->on_end(op);
	if (op->local)
		op->local->uses--;
	view_release(op->view);
	free(op->letter);
	LL_PREPEND(spare, op);
}

void ops_close(void)
{
	struct op *op, *next;

	LL_FOREACH_SAFE(spare, op, next)
		free(op);
	spare = NULL;
}

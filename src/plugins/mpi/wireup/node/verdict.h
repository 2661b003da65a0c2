/*
 * A node's part in ending a step: it reports to the hub, and kills when told.
 */
#ifndef WIREUP_VERDICT_H
#define WIREUP_VERDICT_H

#include "common/link.h"
#include "node/tasks.h"

struct verdict;

/* `hub` is NULL when there is none. */
struct verdict *verdict_create(struct loop *loop, const struct step *step,
			       const struct tasks *tasks, struct link *hub);
void verdict_destroy(struct verdict *verdict);

/* Tells the user and, if it is fatal, ends the step unless that is spared. */
void verdict_report(struct verdict *verdict, const struct report *report);
/* Tells only the admin. */
void verdict_log(struct verdict *verdict, const struct report *report);
/* The hub's two orders: the step will end, and now it does. */
void verdict_hold(struct verdict *verdict);
void verdict_carry_out(struct verdict *verdict);
/* From now on this node speaks and acts for itself. */
void verdict_lose_hub(struct verdict *verdict);

#endif

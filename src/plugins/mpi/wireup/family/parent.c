#include "family/parent.h"

#include <stdlib.h>

#include "common/link.h"
#include "family/lifeline.h"
#include "net/judge.h"

struct parent {
	struct hub *hub;
	struct children *children;
	uint32_t step_id;
	struct link *lifeline;
	/* By node. */
	bool *has_started;
	uint32_t unstarted;
	bool is_gone, knows_of_failure, finished;
};

static void tell_of_failure(void *owner, const struct report *why)
{
	struct parent *parent = owner;

	if (!parent->knows_of_failure)
		link_send_report(parent->lifeline, LIFELINE_FAILED, NODE_HUB,
				 why);
	parent->knows_of_failure = true;
}

static void end_step(struct parent *parent, uint32_t node, struct report why)
{
	why.kind = REPORT_FATAL;
	why.cause = CAUSE_ABORT;
	/* Once its own ranks have exited, it only waits for its children. */
	if (parent->finished)
		children_end(parent->children, &why);
	else
		hub_hear(parent->hub, node, &why);
}

static void fail_to_start(struct parent *parent, uint32_t node,
			  const struct report *why)
{
	tell_of_failure(parent, why);
	end_step(parent, node, *why);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct parent *parent = owner;
	uint32_t node = letter->from.node;
	struct report why;

	if (letter->type != LETTER_STARTED || node == NODE_HUB ||
	    letter->from.step != parent->step_id || parent->has_started[node])
		return;
	parent->has_started[node] = true;
	if (report_decode(letter->body, &why))
		fail_to_start(parent, node, &why);
	else if (!--parent->unstarted)
		link_send(parent->lifeline, LIFELINE_STARTED, NODE_HUB,
			  (struct slice){ 0 });
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct parent *parent = owner;

	if (party.step == parent->step_id && party.node != NODE_HUB &&
	    !parent->has_started[party.node])
		fail_to_start(parent, party.node, why);
}

/* A step that Slurm has cancelled gets no verdict. */
static void on_finishing(void *owner)
{
	struct parent *parent = owner;
	const struct report *failure = judge_failure(hub_judge(parent->hub));

	parent->finished = true;
	if (failure)
		tell_of_failure(parent, failure);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct parent *parent = owner;
	struct report why;

	if (frame->type != LIFELINE_FAILED ||
	    !report_decode(frame->payload, &why))
		return;
	parent->knows_of_failure = true;
	end_step(parent, NODE_HUB, why);
}

static void on_ended(void *owner, const char *cause)
{
	struct parent *parent = owner;

	parent->is_gone = true;
	end_step(parent, NODE_HUB,
		 report_make(REPORT_FATAL, 1,
			     "the srun of its parent has died"));
}

static void destroy(void *owner)
{
	struct parent *parent = owner;

	link_destroy(parent->lifeline);
	free(parent->has_started);
	free(parent);
}

struct parent *parent_open(struct hub *hub, const struct hub_setup *setup,
			   struct children *children, int fd)
{
	struct parent *parent = must_calloc(1, sizeof(*parent));

	parent->hub = hub;
	parent->children = children;
	parent->step_id = setup->step_id;
	parent->has_started = must_calloc(setup->node_count, sizeof(bool));
	parent->unstarted = setup->node_count;
	parent->lifeline = link_create(&(struct link_setup){
		.loop = setup->loop,
		.owner = parent,
		.received = on_frame,
		.ended = on_ended,
	});
	link_attach(parent->lifeline, fd);
	link_send_u32(parent->lifeline, LIFELINE_STEP, NODE_HUB,
		      setup->step_id);
	hub_add_service(hub, &(struct hub_service){ .owner = parent,
						    .letter = on_letter,
						    .gone = on_gone,
						    .decided = tell_of_failure,
						    .finishing = on_finishing,
						    .destroy = destroy });
	return parent;
}

bool parent_listens(const struct parent *parent)
{
	return !parent->is_gone;
}

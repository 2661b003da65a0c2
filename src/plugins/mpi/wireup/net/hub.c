#include "net/hub.h"

#include <stdlib.h>

#include "common/link.h"
#include "net/listener.h"

enum {
	CANCEL_AFTER_MS = 2000,
	FINISH_WAIT_MS = 1000,
	/* Several nodes often notice one thing. */
	NOTICE_GAP_MS = 2000,
};

struct member {
	struct hub *hub;
	struct link *link;
	/* 0 until it is announced. */
	uint16_t port;
	bool settled;
	/* Nodes that have looked it up, as encoded numbers; NULL if none. */
	struct blob *askers;
	/* Set once it has gone. */
	struct report *farewell;
};

struct hub {
	struct hub_setup setup;
	struct listener *listener;
	struct member *members;
	/* Linked nodes that may still report. */
	uint32_t unsettled;
	bool has_verdict, warned_of_relaying, finishing;
	struct report verdict;
	uint64_t next_notice_at;
	struct timer cancel, finish;
};

static uint32_t node_of(const struct member *member)
{
	return member - member->hub->members;
}

static void order(struct member *member, enum frame_type type)
{
	if (member->link)
		link_send(member->link, type, NODE_HUB, (struct slice){ 0 });
}

static void settle(struct member *member)
{
	struct hub *hub = member->hub;

	if (member->settled)
		return;
	member->settled = true;
	if (!--hub->unsettled && hub->finishing)
		loop_after(hub->setup.loop, &hub->finish, 0);
}

static void answer(const struct member *member, struct link *asker)
{
	if (member->farewell)
		link_send_report(asker, FRAME_GONE, node_of(member),
				 member->farewell);
	else if (member->port)
		link_send_u32(asker, FRAME_ADDRESS, node_of(member),
			      member->port);
}

static void answer_askers(const struct member *member)
{
	struct reader askers;

	if (!member->askers)
		return;
	askers = blob_reader(member->askers);
	while (askers.size)
		answer(member, member->hub->members[take_u32(&askers)].link);
}

static void look_up(struct member *member, const struct member *asker)
{
	if (!member->askers) {
		member->askers = blob_create();
		order(member, FRAME_WAKE);
	}
	blob_put_u32(member->askers, node_of(asker));
	answer(member, asker->link);
}

static void part(struct member *member, const struct report *why)
{
	member->farewell = must_calloc(1, sizeof(*why));
	*member->farewell = *why;
	answer_askers(member);
}

static void end_step(struct hub *hub, const struct report *verdict)
{
	hub->has_verdict = true;
	hub->verdict = *verdict;
	for (uint32_t node = 0; node < hub->setup.node_count; node++)
		order(&hub->members[node], FRAME_END_STEP);
	if (!hub->finishing)
		loop_after(hub->setup.loop, &hub->cancel, CANCEL_AFTER_MS);
}

/* Whatever follows the first fatal report is only its consequence. */
static void judge(struct hub *hub, const struct report *report)
{
	if (hub->has_verdict)
		return;
	if (report->kind == REPORT_FATAL) {
		end_step(hub, report);
	} else if (report->kind == REPORT_RELAYING) {
		if (hub->warned_of_relaying)
			return;
		hub->warned_of_relaying = true;
	} else {
		if (now_ms() < hub->next_notice_at)
			return;
		hub->next_notice_at = now_ms() + NOTICE_GAP_MS;
	}
	hub->setup.tell_user(hub->setup.owner, report->text);
}

static void on_frame_about(struct member *sender, struct member *other,
			   const struct frame *frame)
{
	if (frame->type == FRAME_LOOKUP)
		look_up(other, sender);
	else if (other->link && !other->farewell)
		link_forward(other->link, frame, node_of(sender));
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct member *sender = owner;
	struct hub *hub = sender->hub;
	struct reader payload = frame->payload;
	struct report report;

	if (frame->type == FRAME_LOOKUP ||
	    frame_is_between_servers(frame->type)) {
		if (frame->node < hub->setup.node_count)
			on_frame_about(sender, &hub->members[frame->node],
				       frame);
	} else if (frame->type == FRAME_ANNOUNCE) {
		sender->port = take_u32(&payload);
		answer_askers(sender);
	} else if (frame->type == FRAME_SETTLED) {
		settle(sender);
	} else if (report_decode(payload, &report)) {
		if (frame->type == FRAME_REPORT)
			judge(hub, &report);
		else if (frame->type == FRAME_GONE && !sender->farewell)
			part(sender, &report);
	}
}

static void on_ended(void *owner, const char *cause)
{
	struct member *member = owner;
	const struct hub_setup *setup = &member->hub->setup;
	struct report why;

	settle(member);
	if (member->farewell)
		return;
	why = report_make(
		REPORT_FATAL, 1,
		"srun lost its link to %s (%s): its slurmstepd has probably died",
		setup->name_of(setup->owner, node_of(member)),
		cause ? cause : "closed without a word");
	part(member, &why);
}

static bool admit(void *owner, uint32_t node)
{
	struct hub *hub = owner;

	return !hub->members[node].link;
}

static void on_linked(void *owner, uint32_t node, int fd)
{
	struct hub *hub = owner;
	struct member *member = &hub->members[node];

	member->link = link_create(&(struct link_setup){
		.loop = hub->setup.loop,
		.owner = member,
		.received = on_frame,
		.ended = on_ended,
	});
	link_attach(member->link, fd);
	hub->unsettled++;
	if (hub->has_verdict)
		order(member, FRAME_END_STEP);
	else if (member->askers)
		order(member, FRAME_WAKE);
}

struct hub *hub_create(const struct hub_setup *setup, int fd)
{
	struct hub *hub = must_calloc(1, sizeof(*hub));
	struct listener_setup listening = {
		.loop = setup->loop,
		.self = &hub->setup.self,
		.node_count = setup->node_count,
		.owner = hub,
		.admit = admit,
		.linked = on_linked,
	};

	hub->setup = *setup;
	hub->members = must_calloc(setup->node_count, sizeof(*hub->members));
	for (uint32_t node = 0; node < setup->node_count; node++)
		hub->members[node].hub = hub;
	hub->cancel = (struct timer){ .expired = setup->cancel_step,
				      .owner = setup->owner };
	hub->finish = (struct timer){ .expired = setup->finished,
				      .owner = setup->owner };
	hub->listener = listener_create(&listening, fd);
	return hub;
}

void hub_destroy(struct hub *hub)
{
	listener_destroy(hub->listener);
	for (uint32_t node = 0; node < hub->setup.node_count; node++) {
		link_destroy(hub->members[node].link);
		blob_drop(hub->members[node].askers);
		free(hub->members[node].farewell);
	}
	loop_cancel(hub->setup.loop, &hub->cancel);
	loop_cancel(hub->setup.loop, &hub->finish);
	free(hub->members);
	free(hub);
}

void hub_finish(struct hub *hub)
{
	hub->finishing = true;
	loop_cancel(hub->setup.loop, &hub->cancel);
	loop_after(hub->setup.loop, &hub->finish,
		   hub->unsettled ? FINISH_WAIT_MS : 0);
}

const struct report *hub_verdict(const struct hub *hub)
{
	return hub->has_verdict ? &hub->verdict : NULL;
}

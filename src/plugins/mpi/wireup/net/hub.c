#include "net/hub.h"

#include <stdlib.h>

#include "common/link.h"
#include "net/census.h"
#include "net/hub_state.h"
#include "net/judge.h"
#include "net/listener.h"
#include "net/siblings.h"
#include "net/viewers.h"

enum {
	/* Output has stopped when so many looks in a row find none unread. */
	OUTPUT_POLL_MS = 30,
	QUIET_POLLS = 3,
	/* As long as srun itself would wait for its reader. */
	OUTPUT_PATIENCE_MS = 60 * 1000,
	CANCEL_AFTER_MS = 2000,
	SPANS_SIZE_MAX = 256 * 1024 * 1024,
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
	else if (member->announcement)
		link_send_blob(asker, FRAME_ADDRESS, node_of(member),
			       blob_hold(member->announcement));
	else if (!member->link)
		link_send(asker, FRAME_LAUNCHING, node_of(member),
			  (struct slice){ 0 });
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

void member_want(struct member *member)
{
	if (!member->wanted)
		order(member, FRAME_WAKE);
	member->wanted = true;
}

static void look_up(struct member *member, const struct member *asker)
{
	if (!member->askers)
		member->askers = blob_create();
	member_want(member);
	blob_put_u32(member->askers, node_of(asker));
	answer(member, asker->link);
}

static void part(struct member *member, enum presence presence,
		 const struct report *why)
{
	member->presence = presence;
	member->farewell = must_calloc(1, sizeof(*why));
	*member->farewell = *why;
	answer_askers(member);
	office_lose(
		member->hub->office,
		(struct party){ member->hub->setup.step_id, node_of(member) },
		why);
}

struct link *hub_link(const struct hub *hub, uint32_t node)
{
	struct link *link =
		node < hub->setup.node_count ? hub->members[node].link : NULL;

	return link && link_is_up(link) ? link : NULL;
}

struct link *hub_link_of(void *owner, uint32_t node)
{
	return hub_link(owner, node);
}

static void order_all(struct hub *hub, enum frame_type ending)
{
	hub->ending = ending;
	for (uint32_t node = 0; node < hub->setup.node_count; node++)
		order(&hub->members[node], ending);
}

static void poll_output(void *owner)
{
	struct hub *hub = owner;

	if (hub->setup.output_is_unread(hub->setup.owner))
		hub->quiet_polls = 0;
	else
		hub->quiet_polls++;
	if (hub->quiet_polls < QUIET_POLLS &&
	    now_ms() - hub->decided_at < OUTPUT_PATIENCE_MS) {
		loop_after(hub->setup.loop, &hub->output_poll, OUTPUT_POLL_MS);
		return;
	}
	order_all(hub, FRAME_END_STEP);
	if (!hub->finishing)
		loop_after(hub->setup.loop, &hub->cancel, CANCEL_AFTER_MS);
}

static void end_step(void *owner, const struct report *verdict,
		     uint32_t reporter)
{
	struct hub *hub = owner;
	struct link *logger = hub_link(hub, verdict->culprit);

	if (!logger)
		logger = hub_link(hub, reporter);
	if (logger)
		link_send_report(logger, FRAME_LOG, NODE_HUB, verdict);
	office_decide(hub->office, verdict);
	order_all(hub, FRAME_HOLD);
	hub->decided_at = now_ms();
	loop_after(hub->setup.loop, &hub->output_poll, OUTPUT_POLL_MS);
}

static bool all_died_by(void *owner, int signal)
{
	const struct hub *hub = owner;

	for (uint32_t node = 0; node < hub->setup.node_count; node++)
		if (hub->members[node].signal != (uint32_t)signal)
			return false;
	return true;
}

static void keep_span(const struct member *sender, struct reader span)
{
	struct blob *spans = sender->hub->spans;

	if (spans->size > SPANS_SIZE_MAX)
		return;
	blob_put_u32(spans, node_of(sender));
	blob_put_u64(spans, now_us());
	blob_put(spans, span.data, span.size);
}

static void note_stall(struct hub *hub, uint64_t which)
{
	if (which != hub->last_stall && !judge_verdict(hub->judge))
		census_for_stall(hub->census);
	hub->last_stall = which;
}

/* A cancelled step fails without a verdict. */
static void note_bad_exit(const struct member *sender,
			  const struct report *exit)
{
	struct hub *hub = sender->hub;

	judge_note_bad_exit(hub->judge, node_of(sender), exit);
	if (!hub->bad_exit.exit_code)
		hub->bad_exit = report_make(
			REPORT_FATAL, exit->exit_code,
			"a task on %s ended with status %u",
			hub->setup.name_of(hub->setup.owner, node_of(sender)),
			exit->exit_code);
}

static void on_frame_about(struct member *sender, struct member *other,
			   const struct frame *frame)
{
	if (frame->type == FRAME_LOOKUP)
		look_up(other, sender);
	else if (frame_is_between_servers(frame->type) && other->link &&
		 !other->farewell)
		link_forward(other->link, frame, node_of(sender));
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct member *sender = owner;
	struct hub *hub = sender->hub;
	struct reader payload = frame->payload;
	struct report report;

	switch (frame->type) {
	case FRAME_ANNOUNCE:
		if (sender->announcement || payload.size != ANNOUNCEMENT_SIZE)
			break;
		sender->announcement = blob_from(payload.data, payload.size);
		answer_askers(sender);
		break;
	case FRAME_SETTLED:
		settle(sender);
		break;
	case FRAME_SIGNALLED:
		sender->signal = take_u32(&payload);
		break;
	case FRAME_REPORT:
		if (report_decode(payload, &report))
			judge_hear(hub->judge, node_of(sender), &report);
		break;
	case FRAME_BAD_EXIT:
		if (report_decode(payload, &report))
			note_bad_exit(sender, &report);
		break;
	case FRAME_GONE:
		if (!sender->farewell && report_decode(payload, &report))
			part(sender, PRESENCE_WITHDRAWN, &report);
		break;
	case FRAME_STALLED:
		note_stall(hub, take_u64(&payload));
		break;
	case FRAME_INQUIRY:
		if (siblings_take_invitation(hub->siblings, payload))
			break;
		census_for_caller(hub->census, payload);
		office_take_frame(hub->office, node_of(sender), frame);
		break;
	case FRAME_TASKS:
	case FRAME_RANKS:
		census_take_answer(hub->census, node_of(sender), frame);
		break;
	case FRAME_SPAN:
		keep_span(sender, payload);
		break;
	default:
		if (frame_is_for_services(frame->type))
			office_take_frame(hub->office, node_of(sender), frame);
		else if (frame->node < hub->setup.node_count)
			on_frame_about(sender, &hub->members[frame->node],
				       frame);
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
	part(member, PRESENCE_LOST, &why);
}

static bool admit(void *owner, uint32_t node)
{
	struct hub *hub = owner;

	return node == NODE_GUEST || !hub->members[node].link;
}

static void link_member(struct member *member, int fd)
{
	struct hub *hub = member->hub;

	member->link = link_create(&(struct link_setup){
		.loop = hub->setup.loop,
		.owner = member,
		.received = on_frame,
		.ended = on_ended,
	});
	link_attach(member->link, fd);
	hub->unsettled++;
	if (hub->ending)
		order(member, hub->ending);
	else if (member->wanted)
		order(member, FRAME_WAKE);
	if (member->held)
		link_divert(member->held, member->link);
}

static void on_linked(void *owner, uint32_t node, int fd)
{
	struct hub *hub = owner;

	if (node == NODE_GUEST)
		hub_adopt_link(hub, fd);
	else
		link_member(&hub->members[node], fd);
}

void hub_tell_user(void *owner, const char *text)
{
	const struct hub *hub = owner;

	hub->setup.tell_user(hub->setup.owner, text);
}

static void encode_presence(void *owner, uint32_t node, struct blob *blob)
{
	const struct hub *hub = owner;
	const struct member *member = &hub->members[node];

	blob_put_u32(blob, member->presence);
	blob_put_string(blob, member->farewell ? member->farewell->text : "");
}

void hub_encode_layout(void *owner, struct blob *blob)
{
	const struct hub *hub = owner;

	hub->setup.encode_layout(hub->setup.owner, blob);
}

static void on_stall_census(void *owner, const struct blob *census)
{
	const struct hub *hub = owner;

	hub->setup.stalled(hub->setup.owner, census);
}

static void on_finish(void *owner)
{
	struct hub *hub = owner;

	judge_finish(hub->judge);
	hub_finish_services(hub);
}

static void on_viewer_linked(void *owner, int fd)
{
	viewers_adopt(((struct hub *)owner)->viewers, fd);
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
	hub->output_poll =
		(struct timer){ .expired = poll_output, .owner = hub };
	hub->finish = (struct timer){ .expired = on_finish, .owner = hub };
	hub->judge = judge_create(&(struct judge_setup){
		.loop = setup->loop,
		.cancel_patience_ms = setup->cancel_patience_ms,
		.owner = hub,
		.tell_user = hub_tell_user,
		.all_died_by = all_died_by,
		.end_step = end_step,
	});
	hub->census = census_create(&(struct census_setup){
		.loop = setup->loop,
		.node_count = setup->node_count,
		.owner = hub,
		.link_of = hub_link_of,
		.encode_presence = encode_presence,
		.encode_layout = hub_encode_layout,
		.stalled = on_stall_census,
		.viewer_linked = on_viewer_linked,
	});
	hub->spans = blob_create();
	hub_open_services(hub);
	listening.host = siblings_identity(hub->siblings);
	hub->listener = listener_create(&listening, fd);
	return hub;
}

void hub_destroy(struct hub *hub)
{
	listener_destroy(hub->listener);
	hub_close_services(hub);
	census_destroy(hub->census);
	judge_destroy(hub->judge);
	blob_drop(hub->spans);
	for (uint32_t node = 0; node < hub->setup.node_count; node++) {
		link_destroy(hub->members[node].link);
		link_destroy(hub->members[node].held);
		blob_drop(hub->members[node].askers);
		blob_drop(hub->members[node].announcement);
		free(hub->members[node].farewell);
	}
	loop_cancel(hub->setup.loop, &hub->cancel);
	loop_cancel(hub->setup.loop, &hub->finish);
	loop_cancel(hub->setup.loop, &hub->output_poll);
	free(hub->members);
	free(hub);
}

void hub_hear(struct hub *hub, uint32_t node, const struct report *report)
{
	judge_hear(hub->judge, node, report);
}

const struct judge *hub_judge(const struct hub *hub)
{
	return hub->judge;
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
	return judge_verdict(hub->judge);
}

void hub_encode_spans(const struct hub *hub, struct blob *blob)
{
	blob_put(blob, hub->spans->data, hub->spans->size);
}

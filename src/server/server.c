#include "server/server.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/courier.h"

enum {
	TICK_MS = 100,
	/* A trace is about start-up. */
	TRACED_FENCES_MAX = 1000,
};

struct listed_front {
	struct listed_front *next;
	/* One of the server's, or the copy. */
	const struct front *front;
	struct front copy;
};

#define EACH_FRONT(server, each)                                               \
	for (const struct listed_front *(each) = (server)->private->all;       \
	     (each); (each) = (each)->next)

struct server_private {
	struct listed_front *all;
	frame_sender *send;
	void *owner;
	struct courier *courier;
	struct collectives *collectives;
	struct tuning tuning;
	/* By node: why it is gone, or NULL. */
	struct report **gone;
	struct timer tick, review, stall;
	/* By protocol: the last program in which a rank has entered a fence. */
	uint32_t fenced_programs[PROTOCOL_COUNT];
	enum protocol stalled_protocol;
	uint32_t traced_fences;
	bool in_use, settled, doomed;
};

static void send_frame(void *owner, enum frame_type type, uint32_t node,
		       struct slice payload)
{
	struct server *server = owner;

	server->private->send(server->private->owner, type, node, payload);
}

void server_tell_node(struct server *server, uint32_t node,
		      enum frame_type type, struct blob *payload)
{
	send_frame(server, type, node,
		   (struct slice){ .blob = payload, .size = payload->size });
	blob_drop(payload);
}

void server_tell_hub(struct server *server, enum frame_type type,
		     struct blob *payload)
{
	server_tell_node(server, NODE_HUB, type, payload);
}

bool server_report(struct server *server, const struct report *report)
{
	struct server_private *private = server->private;

	/* An abort cuts short the wait for a step that Slurm has signalled. */
	if (private->doomed && report->cause != CAUSE_ABORT)
		return false;
	private->doomed = report->kind == REPORT_FATAL && !server->job->spared;
	server_tell_hub(server, FRAME_REPORT, report_encode(report));
	return !private->doomed;
}

static bool on_report(void *owner, const struct report *report)
{
	return server_report(owner, report);
}

static void on_send(void *owner, uint32_t node, struct blob *message,
		    struct slice tail)
{
	struct server_private *private = ((struct server *)owner)->private;

	if (!private->gone[node])
		courier_send(private->courier, node, message, tail);
}

void server_send(struct server *server, uint32_t node, struct blob *message)
{
	on_send(server, node, message, (struct slice){ 0 });
}

void server_start_ticking(struct server *server)
{
	if (!timer_is_running(&server->private->tick))
		loop_after(server->loop, &server->private->tick, TICK_MS);
}

static void tick(void *owner)
{
	struct server *server = owner;
	bool waiting = collectives_tick(server->private->collectives);

	EACH_FRONT(server, each)
		if (each->front->tick)
			waiting |= each->front->tick(each->front->owner);
	if (waiting)
		server_start_ticking(server);
}

static void settle_if_done(struct server *server)
{
	struct server_private *private = server->private;

	if (private->settled || !roster_is_settled(server->roster) ||
	    !courier_is_idle(private->courier))
		return;
	EACH_FRONT(server, each)
		if (each->front->is_busy &&
		    each->front->is_busy(each->front->owner))
			return;
	private->settled = true;
	send_frame(server, FRAME_SETTLED, NODE_HUB, (struct slice){ 0 });
}

static void tell_of_use(struct server *server, bool in_use)
{
	struct blob *flag;

	if (in_use == server->private->in_use)
		return;
	server->private->in_use = in_use;
	flag = blob_create();
	blob_put_u32(flag, in_use);
	server_tell_hub(server, FRAME_IN_USE, flag);
}

static void review(void *owner)
{
	struct server *server = owner;

	EACH_FRONT(server, each)
		if (each->front->review)
			each->front->review(each->front->owner);
	server_start_ticking(server);
	tell_of_use(server, roster_has_active(server->roster));
	settle_if_done(server);
}

void server_review_soon(struct server *server)
{
	loop_after(server->loop, &server->private->review, 0);
}

static void on_roster_changed(void *owner)
{
	server_review_soon(owner);
}

static void lose_node(struct server *server, uint32_t node,
		      const struct report *why)
{
	struct report **gone = &server->private->gone[node];

	if (*gone)
		return;
	*gone = must_calloc(1, sizeof(*why));
	**gone = *why;
	if (server->job->surviving && why->kind == REPORT_FATAL) {
		(*gone)->kind = REPORT_NOTICE;
		(*gone)->cause = CAUSE_SURVIVED;
	}
	server_review_soon(server);
}

const struct report *server_find_gone(const struct server *server,
				      uint32_t node)
{
	return server->private->gone[node];
}

static const struct report *find_gone(void *owner, uint32_t node)
{
	return server_find_gone(owner, node);
}

void server_give_up_on(struct server *server, uint32_t node,
		       const struct report *why)
{
	lose_node(server, node, why);
	courier_forget(server->private->courier, node);
}

const struct report *server_await(struct server *server, uint32_t node)
{
	struct server_private *private = server->private;
	uint32_t limit_s = server->job->silence_limit_s;
	struct report why;

	if (private->gone[node] ||
	    courier_await(private->courier, node, now_ms()) < limit_s * 1000ULL)
		return private->gone[node];
	why = report_make(
		REPORT_FATAL, 1,
		"%s has not answered %s for %u s (WireupTimeout), and ranks wait for it",
		server->job->layout.nodes[node].name, server->own->name,
		limit_s);
	server_give_up_on(server, node, &why);
	return private->gone[node];
}

static void on_awaiting(void *owner, uint32_t node)
{
	server_await(owner, node);
}

static const struct report *find_absent(void *owner,
					const struct subject *subject)
{
	const struct server *server = owner;

	return roster_find_absent(server->roster, subject);
}

struct collective *server_enter(struct server *server,
				const struct subject *subject,
				struct reader data, collective_done_fn *done,
				void *waiter)
{
	struct collective *collective = collective_enter(
		server->private->collectives, subject, data, done, waiter);

	if (collective)
		server_start_ticking(server);
	return collective;
}

void server_fence_begun(struct server *server, enum protocol protocol,
			uint32_t program)
{
	struct server_private *private = server->private;

	if (program <= private->fenced_programs[protocol])
		return;
	private->fenced_programs[protocol] = program;
	private->stalled_protocol = protocol;
	loop_after(server->loop, &private->stall, STALL_NOTICE_S * 1000);
}

static void on_stall(void *owner)
{
	struct server *server = owner;
	enum protocol protocol = server->private->stalled_protocol;
	struct blob *which = blob_create();

	blob_put_u32(which, protocol);
	blob_put_u32(which, server->private->fenced_programs[protocol]);
	server_tell_hub(server, FRAME_STALLED, which);
}

void server_fence_ended(struct server *server, const struct outcome *outcome,
			uint64_t entered_us)
{
	loop_cancel(server->loop, &server->private->stall);
	if (server->job->tracing && !outcome->failure &&
	    server->private->traced_fences++ < TRACED_FENCES_MAX)
		server_tell_hub(
			server, FRAME_SPAN,
			span_encode(SPAN_FENCE, outcome->id, entered_us));
}

static bool awaits_reaping(void *owner, uint32_t task)
{
	const struct server *server = owner;

	return server->is_zombie && server->is_zombie(server->job->pids[task]);
}

static void on_joined(void *owner, uint32_t rank)
{
	struct server *server = owner;

	tell_of_use(server, true);
	/* Its parent may wait for just this. */
	if (server->job->spawn)
		server_review_soon(server);
	if (server->job->tracing)
		server_tell_hub(server, FRAME_SPAN,
				span_encode(SPAN_INIT, rank, now_us()));
}

static void answer_census(struct server *server, struct reader question)
{
	struct blob *answer = blob_create();
	struct waits waits = { 0 };

	blob_put_u32(answer, take_u32(&question));
	for (uint32_t task = 0;
	     task < server->own->rank_count && answer->size < FRAME_PAYLOAD_MAX;
	     task++)
		blob_put_u32(answer, roster_standing(server->roster, task));
	EACH_FRONT(server, each)
		if (each->front->list_waits)
			each->front->list_waits(each->front->owner, &waits);
	waits_encode(&waits, answer);
	server_tell_hub(server, FRAME_RANKS, answer);
}

static void lose_rude_node(struct server *server, uint32_t node)
{
	struct report why = report_make(
		REPORT_FATAL, 1, "%s sent %s a malformed message",
		server->job->layout.nodes[node].name, server->own->name);

	lose_node(server, node, &why);
}

/* The node's other messages are lost with the one that is cut short. */
static void refuse_flood(struct server *server, uint32_t node)
{
	struct report why = report_make(
		REPORT_FATAL, 1,
		"more than the limit of %zu MiB is on its way to %s at once",
		EXCHANGE_MAX >> 20, server->own->name);

	server_report(server, &why);
	lose_node(server, node, &why);
}

static bool pass_to_front(struct server *server, uint32_t type, uint32_t node,
			  struct blob *message)
{
	EACH_FRONT(server, each) {
		const struct front *front = each->front;

		if (type >= front->first_message && type <= front->last_message)
			return front->receive(front->owner, node, message);
	}
	return false;
}

static void on_message(void *owner, uint32_t node, struct blob *message)
{
	struct server *server = owner;
	struct reader reader = blob_reader(message);
	uint32_t type = take_u32(&reader);
	bool valid;

	if (type <= MESSAGE_FAIL)
		valid = collectives_receive(server->private->collectives, node,
					    message);
	else
		valid = pass_to_front(server, type, node, message);
	if (!valid)
		lose_rude_node(server, node);
	if (type != MESSAGE_DOWN)
		server_start_ticking(server);
}

static void on_task_exit(struct server *server, const struct frame *frame)
{
	struct reader payload = frame->payload;
	int wait_status = (int)take_u32(&payload);

	EACH_FRONT(server, each)
		if (each->front->task_exiting)
			each->front->task_exiting(each->front->owner,
						  frame->node);
	roster_task_exited(server->roster, frame->node, wait_status);
}

void server_receive(struct server *server, const struct frame *frame)
{
	struct server_private *private = server->private;
	struct report why;

	if (frame->type == FRAME_CENSUS) {
		answer_census(server, frame->payload);
		return;
	}
	if (frame_is_for_services(frame->type) && frame->node == NODE_HUB) {
		EACH_FRONT(server, each)
			if (each->front->from_hub)
				each->front->from_hub(each->front->owner,
						      frame);
		return;
	}
	if (frame->type == FRAME_TASK_EXIT) {
		if (frame->node < server->own->rank_count)
			on_task_exit(server, frame);
		return;
	}
	if (frame->node >= server->job->layout.node_count ||
	    private->gone[frame->node])
		return;
	if (frame->type == FRAME_GONE && report_decode(frame->payload, &why)) {
		why.culprit = frame->node;
		lose_node(server, frame->node, &why);
	} else if (frame->type == FRAME_STREAM) {
		EACH_FRONT(server, each)
			if (each->front->from_node)
				each->front->from_node(each->front->owner,
						       frame);
	} else if (courier_arriving(private->courier) + frame->payload.size >
		   MESSAGE_MAX) {
		refuse_flood(server, frame->node);
	} else if (!courier_receive(private->courier, frame)) {
		lose_rude_node(server, frame->node);
	}
	if (private->gone[frame->node])
		courier_forget(private->courier, frame->node);
	settle_if_done(server);
}

static struct listed_front *list_front(struct server *server)
{
	struct listed_front *listed = must_calloc(1, sizeof(*listed));

	LL_APPEND(server->private->all, listed);
	return listed;
}

void server_add_service(struct server *server, const struct front *service)
{
	struct listed_front *listed = list_front(server);

	listed->copy = *service;
	listed->front = &listed->copy;
}

struct server *server_create(const struct job *job, struct loop *loop,
			     frame_sender *send, void *owner)
{
	struct server *server = must_calloc(1, sizeof(*server));
	struct server_private *private = must_calloc(1, sizeof(*private));

	server->job = job;
	server->own = &job->layout.nodes[job->node];
	server->name = must_format(NAMESPACE_FORMAT, job->job_id, job->step_id);
	server->loop = loop;
	apps_find(&server->apps, job);
	server->roster = roster_create(&(struct roster_setup){
		.job = job,
		.loop = loop,
		.owner = server,
		.report = on_report,
		.joined = on_joined,
		.changed = on_roster_changed,
		.awaits_reaping = awaits_reaping,
	});
	server->private = private;
	for (int i = 0; i < PROTOCOL_COUNT; i++)
		list_front(server)->front = &server->fronts[i];
	private->send = send;
	private->owner = owner;
	private->courier = courier_create(&(struct courier_setup){
		.owner = server,
		.send = send_frame,
		.deliver = on_message,
	});
	private->tuning = default_tuning;
	private->collectives = collectives_create(&(struct collectives_setup){
		.layout = &job->layout,
		.node = job->node,
		.tuning = &private->tuning,
		.owner = server,
		.send = on_send,
		.find_absent = find_absent,
		.find_gone = find_gone,
		.awaiting = on_awaiting,
		.failing = on_report,
	});
	private->gone = must_calloc(job->layout.node_count, sizeof(void *));
	private->tick = (struct timer){ .expired = tick, .owner = server };
	private->review = (struct timer){ .expired = review, .owner = server };
	private->stall = (struct timer){ .expired = on_stall, .owner = server };
	return server;
}

void server_tune(struct server *server, const struct tuning *tuning)
{
	server->private->tuning = *tuning;
}

void server_destroy(struct server *server)
{
	struct server_private *private = server->private;
	struct listed_front *listed, *next;

	EACH_FRONT(server, each)
		if (each->front->destroy)
			each->front->destroy(each->front->owner);
	LL_FOREACH_SAFE(private->all, listed, next)
		free(listed);
	loop_cancel(server->loop, &private->tick);
	loop_cancel(server->loop, &private->review);
	loop_cancel(server->loop, &private->stall);
	collectives_destroy(private->collectives);
	courier_destroy(private->courier);
	for (uint32_t node = 0; node < server->job->layout.node_count; node++)
		free(private->gone[node]);
	free(private->gone);
	free(private);
	roster_destroy(server->roster);
	apps_clear(&server->apps);
	free(server->name);
	free(server);
}

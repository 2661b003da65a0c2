#include "node/life.h"

#include <errno.h>
#include <string.h>

#include "common/insight.h"
#include "common/loopback.h"
#include "glue/output.h"
#include "node/reach.h"

enum {
	LEAVE_PATIENCE_MS = 2000,
	SETTLE_PATIENCE_MS = 2000,
	BLAME_WAIT_MS = 10000,
	/* A rank may notice its server's death, and exit, before we do. */
	DEATH_OVERLAP_MS = 1000,
};

static void tell_hub(struct node *node, enum frame_type type,
		     struct blob *payload)
{
	if (node->mesh)
		link_send_blob(mesh_hub_link(node->mesh), type, NODE_HUB,
			       payload);
	else
		blob_drop(payload);
}

static void trace(struct node *node, enum span_kind kind, uint64_t start)
{
	if (node->step->ticket.tracing)
		tell_hub(node, FRAME_SPAN, span_encode(kind, 0, start));
}

static void quit_if_done(struct node *node)
{
	if (node->slurm_is_done && node->has_left)
		worker_quit(node->worker);
}

void life_on_left(void *owner)
{
	struct node *node = owner;

	node->has_left = true;
	quit_if_done(node);
}

static void leave(struct node *node, const struct report *why)
{
	node->state = NODE_LEAVING;
	loop_close(node->loop, &node->pmix_listener);
	loop_after(node->loop, &node->deadline, LEAVE_PATIENCE_MS);
	if (node->mesh)
		mesh_leave(node->mesh, why);
	else
		life_on_left(node);
}

/* Blames a task that failed, if there is one. */
static void leave_unused(struct node *node)
{
	const struct step *step = node->step;
	uint32_t task = step->task_count;
	int wait_status = 0;
	struct report why;

	while (task && !wait_status)
		tasks_status(node->tasks, --task, &wait_status);
	why = report_exit(step->ranks[task], step->node_name, wait_status,
			  "before it initialized, and other ranks wait for it");
	if (!wait_status || node->hub_is_lost) {
		leave(node, &why);
		return;
	}
	node->state = NODE_BLAMED;
	node->fault = why;
	loop_close(node->loop, &node->pmix_listener);
	loop_after(node->loop, &node->deadline, BLAME_WAIT_MS);
	tell_hub(node, FRAME_SETTLED, blob_create());
	mesh_withdraw(node->mesh, &why);
}

void life_listen_to_ranks(struct node *node, bool listening)
{
	tasks_listen(node->tasks, listening);
	if (node->pmix_listener.fd >= 0)
		loop_watch(node->loop, &node->pmix_listener,
			   listening ? EPOLLIN : 0);
}

/* Ranks are left waiting until they are killed, or they might run on alone. */
static void fail_for_fault(struct node *node)
{
	verdict_report(node->verdict, &node->fault);
	tasks_close_ends(node->tasks);
	if (node->step->spared) {
		loop_close(node->loop, &node->pmix_listener);
		tasks_close_channels(node->tasks);
	} else {
		life_listen_to_ranks(node, false);
	}
}

static bool output_needs_server(const struct node *node)
{
	return step_is_forwarded(node->step) &&
	       tasks_are_present(node->tasks) && !node->server_is_settled;
}

/* By itself a fault ends nothing: the step may never need wireup. */
void life_become_faulty(struct node *node, struct report fault)
{
	node->state = NODE_FAULTY;
	node->fault = fault;
	link_close(server_process_link(node->server));
	life_listen_to_ranks(node, true);
	if (node->mesh)
		mesh_withdraw(node->mesh, &fault);
	if (output_needs_server(node))
		fail_for_fault(node);
	if (tasks_have_exited(node->tasks))
		leave(node, &fault);
}

static void start_server(struct node *node)
{
	step_bind_to_job_cpus(node->step);
	if (server_process_start(node->server, node->tasks,
				 node->pmix_listener.fd))
		node->state = NODE_SERVING;
	else
		life_become_faulty(
			node,
			report_make(REPORT_FATAL, 1,
				    "cannot start %s on %s: %s", SERVER_PATH,
				    node->step->node_name, strerror(errno)));
}

static void wake(struct node *node)
{
	struct report why;

	if (node->state != NODE_DORMANT)
		return;
	node->state = NODE_WAKING;
	node->woken_at = now_us();
	life_listen_to_ranks(node, false);
	if (node->step->node_count > 1 &&
	    !reach_listen(node->step, node->mesh, &why))
		life_become_faulty(node, why);
	else if (tasks_are_present(node->tasks))
		start_server(node);
}

void life_on_rank_spoke(void *owner)
{
	struct node *node = owner;

	if (node->state == NODE_FAULTY)
		fail_for_fault(node);
	else
		wake(node);
}

/* Any user can call, and only the job's own may have an effect. */
void life_on_pmix_call(void *owner, uint32_t events)
{
	struct node *node = owner;

	if (loopback_screen_callers(node->pmix_listener.fd, node->step->uid) !=
	    CALLER_STRANGER)
		life_on_rank_spoke(node);
}

void life_on_all_present(void *owner)
{
	struct node *node = owner;

	trace(node, SPAN_LAUNCH, node->started_at);
	if (node->state == NODE_WAKING)
		start_server(node);
	else if (step_is_forwarded(node->step))
		life_on_rank_spoke(node);
}

static void stop_server(struct node *node)
{
	node->state = NODE_STOPPING_SERVER;
	loop_cancel(node->loop, &node->deadline);
	server_process_stop(node->server);
}

/* srun closes the hub's link as the step ends. */
static void stop_server_if_unneeded(struct node *node)
{
	if (node->state != NODE_SERVING || !node->hub_is_lost ||
	    !tasks_have_exited(node->tasks))
		return;
	if (node->server_is_settled)
		stop_server(node);
	else if (!node->had_last_chance)
		loop_after(node->loop, &node->deadline, SETTLE_PATIENCE_MS);
	node->had_last_chance = true;
}

void life_on_deadline(void *owner)
{
	struct node *node = owner;

	/* Until Slurm is done, it may still be taking output from the server.
	 */
	if (node->state == NODE_SERVING && step_is_forwarded(node->step) &&
	    !node->slurm_is_done && !node->hub_is_lost)
		loop_after(node->loop, &node->deadline, SETTLE_PATIENCE_MS);
	else if (node->state == NODE_SERVING)
		stop_server(node);
	else if (node->state == NODE_BLAMED)
		leave(node, &node->fault);
	else
		life_on_left(node);
}

static void on_last_task_exited(struct node *node)
{
	int signal = tasks_common_signal(node->tasks);

	if (signal && node->mesh)
		link_send_u32(mesh_hub_link(node->mesh), FRAME_SIGNALLED,
			      NODE_HUB, signal);
	if (node->state == NODE_SERVING) {
		loop_after(node->loop, &node->deadline,
			   node->step->settings.site.linger_s * 1000);
		stop_server_if_unneeded(node);
	} else if (node->state == NODE_FAULTY) {
		leave(node, &node->fault);
	} else {
		leave_unused(node);
	}
}

static void note_bad_exit(struct node *node, uint32_t task, int wait_status)
{
	const struct step *step = node->step;
	struct report exit =
		report_exit(step->ranks[task], step->node_name, wait_status,
			    "just before SIGTERM ended other ranks");

	if (!node->task_failed_ms)
		tell_hub(node, FRAME_BAD_EXIT, report_encode(&exit));
	node->task_failed_ms = now_ms();
}

static void hurry_output(struct node *node)
{
	if (!node->output_is_hurried)
		output_send_at_once();
	node->output_is_hurried = true;
}

void life_on_task_exited(void *owner, uint32_t task, int wait_status)
{
	struct node *node = owner;

	/* Job control may have killed a rank of any step, which has gone on. */
	if (node->server_was_ready)
		hurry_output(node);
	link_send_u32(server_process_link(node->server), FRAME_TASK_EXIT, task,
		      wait_status);
	if (wait_status)
		note_bad_exit(node, task, wait_status);
	/* With its server dead, nobody else would end the step after it. */
	if (node->state == NODE_FAULTY && node->server_is_in_use && wait_status)
		verdict_report(node->verdict, &node->fault);
	if (tasks_have_exited(node->tasks))
		on_last_task_exited(node);
}

/* The server runs as the user, and is trusted no more than a rank. */
void life_on_server_frame(void *owner, const struct frame *frame)
{
	struct node *node = owner;
	struct reader payload = frame->payload;
	struct report report;

	if (frame_is_between_servers(frame->type)) {
		if (frame->node < node->step->node_count &&
		    frame->node != node->step->node)
			mesh_send(node->mesh, frame);
	} else if (frame->type == FRAME_REPORT) {
		if (report_decode(payload, &report))
			verdict_report(node->verdict, &report);
	} else if (frame->type == FRAME_READY) {
		if (node->step->settings.site.surviving)
			hurry_output(node);
		node->server_was_ready = true;
		tasks_close_channels(node->tasks);
		tasks_close_ends(node->tasks);
		trace(node, SPAN_SERVER_START, node->woken_at);
	} else if (frame->type == FRAME_IN_USE) {
		node->server_is_in_use = take_u32(&payload);
	} else if (frame_is_for_services(frame->type) ||
		   (frame->type >= FRAME_SETTLED &&
		    frame->type <= FRAME_SPAN)) {
		node->server_is_settled |= frame->type == FRAME_SETTLED;
		link_forward(mesh_hub_link(node->mesh), frame, NODE_HUB);
		stop_server_if_unneeded(node);
	}
}

void life_on_server_ended(void *owner, const char *last_words)
{
	struct node *node = owner;
	const char *name = node->step->node_name;
	struct report why;

	if (node->state == NODE_STOPPING_SERVER) {
		why = report_make(
			REPORT_NOTICE, 1,
			"every rank on %s exited more than WireupLinger=%u s before it was needed",
			name, node->step->settings.site.linger_s);
		leave(node, &why);
		return;
	}
	why = report_make(
		REPORT_FATAL, 1, "wireup-server on %s %s: %s", name,
		node->server_was_ready ? "has died" : "cannot start",
		*last_words
			? last_words
			: "it was killed or crashed; is the job short of memory?");
	verdict_log(node->verdict, &why);
	if (node->server_was_ready && node->step->settings.site.surviving &&
	    node->step->node_count > 1) {
		/* The other nodes take its ranks for dead. */
		verdict_carry_out(node->verdict);
	} else if (node->server_was_ready && !output_needs_server(node)) {
		struct report news = why;

		if (!node->server_is_in_use ||
		    now_ms() - node->task_failed_ms > DEATH_OVERLAP_MS)
			news.kind = REPORT_NOTICE;
		verdict_report(node->verdict, &news);
	}
	life_become_faulty(node, why);
}

static void answer_ping(struct node *node, uint32_t peer)
{
	if (!link_is_backed_up(mesh_hub_link(node->mesh)))
		mesh_send(node->mesh,
			  &(struct frame){ .type = FRAME_PONG, .node = peer });
}

void life_on_mesh_frame(void *owner, const struct frame *frame)
{
	struct node *node = owner;
	struct report report;

	/* Tasks that are slow to start make the node late, and not silent. */
	if (frame->type == FRAME_PING && frame->node != NODE_HUB &&
	    node->state == NODE_WAKING)
		answer_ping(node, frame->node);
	else if (frame->node != NODE_HUB || frame_is_for_services(frame->type))
		link_forward(server_process_link(node->server), frame,
			     frame->node);
	else if (frame->type == FRAME_WAKE)
		wake(node);
	else if (frame->type == FRAME_HOLD)
		verdict_hold(node->verdict);
	else if (frame->type == FRAME_END_STEP)
		verdict_carry_out(node->verdict);
	else if (frame->type == FRAME_CENSUS)
		answer_census(node->step, node->tasks, frame->payload,
			      mesh_hub_link(node->mesh),
			      node->state == NODE_SERVING
				      ? server_process_link(node->server)
				      : NULL);
	else if (frame->type == FRAME_LOG &&
		 report_decode(frame->payload, &report))
		verdict_log(node->verdict, &report);
}

void life_on_peer_gone(void *owner, uint32_t peer, const struct report *why)
{
	struct node *node = owner;

	link_send_report(server_process_link(node->server), FRAME_GONE, peer,
			 why);
}

void life_on_hub_lost(void *owner, const char *why)
{
	struct node *node = owner;

	node->hub_is_lost = true;
	verdict_lose_hub(node->verdict);
	if (node->state == NODE_DORMANT)
		life_become_faulty(node,
				   report_make(REPORT_FATAL, 1,
					       "%s cannot link to srun: %s",
					       node->step->node_name, why));
	else if (node->state == NODE_BLAMED)
		loop_after(node->loop, &node->deadline, 0);
	stop_server_if_unneeded(node);
}

void life_on_stop(void *owner)
{
	struct node *node = owner;

	node->slurm_is_done = true;
	tasks_finish(node->tasks);
	quit_if_done(node);
}

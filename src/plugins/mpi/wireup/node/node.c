#include "node/node.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/insight.h"
#include "common/loopback.h"
#include "glue/output.h"
#include "glue/worker.h"
#include "net/mesh.h"
#include "node/inquiry.h"
#include "node/reach.h"
#include "node/server_process.h"
#include "node/verdict.h"

enum {
	/* What waits in slurmstepd, whatever the server or a peer sends. */
	TO_SERVER_LIMIT = 8 * WINDOW_SIZE,
	/* Those that one exchange sends to, in the ring of 65,536 nodes. */
	FAN_OUT_MAX = 16,
	/* Half is more than those take: silent nodes hold up no report. */
	TO_MESH_LIMIT = 2 * (FAN_OUT_MAX + 2) * WINDOW_SIZE,
	LEAVE_PATIENCE_MS = 2000,
	SETTLE_PATIENCE_MS = 2000,
	BLAME_WAIT_MS = 10000,
	/* A rank may notice its server's death, and exit, before we do. */
	DEATH_OVERLAP_MS = 1000,
};

enum node_state {
	/* Nobody has needed the server: all that a plain step costs. */
	NODE_DORMANT,
	/* The server is needed, and starts once all tasks are present. */
	NODE_WAKING,
	NODE_SERVING,
	NODE_STOPPING_SERVER,
	/* There is no server, and a rank that asks for it ends the step. */
	NODE_FAULTY,
	/*
	 * A task failed unheard: the hub may yet want that in this node's log.
	 */
	NODE_BLAMED,
	NODE_LEAVING,
};

struct node {
	const struct step *step;
	enum node_state state;
	struct worker *worker;
	struct loop *loop;
	struct tasks *tasks;
	struct server_process *server;
	/* NULL when the hub never started. */
	struct mesh *mesh;
	struct verdict *verdict;
	struct inquiry_desk *desk;
	struct backlog to_server, to_mesh;
	/*
	 * Its port must be in the tasks' environment before there is a server.
	 */
	struct watch pmix_listener;
	struct sockaddr_storage pmix_address;
	char *port_range_text;

	uint64_t started_at, woken_at, task_failed_ms;
	struct report fault;
	bool server_was_ready, server_is_in_use;
	bool server_is_settled, had_last_chance, output_is_hurried;
	bool hub_is_lost, has_left, slurm_is_done;
	/* Ends the lingering, and then the leaving. */
	struct timer deadline;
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

static void on_left(void *owner)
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
		on_left(node);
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

static void listen_to_ranks(struct node *node, bool listening)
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
		listen_to_ranks(node, false);
	}
}

static bool output_needs_server(const struct node *node)
{
	return step_is_forwarded(node->step) &&
	       tasks_are_present(node->tasks) && !node->server_is_settled;
}

/* By itself a fault ends nothing: the step may never need wireup. */
static void become_faulty(struct node *node, struct report fault)
{
	node->state = NODE_FAULTY;
	node->fault = fault;
	link_close(server_process_link(node->server));
	listen_to_ranks(node, true);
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
		become_faulty(node,
			      report_make(REPORT_FATAL, 1,
					  "cannot start %s on %s: %s",
					  SERVER_PATH, node->step->node_name,
					  strerror(errno)));
}

static void wake(struct node *node)
{
	struct report why;

	if (node->state != NODE_DORMANT)
		return;
	node->state = NODE_WAKING;
	node->woken_at = now_us();
	listen_to_ranks(node, false);
	if (node->step->node_count > 1 &&
	    !reach_listen(node->step, node->mesh, &why))
		become_faulty(node, why);
	else if (tasks_are_present(node->tasks))
		start_server(node);
}

static void on_rank_spoke(void *owner)
{
	struct node *node = owner;

	if (node->state == NODE_FAULTY)
		fail_for_fault(node);
	else
		wake(node);
}

/* Any user can call, and only the job's own may have an effect. */
static void on_pmix_call(void *owner, uint32_t events)
{
	struct node *node = owner;

	if (loopback_screen_callers(node->pmix_listener.fd, node->step->uid) !=
	    CALLER_STRANGER)
		on_rank_spoke(node);
}

static void on_all_present(void *owner)
{
	struct node *node = owner;

	trace(node, SPAN_LAUNCH, node->started_at);
	if (node->state == NODE_WAKING)
		start_server(node);
	else if (step_is_forwarded(node->step))
		on_rank_spoke(node);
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

static void on_deadline(void *owner)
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
		on_left(node);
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

static void on_task_exited(void *owner, uint32_t task, int wait_status)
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
static void on_server_frame(void *owner, const struct frame *frame)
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

static void on_server_ended(void *owner, const char *last_words)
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
	become_faulty(node, why);
}

static void answer_ping(struct node *node, uint32_t peer)
{
	if (!link_is_backed_up(mesh_hub_link(node->mesh)))
		mesh_send(node->mesh,
			  &(struct frame){ .type = FRAME_PONG, .node = peer });
}

static void on_mesh_frame(void *owner, const struct frame *frame)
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

static void on_peer_gone(void *owner, uint32_t peer, const struct report *why)
{
	struct node *node = owner;

	link_send_report(server_process_link(node->server), FRAME_GONE, peer,
			 why);
}

static void on_hub_lost(void *owner, const char *why)
{
	struct node *node = owner;

	node->hub_is_lost = true;
	verdict_lose_hub(node->verdict);
	if (node->state == NODE_DORMANT)
		become_faulty(node, report_make(REPORT_FATAL, 1,
						"%s cannot link to srun: %s",
						node->step->node_name, why));
	else if (node->state == NODE_BLAMED)
		loop_after(node->loop, &node->deadline, 0);
	stop_server_if_unneeded(node);
}

static void on_stop(void *owner)
{
	struct node *node = owner;

	node->slurm_is_done = true;
	tasks_finish(node->tasks);
	quit_if_done(node);
}

static const char *name_of(void *owner, uint32_t peer)
{
	const struct node *node = owner;

	return step_node_name(node->step, peer);
}

static const char *address_of(void *owner, uint32_t peer,
			      struct sockaddr_storage *address)
{
	const struct node *node = owner;

	return reach_peer(node->step, peer, address);
}

static struct mesh *create_mesh(struct node *node)
{
	const struct step *step = node->step;
	struct mesh_setup setup = {
		.loop = node->loop,
		.self.node = step->node,
		.node_count = step->node_count,
		.hub_address = step->srun_address,
		.port_range_text = node->port_range_text,
		.may_relay = step->settings.site.may_relay,
		.tracing = step->ticket.tracing,
		.fills = &node->to_mesh,
		.feeds = &node->to_server,
		.owner = node,
		.name_of = name_of,
		.address_of = address_of,
		.received = on_mesh_frame,
		.gone = on_peer_gone,
		.hub_lost = on_hub_lost,
		.left = on_left,
	};

	memcpy(setup.self.secret, step->ticket.secret, SECRET_SIZE);
	address_set_port(&setup.hub_address, step->ticket.hub_port);
	return mesh_create(&setup);
}

static bool assemble(struct node *node)
{
	const struct step *step = node->step;

	node->tasks = tasks_create(&(struct tasks_setup){
		.loop = node->loop,
		.step = step,
		.owner = node,
		.all_present = on_all_present,
		.spoke = on_rank_spoke,
		.exited = on_task_exited,
	});
	node->pmix_listener.fd = listen_on_loopback(&node->pmix_address);
	if (!node->tasks || node->pmix_listener.fd < 0)
		return false;
	node->server = server_process_create(&(struct server_process_setup){
		.loop = node->loop,
		.step = step,
		.fills = &node->to_server,
		.feeds = &node->to_mesh,
		.owner = node,
		.received = on_server_frame,
		.ended = on_server_ended,
	});
	if (step->ticket.hub_port)
		node->mesh = create_mesh(node);
	node->verdict =
		verdict_create(node->loop, step, node->tasks,
			       node->mesh ? mesh_hub_link(node->mesh) : NULL);
	listen_to_ranks(node, true);
	if (node->mesh)
		node->desk = inquiry_desk_open(node->loop, step,
					       mesh_hub_link(node->mesh));
	else
		become_faulty(node, reach_report_no_hub(step));
	return true;
}

static void destroy(struct node *node)
{
	inquiry_desk_close(node->desk);
	if (node->server) {
		verdict_destroy(node->verdict);
		server_process_destroy(node->server);
	}
	if (node->mesh)
		mesh_destroy(node->mesh);
	if (node->tasks)
		tasks_destroy(node->tasks);
	loop_close(node->loop, &node->pmix_listener);
	loop_cancel(node->loop, &node->deadline);
	worker_destroy(node->worker);
	free(node->port_range_text);
	free(node);
}

struct node *node_start(const struct step *step)
{
	struct node *node = must_calloc(1, sizeof(*node));
	struct worker *worker = worker_create(on_stop, node);

	if (!worker) {
		free(node);
		return NULL;
	}
	*node = (struct node){
		.step = step,
		.worker = worker,
		.loop = worker_loop(worker),
		.to_server.limit = TO_SERVER_LIMIT,
		.to_mesh.limit = TO_MESH_LIMIT,
		.pmix_listener = { .ready = on_pmix_call, .owner = node },
		.started_at = now_us(),
		.port_range_text = port_plan_describe(&step->node_ports),
		.deadline = { .expired = on_deadline, .owner = node },
	};
	if (assemble(node) && worker_start(worker))
		return node;
	destroy(node);
	return NULL;
}

void node_stop(struct node *node)
{
	worker_stop(node->worker);
	destroy(node);
}

uint16_t node_pmix_port(const struct node *node)
{
	return address_port(&node->pmix_address);
}

bool node_check_in(const struct node *node, uint32_t task, int channel,
		   const struct diversion *diversion)
{
	return tasks_check_in(node->tasks, task, channel, diversion);
}

#include "server/stream/switchboard.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/stream/ends.h"
#include "server/post.h"
#include "server/stream/input.h"
#include "server/stream/output.h"

/* Any of the three may be NULL. */
struct task {
	struct switchboard *switchboard;
	uint32_t rank;
	struct input *input;
	struct output *outputs[2];
	/* NULL once it has ended. */
	struct source *diagnostics;
};

/* A message from this node to itself. */
struct echo {
	struct echo *prev, *next;
	struct blob *message;
};

struct switchboard {
	struct server *server;
	/* All three are NULL unless the step is forwarded. */
	struct task *tasks, *end;
	struct sources *sources;
	uint32_t running;
	struct stream_user follower, feeder;
	struct echo *echoes;
	struct timer echo, resume;
	bool is_ending, is_closed;
};

static void send_message(void *owner, struct stream_peer to,
			 struct blob *message)
{
	struct switchboard *switchboard = owner;
	struct server *server = switchboard->server;
	struct echo *echo;

	if (switchboard->is_closed) {
		blob_drop(message);
	} else if (to.step != server->job->step_id) {
		post_send(server, (struct party){ to.step, to.node },
			  LETTER_STREAM, message);
	} else if (to.node == NODE_HUB) {
		server_tell_hub(server, FRAME_VIEWER, message);
	} else if (to.node != server->job->node) {
		server_tell_node(server, to.node, FRAME_STREAM, message);
	} else {
		echo = must_calloc(1, sizeof(*echo));
		echo->message = message;
		DL_APPEND(switchboard->echoes, echo);
		loop_after(server->loop, &switchboard->echo, 0);
	}
}

struct stream_route switchboard_route(struct switchboard *switchboard)
{
	return (struct stream_route){ switchboard, send_message };
}

static bool is_busy(void *owner)
{
	const struct switchboard *switchboard = owner;

	for (struct task *task = switchboard->tasks; task != switchboard->end;
	     task++)
		for (size_t i = 0; i < COUNT_OF(task->outputs); i++)
			if (task->outputs[i] &&
			    output_is_open(task->outputs[i]))
				return true;
	return switchboard->sources && !switchboard->is_ending &&
	       !sources_are_acknowledged(switchboard->sources);
}

static void note_progress(struct switchboard *switchboard)
{
	server_start_ticking(switchboard->server);
	if (!switchboard->running)
		server_review_soon(switchboard->server);
}

static void resume_outputs(struct switchboard *switchboard)
{
	for (struct task *task = switchboard->tasks; task != switchboard->end;
	     task++)
		for (size_t i = 0; i < COUNT_OF(task->outputs); i++)
			if (task->outputs[i])
				output_resume(task->outputs[i]);
}

static void resume(void *owner)
{
	resume_outputs(owner);
	note_progress(owner);
}

static void resume_soon(struct switchboard *switchboard)
{
	loop_after(switchboard->server->loop, &switchboard->resume, 0);
}

/* srun would not wait long for a slow sink to take the last lines. */
static bool tick(void *owner)
{
	struct switchboard *switchboard = owner;
	bool waiting;

	if (!switchboard->sources ||
	    sources_are_acknowledged(switchboard->sources))
		return false;
	waiting = sources_tick(switchboard->sources, now_ms());
	if (waiting && !switchboard->running && !switchboard->is_ending)
		server_tell_hub(switchboard->server, FRAME_DRAINING,
				blob_create());
	resume_soon(switchboard);
	return waiting;
}

static struct input *input_of(const struct switchboard *switchboard,
			      uint32_t rank)
{
	const struct job *job = switchboard->server->job;

	if (rank >= job->layout.rank_count ||
	    job->layout.node_of[rank] != job->node)
		return NULL;
	return switchboard->tasks[job->layout.place_of[rank]].input;
}

static void feed(struct switchboard *switchboard, struct stream_peer from,
		 const struct stream_message *message)
{
	struct stream_route route = switchboard_route(switchboard);
	struct input *input = NULL;
	struct fragment fragment;
	uint32_t sequence;

	if (message->kind != STREAM_FRAGMENT) {
		for (struct task *task = switchboard->tasks;
		     task != switchboard->end; task++)
			if (task->input)
				input_receive(task->input, from, message);
		return;
	}
	if (fragment_read(message->rest, &sequence, &fragment))
		input = input_of(switchboard, fragment.rank);
	if (!input || !input_receive(input, from, message))
		stream_tell(&route, from, STREAM_LEAVE);
}

static void receive(struct switchboard *switchboard, struct party sender,
		    struct reader bytes)
{
	struct stream_route route = switchboard_route(switchboard);
	struct stream_peer from = { sender.step, sender.node, 0 };
	struct stream_message message;
	const struct stream_user *user;
	bool is_pushed;

	if (!stream_message_read(bytes, &message))
		return;
	from.flow = message.flow;
	is_pushed = from.flow & FLOW_PUSHED;
	user = is_pushed ? &switchboard->feeder : &switchboard->follower;
	if (message.kind == STREAM_REFUSED ||
	    is_pushed == stream_is_from_sink(message.kind)) {
		if (user->owner)
			user->receive(user->owner, from, &message);
	} else if (!switchboard->tasks) {
		stream_tell(&route, from, STREAM_REFUSED);
	} else if (is_pushed) {
		feed(switchboard, from, &message);
	} else {
		sources_receive(switchboard->sources, from, &message);
		resume_soon(switchboard);
	}
}

static void receive_from_node(struct switchboard *switchboard, uint32_t node,
			      struct reader bytes)
{
	receive(switchboard,
		(struct party){ switchboard->server->job->step_id, node },
		bytes);
}

static struct blob *take_echo(struct switchboard *switchboard)
{
	struct echo *echo = switchboard->echoes;
	struct blob *message = echo->message;

	DL_DELETE(switchboard->echoes, echo);
	free(echo);
	return message;
}

static void on_echo(void *owner)
{
	struct switchboard *switchboard = owner;

	while (switchboard->echoes) {
		struct blob *message = take_echo(switchboard);

		receive_from_node(switchboard, switchboard->server->job->node,
				  blob_reader(message));
		blob_drop(message);
	}
}

/* What waits in a pipe as its task is killed might not reach srun any more. */
static void hurry(struct switchboard *switchboard)
{
	switchboard->is_ending = true;
	if (!switchboard->sources)
		return;
	sources_stop_waiting(switchboard->sources);
	resume_soon(switchboard);
}

static void on_frame(void *owner, const struct frame *frame)
{
	if (frame->type == FRAME_STREAM || frame->type == FRAME_VIEWER)
		receive_from_node(owner, frame->node, frame->payload);
	else if (frame->type == FRAME_ENDING)
		hurry(owner);
}

static void on_letter(void *owner, const struct letter *letter)
{
	if (letter->type == LETTER_STREAM)
		receive(owner, letter->from, letter->body);
}

static void forget(struct switchboard *switchboard,
		   bool (*is_gone)(void *context, struct stream_peer peer),
		   void *context)
{
	const struct stream_user users[] = { switchboard->follower,
					     switchboard->feeder };

	for (size_t i = 0; i < COUNT_OF(users); i++)
		if (users[i].owner)
			users[i].forget(users[i].owner, is_gone, context);
	for (struct task *task = switchboard->tasks; task != switchboard->end;
	     task++)
		if (task->input)
			input_forget(task->input, is_gone, context);
	if (switchboard->sources)
		sources_forget(switchboard->sources, is_gone, context);
}

static bool is_of_party(void *context, struct stream_peer peer)
{
	const struct party *party = context;

	return peer.step == party->step &&
	       (peer.node == party->node || party->node == NODE_HUB);
}

static void on_party_gone(void *owner, struct party party,
			  const struct report *why)
{
	forget(owner, is_of_party, &party);
	resume_soon(owner);
}

static bool is_lost_node(void *context, struct stream_peer peer)
{
	const struct server *server = context;

	return peer.step == server->job->step_id &&
	       peer.node < server->job->layout.node_count &&
	       server_find_gone(server, peer.node);
}

static void diagnose(struct task *task, const struct report *report)
{
	struct blob *line = blob_create();

	blob_print(line, "wireup: %s\n", report->text);
	if (task->diagnostics)
		source_put(task->diagnostics, blob_reader(line));
	blob_drop(line);
}

static void diagnose_exit(struct task *task, int wait_status)
{
	const struct server *server = task->switchboard->server;
	char *where = must_format("in step %u.%u", server->job->job_id,
				  server->job->step_id);
	struct report report =
		report_exit(task->rank, server->own->name, wait_status, where);

	if (wait_status)
		diagnose(task, &report);
	source_end(task->diagnostics);
	task->diagnostics = NULL;
	free(where);
}

static void review(void *owner)
{
	struct switchboard *switchboard = owner;
	int wait_status;

	forget(switchboard, is_lost_node, switchboard->server);
	resume_outputs(switchboard);
	for (struct task *task = switchboard->tasks; task != switchboard->end;
	     task++)
		if (task->diagnostics &&
		    roster_exit_status(switchboard->server->roster,
				       task - switchboard->tasks, &wait_status))
			diagnose_exit(task, wait_status);
}

/* A file is complete by the time that srun hears of the node's last task. */
static void on_task_exiting(void *owner, uint32_t index)
{
	struct switchboard *switchboard = owner;
	struct task *task;

	if (!switchboard->tasks)
		return;
	task = &switchboard->tasks[index];
	switchboard->running--;
	if (task->input)
		input_close(task->input);
	for (size_t i = 0; i < COUNT_OF(task->outputs); i++)
		if (task->outputs[i])
			output_drain(task->outputs[i]);
}

static void on_moved(void *owner)
{
	const struct task *task = owner;

	note_progress(task->switchboard);
}

static void on_output_failed(void *owner, int error)
{
	struct task *task = owner;
	struct server *server = task->switchboard->server;
	struct report report =
		report_make(REPORT_NOTICE, 1,
			    "cannot write the output of rank %u on %s: %s",
			    task->rank, server->own->name, strerror(error));

	diagnose(task, &report);
	server_report(server, &report);
}

static struct output *open_output(struct task *task, uint32_t tags,
				  int from_task, int to_slurm)
{
	struct switchboard *switchboard = task->switchboard;
	struct output_setup setup = {
		.loop = switchboard->server->loop,
		.from_task = from_task,
		.to_slurm = to_slurm,
		.source = sources_add(switchboard->sources, task->rank, tags),
		.owner = task,
		.moved = on_moved,
		.failed = on_output_failed,
	};

	if (from_task >= 0)
		return output_create(&setup);
	source_end(setup.source);
	return NULL;
}

static void open_task(struct task *task, int first_fd)
{
	struct switchboard *switchboard = task->switchboard;
	int ends[STDIO_ENDS];
	bool is_merged;

	for (int i = 0; i < STDIO_ENDS; i++)
		ends[i] = fcntl(first_fd + i, F_GETFD) < 0 ? -1 : first_fd + i;
	is_merged = ends[STDERR_FROM_TASK] < 0;
	task->outputs[0] =
		open_output(task, TAG_STDOUT | (is_merged ? TAG_STDERR : 0),
			    ends[STDOUT_FROM_TASK], ends[STDOUT_TO_SLURM]);
	if (!is_merged)
		task->outputs[1] =
			open_output(task, TAG_STDERR, ends[STDERR_FROM_TASK],
				    ends[STDERR_TO_SLURM]);
	task->diagnostics =
		sources_add(switchboard->sources, task->rank, TAG_DIAGNOSTICS);
	if (ends[STDIN_TO_TASK] >= 0)
		task->input = input_create(&(struct input_setup){
			.loop = switchboard->server->loop,
			.route = switchboard_route(switchboard),
			.to_task = ends[STDIN_TO_TASK],
			.from_slurm = ends[STDIN_FROM_SLURM],
			.may_be_null = switchboard->server->job->null_input,
		});
}

static void open_tasks(struct switchboard *switchboard, int first_fd)
{
	const struct layout_node *own = switchboard->server->own;

	switchboard->sources = sources_create(switchboard_route(switchboard));
	switchboard->tasks = must_calloc(own->rank_count, sizeof(struct task));
	switchboard->end = switchboard->tasks + own->rank_count;
	switchboard->running = own->rank_count;
	for (uint32_t i = 0; i < own->rank_count; i++) {
		struct task *task = &switchboard->tasks[i];

		task->switchboard = switchboard;
		task->rank = own->ranks[i];
		open_task(task, first_fd + (int)i * STDIO_ENDS);
	}
}

static void destroy(void *owner)
{
	struct switchboard *switchboard = owner;

	switchboard->is_closed = true;
	if (switchboard->follower.owner)
		switchboard->follower.destroy(switchboard->follower.owner);
	if (switchboard->feeder.owner)
		switchboard->feeder.destroy(switchboard->feeder.owner);
	for (struct task *task = switchboard->tasks; task != switchboard->end;
	     task++) {
		if (task->input)
			input_destroy(task->input);
		for (size_t i = 0; i < COUNT_OF(task->outputs); i++)
			if (task->outputs[i])
				output_destroy(task->outputs[i]);
	}
	if (switchboard->sources)
		sources_destroy(switchboard->sources);
	while (switchboard->echoes)
		blob_drop(take_echo(switchboard));
	loop_cancel(switchboard->server->loop, &switchboard->echo);
	loop_cancel(switchboard->server->loop, &switchboard->resume);
	free(switchboard->tasks);
	free(switchboard);
}

void switchboard_open(struct server *server, int first_fd)
{
	struct switchboard *switchboard = must_calloc(1, sizeof(*switchboard));

	*switchboard = (struct switchboard){
		.server = server,
		.echo = { .expired = on_echo, .owner = switchboard },
		.resume = { .expired = resume, .owner = switchboard },
	};
	if (server->job->forwarding)
		open_tasks(switchboard, first_fd);
	server_add_service(server, &(struct front){
					   .owner = switchboard,
					   .task_exiting = on_task_exiting,
					   .review = review,
					   .tick = tick,
					   .from_hub = on_frame,
					   .from_node = on_frame,
					   .is_busy = is_busy,
					   .destroy = destroy,
				   });
	post_listen(server, &(struct post_listener){ .owner = switchboard,
						     .letter = on_letter,
						     .gone = on_party_gone });
	server->switchboard = switchboard;
}

void switchboard_set_follower(struct switchboard *switchboard,
			      struct stream_user follower)
{
	switchboard->follower = follower;
}

void switchboard_set_feeder(struct switchboard *switchboard,
			    struct stream_user feeder)
{
	switchboard->feeder = feeder;
}

#include "inspect/viewer.h"

#include <grp.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/insight.h"
#include "inspect/ask.h"
#include "inspect/choice.h"
#include "inspect/inspect.h"

enum {
	GREETING_MAX = 256 * 1024 * 1024,
	/* The kernel's group for an id that has no meaning. */
	NO_GROUP = 65534,
};

void viewer_warn(const struct viewer *viewer, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	fprintf(stderr, "%s: step %s: %s\n", viewer->command, viewer->name,
		text);
	free(text);
}

static void take_greeting(struct viewer *viewer, const struct frame *frame)
{
	struct reader greeting;
	struct report why;

	if (frame->type == FRAME_GONE && report_decode(frame->payload, &why))
		viewer_fail(viewer, "%s", why.text);
	blob_put(viewer->greeting, frame->payload.data, frame->payload.size);
	if (frame->type == FRAME_CHUNK && viewer->greeting->size < GREETING_MAX)
		return;
	greeting = blob_reader(viewer->greeting);
	viewer->flow = take_u32(&greeting);
	layout_decode(&greeting, &viewer->layout);
	if (greeting.failed)
		viewer_fail(viewer, "its answer is malformed");
	viewer->is_greeted = true;
}

static bool is_on_node(void *context, struct stream_peer peer)
{
	return peer.node == *(const uint32_t *)context;
}

static bool is_any(void *context, struct stream_peer peer)
{
	return true;
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct viewer *viewer = owner;
	struct stream_message message;
	uint32_t node = frame->node;

	if (!viewer->is_greeted) {
		take_greeting(viewer, frame);
		if (viewer->is_greeted)
			viewer->greeted(viewer->owner);
	} else if (frame->type == FRAME_GONE) {
		report_decode(frame->payload, &viewer->loss);
		viewer->forget(viewer->owner, is_on_node, &node);
	} else if (!stream_message_read(frame->payload, &message)) {
		viewer_fail(viewer, "it has sent a malformed message");
	} else if (message.kind == STREAM_REFUSED) {
		viewer_fail(
			viewer,
			"it is not forwarded: start it with WIREUP_FORWARD=1");
	} else {
		viewer->received(viewer->owner,
				 (struct stream_peer){ 0, node, message.flow },
				 &message);
	}
}

static void on_ended(void *owner, const char *why)
{
	struct viewer *viewer = owner;

	if (!viewer->is_greeted)
		viewer_fail(viewer, "it has ended");
	viewer->loss = report_make(REPORT_NOTICE, 1, "the step has ended");
	viewer->forget(viewer->owner, is_any, NULL);
}

static const job_step_info_t *find_step(const struct viewer *viewer,
					const struct choice *choice,
					const job_step_info_response_msg_t *all)
{
	const job_step_info_t *found = NULL;

	for (uint32_t i = 0; i < all->job_step_count; i++) {
		const job_step_info_t *step = &all->job_steps[i];

		if (step->step_id.job_id == choice->job_id &&
		    choice_has(choice, step))
			found = step;
	}
	if (!found)
		viewer_fail(viewer, "no such step is running");
	return found;
}

/* All that comes from here on is the user's to make up. */
static void give_up_root(const struct viewer *viewer, uid_t user)
{
	if (user != geteuid() &&
	    (setgroups(0, NULL) || setresgid(NO_GROUP, NO_GROUP, NO_GROUP) ||
	     setresuid(user, user, user) || prctl(PR_SET_DUMPABLE, 0)))
		viewer_fail(viewer, "cannot become its user: %s",
			    strerror(errno));
}

static int reach(const struct viewer *viewer, const struct choice *choice)
{
	struct blob *purpose = blob_create();
	job_step_info_response_msg_t *all;
	const job_step_info_t *step;
	const char *problem;
	char *nodes;
	int fd = -1;

	slurm_init(NULL);
	if (list_steps(choice->job_id, &all))
		viewer_fail(viewer, "cannot list the steps: %s",
			    slurm_strerror(errno));
	step = find_step(viewer, choice, all);
	nodes = nodes_of_step(all, &step->step_id);
	blob_put_u32(purpose, INQUIRY_VIEW);
	problem = step_refusal(step);
	if (!problem)
		fd = ask_for_call(choice->job_id, choice->step_id, nodes,
				  purpose, &problem);
	if (problem)
		viewer_fail(viewer, "%s", problem);
	give_up_root(viewer, step->user_id);
	blob_drop(purpose);
	free(nodes);
	slurm_free_job_step_info_response_msg(all);
	return fd;
}

void viewer_open(struct viewer *viewer, int count, char *const *operands)
{
	struct choice choice = { NO_VAL, NO_VAL };

	if (count != 1 || !choice_read(operands[0], &choice) ||
	    choice.step_id == NO_VAL) {
		fprintf(stderr,
			"%s: give one JOB.STEP, such as 1234.0; squeue --steps lists them\n",
			viewer->command);
		exit(EXIT_USAGE);
	}
	viewer->name = must_format("%u.%u", choice.job_id, choice.step_id);
	viewer->loop = loop_create();
	if (!viewer->loop || sodium_init() < 0)
		viewer_fail(viewer, "cannot set up: %s", strerror(errno));
	viewer->greeting = blob_create();
	viewer->hub = link_create(&(struct link_setup){ .loop = viewer->loop,
							.owner = viewer,
							.received = on_frame,
							.ended = on_ended });
	link_attach(viewer->hub, reach(viewer, &choice));
	while (!viewer->is_greeted)
		loop_run(viewer->loop, true);
}

/* The hub then ends its flows. */
void viewer_close(struct viewer *viewer)
{
	link_destroy(viewer->hub);
	loop_destroy(viewer->loop);
	layout_clear(&viewer->layout);
	blob_drop(viewer->greeting);
	free(viewer->name);
}

static void send_message(void *owner, struct stream_peer to,
			 struct blob *message)
{
	struct viewer *viewer = owner;

	link_send_blob(viewer->hub, FRAME_VIEWER, to.node, message);
}

struct stream_route viewer_route(struct viewer *viewer)
{
	return (struct stream_route){ viewer, send_message };
}

void viewer_check_rank(const struct viewer *viewer, uint32_t rank)
{
	if (rank >= viewer->layout.rank_count)
		viewer_fail(viewer, "it has no rank %u: its last is %u", rank,
			    viewer->layout.rank_count - 1);
}

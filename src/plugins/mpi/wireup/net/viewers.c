#include "net/viewers.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/stream/stream.h"
#include "net/census.h"

enum {
	VIEWERS_MAX = 256,
	LAUNCH_POLL_MS = 20,
};

struct viewer {
	struct viewer *next;
	struct viewers *viewers;
	uint32_t flow;
	struct link *link;
	/* By node: whether it has been written to. NULL until the greeting. */
	bool *reached;
	struct timer greeting, removal;
};

struct viewers {
	struct viewers_setup setup;
	const struct office_setup *step;
	struct viewer *all;
	uint32_t last_flow;
};

static void tell_if_gone(const struct viewer *viewer, uint32_t node)
{
	const struct report *why =
		office_find_gone(viewer->viewers->setup.office, node);

	if (why && viewer->reached)
		link_send_report(viewer->link, FRAME_GONE, node, why);
}

static struct link *link_of(const struct viewers *viewers, uint32_t node)
{
	return viewers->setup.link_of(viewers->setup.owner, node);
}

static bool is_launching(const struct viewers *viewers)
{
	for (uint32_t node = 0; node < viewers->step->node_count; node++)
		if (!link_of(viewers, node) &&
		    !office_find_gone(viewers->setup.office, node))
			return true;
	return false;
}

static void greet(void *owner)
{
	struct viewer *viewer = owner;
	const struct office_setup *setup = viewer->viewers->step;
	struct blob *greeting;

	if (is_launching(viewer->viewers)) {
		loop_after(setup->loop, &viewer->greeting, LAUNCH_POLL_MS);
		return;
	}
	viewer->reached = must_calloc(setup->node_count, sizeof(bool));
	greeting = blob_create();
	blob_put_u32(greeting, viewer->flow);
	setup->encode_layout(setup->owner, greeting);
	send_in_chunks(viewer->link, greeting);
	blob_drop(greeting);
	for (uint32_t node = 0; node < setup->node_count; node++)
		tell_if_gone(viewer, node);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct viewer *viewer = owner;
	struct link *node = link_of(viewer->viewers, frame->node);

	if (!node || !viewer->reached || frame->type != FRAME_VIEWER)
		return;
	/* It takes a server even to say that nothing is forwarded. */
	if (!viewer->reached[frame->node])
		link_send(node, FRAME_WAKE, NODE_HUB, (struct slice){ 0 });
	viewer->reached[frame->node] = true;
	link_forward(node, frame, NODE_HUB);
}

static void remove_viewer(void *owner)
{
	struct viewer *viewer = owner;
	struct loop *loop = viewer->viewers->step->loop;

	LL_DELETE(viewer->viewers->all, viewer);
	loop_cancel(loop, &viewer->greeting);
	loop_cancel(loop, &viewer->removal);
	link_destroy(viewer->link);
	free(viewer->reached);
	free(viewer);
}

/* It may have been killed, so the hub takes leave in its name. */
static void on_ended(void *owner, const char *why)
{
	struct viewer *viewer = owner;
	const struct office_setup *setup = viewer->viewers->step;

	for (uint32_t i = 0; viewer->reached && i < setup->node_count; i++) {
		struct link *node = link_of(viewer->viewers, i);

		if (!node || !viewer->reached[i])
			continue;
		link_send_blob(
			node, FRAME_VIEWER, NODE_HUB,
			stream_message_start(viewer->flow, STREAM_LEAVE));
		link_send_blob(node, FRAME_VIEWER, NODE_HUB,
			       stream_message_start(viewer->flow | FLOW_PUSHED,
						    STREAM_QUIT));
	}
	loop_after(setup->loop, &viewer->removal, 0);
}

static void turn_away(struct viewer *viewer)
{
	struct report why =
		report_make(REPORT_NOTICE, 1, "it has the limit of %d viewers",
			    VIEWERS_MAX);

	link_send_report(viewer->link, FRAME_GONE, NODE_HUB, &why);
	link_finish(viewer->link);
}

void viewers_adopt(struct viewers *viewers, int fd)
{
	struct viewer *viewer = must_calloc(1, sizeof(*viewer));
	const struct viewer *other;
	int count;

	*viewer = (struct viewer){
		.viewers = viewers,
		.flow = ++viewers->last_flow & ~FLOW_PUSHED,
		.link = link_create(&(struct link_setup){
			.loop = viewers->step->loop,
			.owner = viewer,
			.received = on_frame,
			.ended = on_ended,
		}),
		.greeting = { .expired = greet, .owner = viewer },
		.removal = { .expired = remove_viewer, .owner = viewer },
	};
	link_attach(viewer->link, fd);
	LL_COUNT(viewers->all, other, count);
	LL_PREPEND(viewers->all, viewer);
	if (count < VIEWERS_MAX)
		greet(viewer);
	else
		turn_away(viewer);
}

static void on_server_frame(void *owner, uint32_t node,
			    const struct frame *frame)
{
	struct viewers *viewers = owner;
	struct reader payload = frame->payload;
	uint32_t flow = take_u32(&payload) & ~FLOW_PUSHED;
	struct viewer *viewer;

	if (frame->type == FRAME_DRAINING)
		viewers->setup.draining(viewers->setup.owner);
	if (frame->type != FRAME_VIEWER)
		return;
	LL_SEARCH_SCALAR(viewers->all, viewer, flow, flow);
	if (viewer)
		link_forward(viewer->link, frame, node);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	const struct viewers *viewers = owner;
	const struct viewer *viewer;

	LL_FOREACH(viewers->all, viewer)
		if (party.step == viewers->step->step)
			tell_if_gone(viewer, party.node);
}

static void on_decided(void *owner, const struct report *verdict)
{
	const struct viewers *viewers = owner;

	for (uint32_t node = 0; node < viewers->step->node_count; node++)
		if (link_of(viewers, node))
			link_send(link_of(viewers, node), FRAME_ENDING,
				  NODE_HUB, (struct slice){ 0 });
}

static void destroy(void *owner)
{
	struct viewers *viewers = owner;
	struct viewer *viewer, *next;

	LL_FOREACH_SAFE(viewers->all, viewer, next)
		remove_viewer(viewer);
	free(viewers);
}

struct viewers *viewers_open(const struct viewers_setup *setup)
{
	struct viewers *viewers = must_calloc(1, sizeof(*viewers));

	viewers->setup = *setup;
	viewers->step = office_setup(setup->office);
	office_add_service(setup->office,
			   &(struct hub_service){ .owner = viewers,
						  .frame = on_server_frame,
						  .gone = on_gone,
						  .decided = on_decided,
						  .destroy = destroy });
	return viewers;
}

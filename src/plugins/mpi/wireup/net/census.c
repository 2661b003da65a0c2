#include "net/census.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/insight.h"
#include "net/dialer.h"
#include "net/ports.h"

enum {
	/* So that the caller has its answer within a second. */
	ANSWER_PATIENCE_MS = 400,
	CALLER_PATIENCE_MS = 2000,
	CALLERS_MAX = 64,
};

enum answer_part {
	PART_TASKS,
	PART_RANKS,
	PART_COUNT,
};

struct caller {
	struct caller *next;
	struct census *census;
	struct identity identity;
	struct dialer *dialer;
	struct link *link;
	bool served, is_viewer;
	struct timer removal;
};

struct census {
	struct census_setup setup;
	struct caller *callers;
	uint32_t round;
	/* By node and part, while a round is open. */
	struct blob *(*answers)[PART_COUNT];
	uint32_t missing;
	bool for_stall;
	struct timer deadline;
};

static void drop_answers(struct census *census)
{
	for (uint32_t node = 0;
	     census->answers && node < census->setup.node_count; node++)
		for (int part = 0; part < PART_COUNT; part++)
			blob_drop(census->answers[node][part]);
	free(census->answers);
	census->answers = NULL;
}

static struct blob *compile(const struct census *census)
{
	const struct census_setup *setup = &census->setup;
	struct blob *all = blob_create();

	setup->encode_layout(setup->owner, all);
	for (uint32_t node = 0; node < setup->node_count; node++) {
		setup->encode_presence(setup->owner, node, all);
		for (int part = 0; part < PART_COUNT; part++) {
			const struct blob *answer = census->answers[node][part];

			blob_put_u32(all, answer ? answer->size : 0);
			if (answer)
				blob_put(all, answer->data, answer->size);
		}
	}
	return all;
}

void send_in_chunks(struct link *link, struct blob *all)
{
	for (size_t sent = 0; sent < all->size; sent += FRAME_PAYLOAD_MAX) {
		size_t left = all->size - sent;

		link_send(link,
			  left > FRAME_PAYLOAD_MAX ? FRAME_CHUNK
						   : FRAME_LAST_CHUNK,
			  NODE_HUB,
			  (struct slice){ all, sent,
					  MIN(left, FRAME_PAYLOAD_MAX) });
	}
}

static void serve(struct caller *caller, struct blob *all)
{
	send_in_chunks(caller->link, all);
	link_finish(caller->link);
	caller->served = true;
}

static void close_round(void *owner)
{
	struct census *census = owner;
	struct blob *all = compile(census);
	struct caller *caller;

	drop_answers(census);
	LL_FOREACH(census->callers, caller)
		if (!caller->served && !caller->is_viewer)
			serve(caller, all);
	if (census->for_stall)
		census->setup.stalled(census->setup.owner, all);
	census->for_stall = false;
	blob_drop(all);
}

static void open_round(struct census *census)
{
	const struct census_setup *setup = &census->setup;

	if (census->answers)
		return;
	census->round++;
	census->answers =
		must_calloc(setup->node_count, sizeof(*census->answers));
	census->missing = 0;
	for (uint32_t node = 0; node < setup->node_count; node++) {
		struct link *link = setup->link_of(setup->owner, node);

		if (link) {
			link_send_u32(link, FRAME_CENSUS, NODE_HUB,
				      census->round);
			census->missing += PART_COUNT;
		}
	}
	loop_after(setup->loop, &census->deadline, ANSWER_PATIENCE_MS);
}

void census_take_answer(struct census *census, uint32_t node,
			const struct frame *frame)
{
	struct reader payload = frame->payload;
	struct blob **answer;

	if (!census->answers || take_u32(&payload) != census->round)
		return;
	answer = &census->answers[node][frame->type == FRAME_RANKS];
	if (*answer)
		return;
	*answer = blob_from(frame->payload.data, frame->payload.size);
	if (!--census->missing)
		loop_after(census->setup.loop, &census->deadline, 0);
}

void census_for_stall(struct census *census)
{
	census->for_stall = true;
	open_round(census);
}

static void remove_caller(void *owner)
{
	struct caller *caller = owner;

	LL_DELETE(caller->census->callers, caller);
	loop_cancel(caller->census->setup.loop, &caller->removal);
	dialer_destroy(caller->dialer);
	link_destroy(caller->link);
	free(caller);
}

static void on_caller_gone(void *owner, const char *why)
{
	struct caller *caller = owner;

	loop_after(caller->census->setup.loop, &caller->removal, 0);
}

static void on_caller_linked(void *owner, int fd)
{
	struct caller *caller = owner;
	const struct census_setup *setup = &caller->census->setup;

	if (caller->is_viewer) {
		setup->viewer_linked(setup->owner, fd);
		on_caller_gone(caller, NULL);
	} else {
		link_attach(caller->link, fd);
	}
}

static void ignore_frame(void *owner, const struct frame *frame)
{
}

/* One inquiry may come by way of several nodes. */
static bool has_room_for(const struct census *census, const uint8_t *secret)
{
	const struct caller *caller;
	int count = 0;

	LL_FOREACH(census->callers, caller)
		if (++count == CALLERS_MAX ||
		    !memcmp(caller->identity.secret, secret, SECRET_SIZE))
			return false;
	return true;
}

void census_for_caller(struct census *census, struct reader inquiry)
{
	const uint8_t *secret = take_bytes(&inquiry, SECRET_SIZE);
	struct dialer_setup call = { .loop = census->setup.loop,
				     .peer = NODE_HUB,
				     .patience_ms = CALLER_PATIENCE_MS,
				     .linked = on_caller_linked,
				     .failed = on_caller_gone };
	struct caller *caller;

	if (!secret || !take_return_address(&inquiry, &call.address) ||
	    !has_room_for(census, secret))
		return;
	caller = must_calloc(1, sizeof(*caller));
	caller->census = census;
	caller->is_viewer = take_u32(&inquiry) == INQUIRY_VIEW;
	memcpy(caller->identity.secret, secret, SECRET_SIZE);
	caller->removal =
		(struct timer){ .expired = remove_caller, .owner = caller };
	caller->link = link_create(&(struct link_setup){
		.loop = call.loop,
		.owner = caller,
		.received = ignore_frame,
		.ended = on_caller_gone,
	});
	call.self = &caller->identity;
	call.owner = caller;
	caller->dialer = dialer_create(&call);
	LL_PREPEND(census->callers, caller);
	if (!caller->is_viewer)
		open_round(census);
}

struct census *census_create(const struct census_setup *setup)
{
	struct census *census = must_calloc(1, sizeof(*census));

	census->setup = *setup;
	census->deadline =
		(struct timer){ .expired = close_round, .owner = census };
	return census;
}

void census_destroy(struct census *census)
{
	struct caller *caller, *next;

	DL_FOREACH_SAFE(census->callers, caller, next)
		remove_caller(caller);
	drop_answers(census);
	loop_cancel(census->setup.loop, &census->deadline);
	free(census);
}

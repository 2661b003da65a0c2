#include "simulator.h"

#include <utlist.h>

#include "common/courier.h"
#include "conduit.h"
#include "harness.h"

enum {
	/*
	 * A node that is polled for so long without news learns nothing more.
	 */
	QUIET_TICKS = 3,
	/* Ticks are rare beside frames, but may fall anywhere. */
	TICK_ODDS = 4,
};

struct path {
	struct path *next;
	struct node *from, *to;
	struct conduit conduit;
	bool scheduled, is_closed;
};

struct node {
	struct simulator *simulator;
	uint32_t number;
	struct courier *courier;
	struct collectives *collectives;
	/* Those that start here. */
	struct path *paths;
	bool crashed, ranks_ended, held;
	/* The one crashed node, once the news is here. */
	struct node *known_gone;
	bool tick_scheduled;
	uint32_t quiet_ticks;
};

struct action {
	void (*run)(void *target);
	void *target;
};

static void schedule(struct simulator *simulator, void (*run)(void *),
		     void *target)
{
	uint32_t count = simulator->action_count++;

	if (!(count & (count - 1)))
		simulator->actions = must_realloc(
			simulator->actions,
			(2 * count + 1) * sizeof(*simulator->actions));
	simulator->actions[count] = (struct action){ run, target };
}

/* Like the server, it ticks only after news and for as long as it is told. */
static void tick(void *target)
{
	struct node *node = target;

	if (node->crashed)
		return;
	if (!one_in(TICK_ODDS) || (collectives_tick(node->collectives) &&
				   ++node->quiet_ticks < QUIET_TICKS))
		schedule(node->simulator, tick, node);
	else
		node->tick_scheduled = false;
}

static void start_ticking(struct node *node)
{
	node->quiet_ticks = 0;
	if (!node->tick_scheduled)
		schedule(node->simulator, tick, node);
	node->tick_scheduled = true;
}

static void take_frame(void *owner, const struct frame *frame)
{
	struct path *path = owner;

	EXPECT(courier_receive(path->to->courier, frame));
}

static void move(void *target)
{
	struct path *path = target;

	if (path->to->crashed || path->to->known_gone == path->from)
		conduit_clear(&path->conduit);
	conduit_move(&path->conduit, take_frame, path);
	path->scheduled = path->conduit.outgoing.frames;
	if (path->scheduled)
		schedule(path->to->simulator, move, path);
}

static struct path *path_to(struct node *from, uint32_t number)
{
	struct node *to = &from->simulator->nodes[number];
	struct path *path;

	LL_SEARCH_SCALAR(from->paths, path, to, to);
	if (!path) {
		path = must_calloc(1, sizeof(*path));
		*path = (struct path){ .from = from, .to = to };
		LL_PREPEND(from->paths, path);
	}
	return path;
}

static void send_frame(void *owner, enum frame_type type, uint32_t number,
		       struct slice payload)
{
	struct node *from = owner;
	struct path *path = path_to(from, number);

	sendq_push(&path->conduit.outgoing, type, from->number, payload);
	if (!path->scheduled)
		schedule(from->simulator, move, path);
	path->scheduled = true;
}

static void deliver(void *owner, uint32_t from, struct blob *message)
{
	struct node *node = owner;

	EXPECT(collectives_receive(node->collectives, from, message));
	start_ticking(node);
}

static const struct report *find_gone(void *owner, uint32_t number)
{
	struct node *node = owner;

	if (node->simulator->done_nodes_leave &&
	    path_to(&node->simulator->nodes[number], node->number)->is_closed)
		return &node->simulator->fault;
	return node->known_gone && node->known_gone->number == number
		       ? &node->simulator->fault
		       : NULL;
}

static void send_message(void *owner, uint32_t to, struct blob *message,
			 struct slice tail)
{
	struct node *node = owner;
	struct reader reader = blob_reader(message);

	EXPECT(to != node->number && to < node->simulator->node_count);
	node->simulator->messages++;
	node->simulator->by_type[take_u32(&reader)]++;
	node->simulator->tail_bytes += tail.size;
	if (!find_gone(node, to))
		courier_send(node->courier, to, message, tail);
}

static const struct report *find_absent(void *owner,
					const struct subject *subject)
{
	struct node *node = owner;

	return node->ranks_ended ? &node->simulator->fault : NULL;
}

static void on_awaiting(void *owner, uint32_t number)
{
	struct node *node = owner;

	EXPECT(number != node->number);
}

static bool on_failing(void *owner, const struct report *why)
{
	struct simulator *simulator = ((struct node *)owner)->simulator;

	EXPECT(!strcmp(why->text, simulator->fault.text));
	simulator->failures_started++;
	return !simulator->step_is_killed;
}

static struct node *node_of(const struct part *part)
{
	return &part->fence->simulator->nodes[part - part->fence->parts];
}

/* A contribution is its node's number and a length, then so many bytes. */
static void expect_each_contribution(const struct fence *fence,
				     struct reader data)
{
	uint32_t node_count = fence->simulator->node_count;
	bool *seen = must_calloc(node_count, sizeof(*seen));

	while (data.size) {
		struct reader start = data;
		uint32_t number = take_u32(&data);

		take_bytes(&data, take_u32(&data));
		EXPECT(!data.failed && number < node_count && !seen[number]);
		EXPECT(fence->parts[number].contribution);
		EXPECT(same_bytes(
			reader_of(start.data, start.size - data.size),
			blob_reader(fence->parts[number].contribution)));
		seen[number] = true;
	}
	for (uint32_t number = 0; number < node_count; number++)
		EXPECT(seen[number] ==
		       (fence->parts[number].state != PART_NONE &&
			fence->parts[number].contribution->size));
	free(seen);
}

static void enter(void *target);

static void schedule_successor(const struct part *part)
{
	struct fence *fence = part->fence->next;

	while (fence && !subject_equals(&fence->subject, &part->fence->subject))
		fence = fence->next;
	if (fence)
		schedule(fence->simulator, enter,
			 &fence->parts[node_of(part)->number]);
}

static void hear_of_leaving(void *target)
{
	struct path *path = target;

	if (path->scheduled || !courier_is_idle(path->from->courier)) {
		schedule(path->to->simulator, hear_of_leaving, path);
		return;
	}
	path->is_closed = true;
	start_ticking(path->to);
}

/* As on a real link, the news comes after all that the node has sent. */
static void leave_soon(struct node *node)
{
	for (uint32_t other = 0; other < node->simulator->node_count; other++)
		if (other != node->number)
			schedule(node->simulator, hear_of_leaving,
				 path_to(node, other));
}

static void on_done(void *waiter, const struct outcome *outcome)
{
	struct part *part = waiter;
	struct fence *fence = part->fence;

	EXPECT(part->state == PART_WAITING);
	part->state = outcome->failure ? PART_FAILED : PART_COMPLETED;
	schedule_successor(part);
	if (!outcome->failure && fence->simulator->done_nodes_leave)
		leave_soon(node_of(part));
	if (outcome->failure) {
		EXPECT(*fence->simulator->fault.text);
		EXPECT(!strcmp(outcome->failure->text,
			       fence->simulator->fault.text));
	} else if (fence->result) {
		EXPECT(same_bytes(outcome->data, blob_reader(fence->result)));
	} else {
		expect_each_contribution(fence, outcome->data);
		fence->result =
			blob_from(outcome->data.data, outcome->data.size);
	}
}

static struct blob *make_contribution(const struct node *node)
{
	struct blob *data = random_blob(random_size(node->simulator->data_max));
	struct blob *contribution = blob_create();

	blob_put_u32(contribution, node->number);
	blob_put_u32(contribution, data->size);
	blob_put(contribution, data->data, data->size);
	blob_drop(data);
	return contribution;
}

/* What a node brings again when it resumes must count once. */
static void enter(void *target)
{
	struct part *part = target;
	struct node *node = node_of(part);

	if (node->crashed || node->ranks_ended || node->held)
		return;
	if (!part->contribution)
		part->contribution = make_contribution(node);
	part->state = PART_WAITING;
	part->handle = collective_enter(
		node->collectives, &part->fence->subject,
		blob_reader(part->contribution), on_done, part);
	EXPECT(!part->handle == (part->state != PART_WAITING));
	if (part->handle && node->simulator->abandons && one_in(2)) {
		collective_abandon(part->handle);
		part->state = PART_ABANDONED;
	}
	start_ticking(node);
}

struct simulator *simulator_create(uint32_t node_count, uint32_t rank_count)
{
	struct simulator *simulator = must_calloc(1, sizeof(*simulator));
	uint32_t *places = must_calloc(rank_count, sizeof(*places));

	for (uint32_t rank = 0; rank < rank_count; rank++) {
		uint32_t other = random_below(rank + 1);

		places[rank] = places[other];
		places[other] =
			rank < node_count ? rank : random_below(node_count);
	}
	simulator->sample = sample_job_placed(places, rank_count, 0);
	free(places);
	simulator->node_count = node_count;
	simulator->data_max = 64;
	simulator->tuning = default_tuning;
	simulator->nodes = must_calloc(node_count, sizeof(struct node));
	for (uint32_t number = 0; number < node_count; number++) {
		struct node *node = &simulator->nodes[number];

		node->simulator = simulator;
		node->number = number;
		node->courier = courier_create(&(struct courier_setup){
			.owner = node,
			.send = send_frame,
			.deliver = deliver,
		});
		node->collectives =
			collectives_create(&(struct collectives_setup){
				.layout = &simulator->sample.job.layout,
				.node = number,
				.owner = node,
				.tuning = &simulator->tuning,
				.send = send_message,
				.find_absent = find_absent,
				.find_gone = find_gone,
				.awaiting = on_awaiting,
				.failing = on_failing,
			});
	}
	return simulator;
}

void simulator_spread_beyond(struct simulator *simulator, size_t size)
{
	simulator->tuning.carried_base = size;
	simulator->tuning.carried_per_node = 0;
	simulator->tuning.piece_max =
		16 + random_below(64 * simulator->node_count);
}

static void clear_node(struct node *node)
{
	struct path *path, *next;

	collectives_destroy(node->collectives);
	courier_destroy(node->courier);
	LL_FOREACH_SAFE(node->paths, path, next) {
		conduit_clear(&path->conduit);
		free(path);
	}
}

void simulator_destroy(struct simulator *simulator)
{
	struct fence *fence, *next;

	for (uint32_t number = 0; number < simulator->node_count; number++)
		clear_node(&simulator->nodes[number]);
	LL_FOREACH_SAFE(simulator->fences, fence, next) {
		for (uint32_t i = 0; i < simulator->node_count; i++)
			blob_drop(fence->parts[i].contribution);
		rankset_clear(&fence->subject.members);
		blob_drop(fence->result);
		free(fence->parts);
		free(fence);
	}
	sample_job_clear(&simulator->sample);
	free(simulator->actions);
	free(simulator->nodes);
	free(simulator);
}

static bool is_first_of_its_subject(const struct fence *fence)
{
	const struct fence *first = fence->simulator->fences;

	while (!subject_equals(&first->subject, &fence->subject))
		first = first->next;
	return first == fence;
}

struct fence *simulator_add_fence(struct simulator *simulator,
				  struct rankset members, uint32_t tag)
{
	const struct layout *layout = &simulator->sample.job.layout;
	struct fence *fence = must_calloc(1, sizeof(*fence));

	fence->simulator = simulator;
	fence->subject = (struct subject){ .tag = tag, .members = members };
	fence->parts = must_calloc(simulator->node_count, sizeof(struct part));
	LL_APPEND(simulator->fences, fence);
	for (uint32_t rank = 0; rank < layout->rank_count; rank++) {
		struct part *part = &fence->parts[layout->node_of[rank]];

		if (part->fence || !rankset_has(&members, rank))
			continue;
		*part = (struct part){ .fence = fence, .state = PART_DUE };
		if (is_first_of_its_subject(fence))
			schedule(simulator, enter, part);
	}
	return fence;
}

bool simulator_step(struct simulator *simulator)
{
	struct action *slot, action;

	if (!simulator->action_count)
		return false;
	slot = &simulator->actions[random_below(simulator->action_count)];
	action = *slot;
	*slot = simulator->actions[--simulator->action_count];
	action.run(action.target);
	return true;
}

void simulator_run(struct simulator *simulator)
{
	while (simulator_step(simulator))
		continue;
}

static void hear_of_crash(void *target)
{
	struct node *node = target;

	node->known_gone = node->simulator->nodes;
	while (!node->known_gone->crashed)
		node->known_gone++;
	courier_forget(node->courier, node->known_gone->number);
	start_ticking(node);
}

void simulator_crash(struct simulator *simulator, uint32_t node)
{
	simulator->fault = report_make(REPORT_FATAL, 1, "n%u is gone", node);
	simulator->nodes[node].crashed = true;
	for (uint32_t other = 0; other < simulator->node_count; other++)
		if (other != node)
			schedule(simulator, hear_of_crash,
				 &simulator->nodes[other]);
}

void simulator_end_ranks(struct simulator *simulator, uint32_t node)
{
	simulator->fault =
		report_make(REPORT_FATAL, 1, "a rank on n%u has ended", node);
	simulator->nodes[node].ranks_ended = true;
	start_ticking(&simulator->nodes[node]);
}

void simulator_hold(struct simulator *simulator, uint32_t node)
{
	simulator->nodes[node].held = true;
}

void simulator_release(struct simulator *simulator, uint32_t node)
{
	struct fence *fence;

	simulator->nodes[node].held = false;
	LL_FOREACH(simulator->fences, fence) {
		enum part_state state = fence->parts[node].state;

		if (state == PART_ABANDONED ||
		    (state == PART_DUE && is_first_of_its_subject(fence)))
			schedule(simulator, enter, &fence->parts[node]);
	}
}

uint32_t fence_count(const struct fence *fence, enum part_state state)
{
	uint32_t count = 0;

	for (uint32_t node = 0; node < fence->simulator->node_count; node++)
		count += !fence->simulator->nodes[node].crashed &&
			 fence->parts[node].state == state;
	return count;
}

#include "server/errands.h"

#include <signal.h>
#include <stdlib.h>
#include <uthash.h>

#include "server/descendants.h"
#include "server/post.h"
#include "server/steps.h"

struct errand {
	uint32_t awaited;
	struct blob *states;
	errand_done_fn *done;
	void *waiter;
};

/* The part of an errand that goes to one node. */
struct trip {
	uint32_t id;
	struct party to;
	struct errand *errand;
	UT_hash_handle hh;
};

struct errands {
	struct server *server;
	struct trip *trips;
	uint32_t next_id;
};

void errands_signal_task(const struct server *server, uint32_t task, int signal)
{
	uint32_t pid = server->job->pids[task];
	struct descendants descendants;
	int wait_status;

	if (!pid || roster_exit_status(server->roster, task, &wait_status))
		return;
	descendants = descendants_of(pid);
	kill((pid_t)pid, signal);
	for (uint32_t i = 0; i < descendants.count; i++)
		kill((pid_t)descendants.pids[i], signal);
}

static void describe_task(const struct server *server, uint32_t task,
			  struct blob *states)
{
	uint32_t rank = server->own->ranks[task];
	const char *command =
		server->apps.each[server->apps.app_of[rank]].command;
	int wait_status;
	bool exited = roster_exit_status(server->roster, task, &wait_status);

	blob_put_u32(states, rank);
	blob_put_u32(states, server->job->pids[task]);
	blob_put_u32(states, roster_standing(server->roster, task));
	blob_put_u32(states, exited);
	blob_put_u32(states, wait_status);
	blob_put_string(states, command ? command : "");
}

struct rank_state rank_state_decode(struct reader *states)
{
	struct rank_state state;

	state.rank = take_u32(states);
	state.pid = take_u32(states);
	state.standing = take_u32(states);
	state.exited = take_u32(states);
	state.wait_status = (int)take_u32(states);
	state.command = take_string(states);
	return state;
}

static void run_errand(struct server *server, const struct letter *letter)
{
	struct reader body = letter->body;
	struct blob *answer = blob_create();
	int signal;
	bool condemns;

	blob_put_u32(answer, take_u32(&body));
	signal = (int)take_u32(&body);
	condemns = take_u32(&body);
	while (body.size) {
		uint32_t task = take_u32(&body);

		if (body.failed || task >= server->own->rank_count)
			break;
		describe_task(server, task, answer);
		if (condemns)
			roster_condemn(server->roster, task);
		if (signal)
			errands_signal_task(server, task, signal);
	}
	post_send(server, letter->from, LETTER_ERRAND_DONE, answer);
}

static void end_trip(struct errands *errands, struct trip *trip)
{
	struct errand *errand = trip->errand;

	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(errands->trips, trip);
	free(trip);
	if (--errand->awaited)
		return;
	if (errand->done)
		errand->done(errand->waiter, blob_reader(errand->states));
	blob_drop(errand->states);
	free(errand);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct errands *errands = owner;
	struct reader body = letter->body;
	uint32_t id = take_u32(&body);
	struct trip *trip;

	if (letter->type == LETTER_ERRAND && !body.failed)
		run_errand(errands->server, letter);
	if (letter->type != LETTER_ERRAND_DONE || body.failed)
		return;
	HASH_FIND(hh, errands->trips, &id, sizeof(id), trip);
	if (!trip)
		return;
	blob_put(trip->errand->states, body.data, body.size);
	end_trip(errands, trip);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct errands *errands = owner;
	struct trip *trip, *next;

	HASH_ITER(hh, errands->trips, trip, next)
		if (trip->to.step == party.step &&
		    (party.node == NODE_HUB || trip->to.node == party.node))
			end_trip(errands, trip);
}

static bool tick(void *owner)
{
	struct errands *errands = owner;
	struct server *server = errands->server;
	struct trip *trip, *next;

	HASH_ITER(hh, errands->trips, trip, next)
		if (trip->to.step == server->job->step_id &&
		    trip->to.node != server->job->node &&
		    server_await(server, trip->to.node))
			end_trip(errands, trip);
	return errands->trips;
}

static void start_trip(struct errands *errands, struct errand *errand,
		       struct party to, struct errand_order order,
		       const struct blob *tasks)
{
	struct trip *trip = must_calloc(1, sizeof(*trip));
	struct blob *body = blob_create();

	*trip = (struct trip){ errands->next_id++, to, .errand = errand };
	HASH_ADD(hh, errands->trips, id, sizeof(trip->id), trip);
	errand->awaited++;
	blob_put_u32(body, trip->id);
	blob_put_u32(body, order.signal);
	blob_put_u32(body, order.condemns);
	blob_put(body, tasks->data, tasks->size);
	post_send(errands->server, to, LETTER_ERRAND, body);
}

static void send_to_step(struct errands *errands, struct errand *errand,
			 const struct delegation *whom,
			 struct errand_order order)
{
	const struct layout *layout = steps_layout(errands->server, whom->step);
	struct party to = { .step = whom->step };
	struct blob *tasks = blob_create();

	for (; to.node < layout->node_count; to.node++) {
		const struct layout_node *node = &layout->nodes[to.node];

		tasks->size = 0;
		for (uint32_t task = 0; task < node->rank_count; task++)
			if (rankset_has(&whom->ranks, node->ranks[task]))
				blob_put_u32(tasks, task);
		if (tasks->size)
			start_trip(errands, errand, to, order, tasks);
	}
	blob_drop(tasks);
}

void errands_send(struct errands *errands, const struct assembly *ranks,
		  struct errand_order order, errand_done_fn *done, void *waiter)
{
	struct errand *errand = must_calloc(1, sizeof(*errand));

	*errand = (struct errand){ .states = blob_create(),
				   .done = done,
				   .waiter = waiter };
	for (uint32_t i = 0; i < ranks->count; i++)
		send_to_step(errands, errand, &ranks->delegations[i], order);
	/* NOLINTNEXTLINE(*.Malloc): no assembly is empty, so trips hold it */
	server_start_ticking(errands->server);
}

static void destroy(void *owner)
{
	struct errands *errands = owner;
	struct trip *trip, *next;

	HASH_ITER(hh, errands->trips, trip, next) {
		trip->errand->done = NULL;
		end_trip(errands, trip);
	}
	free(errands);
}

struct errands *errands_open(struct server *server)
{
	struct errands *errands = must_calloc(1, sizeof(*errands));

	errands->server = server;
	server_add_service(server, &(struct front){ .owner = errands,
						    .tick = tick,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = errands,
						     .letter = on_letter,
						     .gone = on_gone });
	return errands;
}

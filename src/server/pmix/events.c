#include "server/pmix/events.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <utlist.h>

#include "server/pmix/members.h"
#include "server/pmix/packing.h"
#include "server/pmix/tap.h"
#include "server/post.h"
#include "server/steps.h"

/* libpmix hands some of the host's own events back to it. */
#define FROM_HOST "wireup.from.host"

enum {
	EVENT_SIZE_MAX = 1024 * 1024,
	/* As many as libpmix keeps for handlers that are yet to register. */
	HELD_MAX = 512,
};

struct event {
	pmix_status_t code;
	pmix_proc_t source;
	pmix_data_range_t range;
	pmix_info_t *infos;
	size_t count;
	/* Of one that is being sent: its letter. */
	struct blob *body;
};

/* An event's letter, for a program that has yet to start here. */
struct held {
	struct held *prev, *next;
	struct blob *body;
};

/* There is one libpmix in a process, whose callbacks get no context. */
static struct {
	const struct pmix_host *host;
	struct held *held;
	uint32_t held_count;
	/* Of one program: how many of the roster's deaths it has looked at. */
	uint32_t program, deaths_seen;
	/* By rank: the death that was told of, counted from 1; or 0. */
	uint32_t *mourned;
} events;

static void deliver(const struct event *event)
{
	pmix_info_t *infos = must_calloc(event->count + 1, sizeof(*infos));

	for (size_t i = 0; i < event->count; i++)
		infos[i] = event->infos[i];
	PMIx_Info_load(&infos[event->count], FROM_HOST, NULL, PMIX_BOOL);
	PMIx_Notify_event(event->code, &event->source, event->range, infos,
			  event->count + 1, NULL, NULL);
	free(infos);
}

static pmix_status_t code_of(const struct death *death)
{
	return WIFSIGNALED(death->wait_status) ? PMIX_ERR_PROC_ABORTED_BY_SIG
					       : PMIX_ERR_PROC_TERM_WO_SYNC;
}

/*
 * To all of this node's ranks if `receiver` is NULL. libpmix must not keep it,
 * or the task's next program would find it.
 */
static void deliver_death(uint32_t step, const struct death *death,
			  pmix_proc_t *receiver)
{
	pmix_proc_t dead = proc_in_step(events.host->server, step, death->rank);
	pmix_data_array_t receivers = { PMIX_PROC, 1, receiver };
	int exit_code = wait_status_code(death->wait_status);
	pmix_info_t infos[] = {
		{ PMIX_EVENT_AFFECTED_PROC,
		  .value = { PMIX_PROC, .data.proc = &dead } },
		{ PMIX_EXIT_CODE,
		  .value = { PMIX_INT, .data.integer = exit_code } },
		{ PMIX_EVENT_DO_NOT_CACHE,
		  .value = { PMIX_BOOL, .data.flag = true } },
		{ PMIX_EVENT_CUSTOM_RANGE,
		  .value = { PMIX_DATA_ARRAY, .data.darray = &receivers } },
	};

	deliver(&(struct event){ code_of(death), dead,
				 receiver ? PMIX_RANGE_CUSTOM
					  : PMIX_RANGE_LOCAL,
				 infos, COUNT_OF(infos) - !receiver, NULL });
}

static void deliver_own_deaths(void)
{
	const struct server *server = events.host->server;
	const struct death *death;

	while ((death = roster_death(server->roster, events.deaths_seen))) {
		events.deaths_seen++;
		if (!events.mourned)
			events.mourned =
				must_calloc(server->job->layout.rank_count,
					    sizeof(uint32_t));
		if (events.mourned[death->rank] ||
		    !death_misses(death, PROTOCOL_PMIX, events.program))
			continue;
		events.mourned[death->rank] = events.deaths_seen;
		deliver_death(server->job->step_id, death, NULL);
	}
}

/* A rank has registered a handler, and hears of the deaths so far. */
static void on_listen(void *owner, struct call *call)
{
	const struct server *server = events.host->server;
	uint32_t step = server->job->step_id;
	pmix_proc_t listener =
		proc_in_step(server, step, server->own->ranks[call->task]);

	for (uint32_t i = 0;
	     i < events.deaths_seen && events.program == events.host->program;
	     i++) {
		const struct death *death = roster_death(server->roster, i);

		for (size_t j = 0; j < call->content.code_count; j++)
			if (call->content.codes[j] == code_of(death) &&
			    events.mourned[death->rank] == i + 1)
				deliver_death(step, death, &listener);
	}
	call_drop(call);
}

static void deliver_deaths_abroad(struct reader body)
{
	uint32_t step = take_u32(&body);

	while (body.size && !body.failed) {
		struct death death = death_decode(&body);

		if (!body.failed)
			deliver_death(step, &death, NULL);
	}
}

/* Returns false while it has to wait for its program. */
static bool take_event(struct reader body)
{
	const struct server *server = events.host->server;
	uint32_t step = take_u32(&body);
	uint32_t node = take_u32(&body);
	uint32_t program = take_u32(&body);
	struct event event;

	if (step != server->job->step_id)
		program = events.host->program;
	else if (node == server->job->node)
		return true;
	if (!events.host->program || program > events.host->program)
		return false;
	event.source = proc_in_step(server, step, take_u32(&body));
	event.code = (pmix_status_t)take_u32(&body);
	event.range = take_u32(&body);
	event.infos = unpack_infos(&body, &event.count);
	if (!body.failed && program == events.host->program)
		deliver(&event);
	infos_free(event.infos, event.count);
	return true;
}

static void drop_held(struct held *held)
{
	DL_DELETE(events.held, held);
	events.held_count--;
	blob_drop(held->body);
	free(held);
}

static void hold(struct reader body)
{
	struct held *held = must_calloc(1, sizeof(*held));

	held->body = blob_from(body.data, body.size);
	DL_APPEND(events.held, held);
	if (++events.held_count > HELD_MAX)
		drop_held(events.held);
}

static void review(void *owner)
{
	struct held *held, *next;

	if (events.program != events.host->program) {
		events.program = events.host->program;
		events.deaths_seen = 0;
		free(events.mourned);
		events.mourned = NULL;
		DL_FOREACH_SAFE(events.held, held, next)
			if (take_event(blob_reader(held->body)))
				drop_held(held);
	}
	if (events.program)
		deliver_own_deaths();
}

static void on_letter(void *owner, const struct letter *letter)
{
	if (letter->type == LETTER_EVENT) {
		review(owner);
		if (!take_event(letter->body))
			hold(letter->body);
	} else if (letter->type == LETTER_DEATHS_ABROAD &&
		   events.host->program) {
		deliver_deaths_abroad(letter->body);
	}
}

static void drop_event(struct event *event)
{
	blob_drop(event->body);
	infos_free(event->infos, event->count);
	free(event);
}

static void keep_on_node(struct event *event, const char *why)
{
	struct server *server = events.host->server;
	struct report notice =
		report_make(REPORT_NOTICE, 1,
			    "an event of rank %u on %s stays on that node: %s",
			    event->source.rank, server->own->name, why);

	server_report(server, &notice);
	drop_event(event);
}

static void send_to_nodes(const struct delegation *receivers, struct blob *body)
{
	struct server *server = events.host->server;
	const struct layout *layout = steps_layout(server, receivers->step);
	bool *sent = must_calloc(layout->node_count, sizeof(*sent));

	for (uint32_t i = 0; i < receivers->ranks.range_count; i++) {
		struct rank_range range = receivers->ranks.ranges[i];

		while (range.count--) {
			uint32_t node = layout->node_of[range.first++];

			if (!sent[node])
				post_send(
					server,
					(struct party){ receivers->step, node },
					LETTER_EVENT, blob_hold(body));
			sent[node] = true;
		}
	}
	free(sent);
}

static void on_receivers(void *waiter, struct assembly *receivers)
{
	struct event *event = waiter;

	if (!receivers) {
		keep_on_node(event, "a receiver is no rank of a running step");
		return;
	}
	for (uint32_t i = 0; i < receivers->count; i++)
		send_to_nodes(&receivers->delegations[i], event->body);
	assembly_clear(receivers);
	drop_event(event);
}

static void send_to_receivers(struct event *event)
{
	const pmix_value_t *one =
		infos_find(event->infos, event->count, PMIX_EVENT_CUSTOM_RANGE);
	const pmix_data_array_t *many = infos_array(
		event->infos, event->count, PMIX_EVENT_CUSTOM_RANGE, PMIX_PROC);

	if (many)
		members_resolve(events.host->server, many->array, many->size,
				on_receivers, event);
	else if (one && one->type == PMIX_PROC)
		members_resolve(events.host->server, one->data.proc, 1,
				on_receivers, event);
	else
		on_receivers(event, NULL);
}

static void send_event(void *context)
{
	struct server *server = events.host->server;
	struct event *event = context;
	struct blob *body = event->body = blob_create();

	blob_put_u32(body, server->job->step_id);
	blob_put_u32(body, server->job->node);
	blob_put_u32(body, events.host->program);
	blob_put_u32(body, event->source.rank);
	blob_put_u32(body, event->code);
	blob_put_u32(body, event->range);
	if (!pack_array(body, event->infos, event->count, PMIX_INFO) ||
	    body->size > EVENT_SIZE_MAX) {
		keep_on_node(event,
			     "its data is over 1 MiB, or cannot be packed");
	} else if (event->range == PMIX_RANGE_CUSTOM) {
		send_to_receivers(event);
	} else {
		post_send(server, post_own_hub(server),
			  event->range == PMIX_RANGE_NAMESPACE
				  ? LETTER_EVENT
				  : LETTER_EVENT_FOR_JOB,
			  blob_hold(body));
		drop_event(event);
	}
}

static bool leaves_the_node(pmix_data_range_t range)
{
	return range == PMIX_RANGE_NAMESPACE || range == PMIX_RANGE_SESSION ||
	       range == PMIX_RANGE_GLOBAL || range == PMIX_RANGE_CUSTOM;
}

/* libpmix has told this node's ranks. 4.2 takes no answer that comes later. */
static pmix_status_t on_notify(pmix_status_t code, const pmix_proc_t *source,
			       pmix_data_range_t range, pmix_info_t infos[],
			       size_t count, pmix_op_cbfunc_t done,
			       void *context)
{
	struct event *event;

	if (!leaves_the_node(range) || infos_find(infos, count, FROM_HOST) ||
	    !PMIX_CHECK_NSPACE(source->nspace, events.host->server->name))
		return PMIX_OPERATION_SUCCEEDED;
	event = must_calloc(1, sizeof(*event));
	*event =
		(struct event){ code,  *source, range, infos_copy(infos, count),
				count, NULL };
	upcall_post_work(send_event, event);
	return PMIX_OPERATION_SUCCEEDED;
}

static void destroy(void *owner)
{
	while (events.held)
		drop_held(events.held);
	free(events.mourned);
}

void events_listen(const struct pmix_host *host)
{
	events.host = host;
	server_add_service(host->server, &(struct front){ .review = review,
							  .destroy = destroy });
	post_listen(host->server,
		    &(struct post_listener){ .letter = on_letter });
}

void events_front_open(const struct pmix_host *host)
{
	host->module->notify_event = on_notify;
	taps_overhear(CALL_LISTEN, NULL, on_listen);
}

#include "server/pmix/front.h"

#include <stdlib.h>
#include <string.h>

#include "server/isolation.h"
#include "server/pmix/archive.h"
#include "server/pmix/control.h"
#include "server/pmix/events.h"
#include "server/pmix/foreign.h"
#include "server/pmix/gate.h"
#include "server/pmix/groups.h"
#include "server/pmix/iof.h"
#include "server/pmix/joint.h"
#include "server/pmix/log.h"
#include "server/pmix/namespace.h"
#include "server/pmix/peek.h"
#include "server/pmix/publishing.h"
#include "server/pmix/queries.h"
#include "server/pmix/readahead.h"
#include "server/pmix/requests.h"
#include "server/pmix/tap.h"
#include "server/pmix/tools.h"
#include "server/scratch.h"
#include "server/spawn/pmix_front.h"
#include "server/topology.h"

enum {
	/*
	 * libpmix gives up on a get from a neighbour after 2 s, if it ever
	 * does.
	 */
	LOCAL_GET_PATIENCE_MS = 3000,
	/* For it to answer with what a dead neighbour had committed. */
	DEAD_GET_PATIENCE_MS = 300,
};

/* A rank's children connect under its name, so it may have several. */
struct client {
	uint32_t connections;
	uint32_t unfinalized;
};

struct pmix_front {
	struct server *server;
	struct gate *gate;
	struct requests requests;
	struct archive *archive;
	/* By task. */
	struct client *clients;
	uint32_t connections;
	struct pmix_host host;
	hwloc_topology_t topology;
	/* NULL when ranks find their own. */
	char *topology_xml;
	char *scratch;
	/*
	 * Of that program: whether a rank has entered a fence, and one has
	 * left.
	 */
	bool fenced, depleted;
	/* Of that program: a rank that has used each, or NULL. */
	const uint32_t *user_of[ENCODING_COUNT];
};

static void open_program(struct pmix_front *front)
{
	front->host.program++;
	front->fenced = front->depleted = false;
	memset(front->user_of, 0, sizeof(front->user_of));
	taps_notify(true);
	/* A task may have exited already. */
	server_review_soon(front->server);
	front->scratch =
		scratch_create(front->server->job, front->host.program);
	namespace_register(front->server, front->topology, front->topology_xml,
			   front->scratch);
}

static void close_program(struct pmix_front *front)
{
	requests_cancel_all(&front->requests);
	joint_cancel_all();
	foreign_forget_all();
	namespace_deregister(front->server);
	scratch_remove(front->scratch);
	free(front->scratch);
}

static void on_finalize(struct pmix_front *front, uint32_t task)
{
	struct client *client = &front->clients[task];

	if (client->unfinalized && !--client->unfinalized)
		roster_finalize(front->server->roster, task, PROTOCOL_PMIX);
}

/* The tap need wake us only for a first fence, and once a rank has left. */
static void on_waiting(struct pmix_front *front, bool in_fence)
{
	if (in_fence && !front->fenced) {
		front->fenced = true;
		server_fence_begun(front->server, PROTOCOL_PMIX,
				   front->host.program);
		taps_notify(front->depleted);
	}
	if (front->depleted)
		server_start_ticking(front->server);
}

static void on_upcall(void *owner, struct upcall *upcall)
{
	struct pmix_front *front = owner;
	uint32_t task = front->server->job->layout.place_of[upcall->rank];

	switch (upcall->kind) {
	case UPCALL_FENCE:
		requests_fence(&front->requests, upcall, front->host.program);
		return;
	case UPCALL_FETCH:
		requests_fetch(&front->requests, upcall, front->host.program);
		return;
	case UPCALL_ENTERING:
	case UPCALL_ASKING:
		on_waiting(front, upcall->kind == UPCALL_ENTERING);
		break;
	case UPCALL_WORK:
		upcall->work(upcall->context);
		break;
	case UPCALL_COMMIT:
		archive_note_commit(front->archive, task);
		break;
	case UPCALL_FINALIZE:
		on_finalize(front, task);
		break;
	case UPCALL_ABORT:
		roster_abort(front->server->roster, task, PROTOCOL_PMIX,
			     upcall->code, upcall->text);
		break;
	}
	upcall_finish(upcall, PMIX_SUCCESS);
}

/* Of the PMIx clients, only Open MPI looks for one. */
static void load_topology(struct pmix_front *front)
{
	const struct job *job = front->server->job;
	bool handing = job->task_count > 1 && tasks_run_open_mpi(job) &&
		       topology_is_worth_handing(job);

	front->topology = topology_load(job, handing);
	if (handing)
		front->topology_xml = topology_to_xml(front->topology);
}

static void on_first_call(void *owner)
{
	struct pmix_front *front = owner;

	taps_open(front->server);
	load_topology(front);
	front->host.module = upcalls_open(front->server, on_upcall, front);
	spawn_front_open(&front->host);
	control_front_open(&front->host);
	events_front_open(&front->host);
	groups_front_open(&front->host);
	log_front_open(&front->host);
	queries_front_open(&front->host);
	publishing_open(&front->host);
	joint_open(&front->host, front->archive);
	foreign_open(&front->host);
	pulls_open(&front->host, front->gate);
	pushes_open(&front->host);
	tools_open(&front->host);
	libpmix_start(front->host.module, front->server->job, front->topology);
	open_program(front);
}

/* Returns whether the task's next program is the one that libpmix serves. */
static bool make_way_for(struct pmix_front *front, uint32_t task)
{
	const struct roster *roster = front->server->roster;

	if (roster_program(roster, task, PROTOCOL_PMIX) < front->host.program)
		return true;
	if (front->connections ||
	    !roster_all_are_past(roster, PROTOCOL_PMIX, front->host.program))
		return false;
	archive_close_program(front->archive);
	close_program(front);
	open_program(front);
	return true;
}

static void check_encoding(struct pmix_front *front, uint32_t task,
			   enum libpmix_encoding encoding)
{
	struct server *server = front->server;
	struct report report;

	if (front->user_of[encoding])
		return;
	front->user_of[encoding] = &server->own->ranks[task];
	if (!front->user_of[ENCODING_UP_TO_3] ||
	    !front->user_of[ENCODING_FROM_4])
		return;
	report = report_make(
		REPORT_FATAL, 1,
		"on %s, rank %u has libpmix 3 or older and rank %u a later one, which libpmix cannot serve together: "
		"put \"env -u PMIX_SERVER_URI4 -u PMIX_SERVER_URI41\" before each program",
		server->own->name, *front->user_of[ENCODING_UP_TO_3],
		*front->user_of[ENCODING_FROM_4]);
	server_report(server, &report);
}

static bool admit(void *owner, uint32_t task, enum libpmix_encoding encoding)
{
	struct pmix_front *front = owner;
	struct roster *roster = front->server->roster;

	if (!roster_is_active(roster, task, PROTOCOL_PMIX)) {
		if (!make_way_for(front, task))
			return false;
		roster_init(roster, task, PROTOCOL_PMIX);
	}
	check_encoding(front, task, encoding);
	front->clients[task].connections++;
	front->clients[task].unfinalized++;
	front->connections++;
	return true;
}

static void on_closed(void *owner, uint32_t task)
{
	struct pmix_front *front = owner;
	struct client *client = &front->clients[task];

	upcalls_drain();
	front->connections--;
	if (--client->connections < client->unfinalized) {
		client->unfinalized = client->connections;
		roster_lose(front->server->roster, task, PROTOCOL_PMIX);
	}
	if (!front->connections)
		gate_reconsider(front->gate);
}

static void on_deserted(void *owner)
{
	upcalls_drain();
	pulls_end_all();
}

static void review(void *owner)
{
	struct pmix_front *front = owner;

	archive_review(front->archive);
	if (!front->connections)
		gate_reconsider(front->gate);
}

static struct subject subject_of(const struct pmix_front *front,
				 const struct tapped_request *request)
{
	return (struct subject){ .kind = PROTOCOL_PMIX,
				 .program = front->host.program,
				 .members = request->members };
}

struct inspection {
	struct pmix_front *front;
	struct waits *waits;
	bool waiting;
};

/* A rank may have died after a fence that is with the host: that decides. */
static bool refuse_if_stuck(const struct tapped_request *request)
{
	if (request->is_fence
		    ? request->is_with_host
		    : now_ms() - request->since_ms < DEAD_GET_PATIENCE_MS)
		return false;
	tapped_request_refuse(request);
	return true;
}

static void check_for_absent(void *owner, const struct tapped_request *request)
{
	struct inspection *inspection = owner;
	struct pmix_front *front = inspection->front;
	struct subject subject = subject_of(front, request);
	const struct report *why =
		roster_find_absent(front->server->roster, &subject);
	struct report failure;

	if (why && why->cause == CAUSE_SURVIVED) {
		inspection->waiting |= !refuse_if_stuck(request);
		return;
	}
	if (!why || (why->kind != REPORT_FATAL && request->has_timeout))
		return;
	inspection->waiting = true;
	if (why->kind != REPORT_FATAL && !request->is_fence &&
	    now_ms() - request->since_ms < LOCAL_GET_PATIENCE_MS)
		return;
	/* libpmix would keep the request, and match it with a later one. */
	failure = *why;
	failure.kind = REPORT_FATAL;
	if (server_report(front->server, &failure))
		gate_cut_off(front->gate, request->task);
}

static bool has_lost_a_rank(const struct pmix_front *front)
{
	for (uint32_t task = 0; task < front->server->own->rank_count; task++)
		if (roster_is_past(front->server->roster, task, PROTOCOL_PMIX,
				   front->host.program))
			return true;
	return roster_death(front->server->roster, 0);
}

static bool tick(void *owner)
{
	struct pmix_front *front = owner;
	struct inspection inspection = { .front = front };

	if (front->host.program && !front->depleted && has_lost_a_rank(front)) {
		front->depleted = true;
		taps_notify(true);
	}
	if (front->depleted)
		taps_visit(check_for_absent, &inspection);
	return requests_tick(&front->requests) || inspection.waiting;
}

static void list_wait(void *owner, const struct tapped_request *request)
{
	const struct inspection *inspection = owner;
	const struct pmix_front *front = inspection->front;
	struct subject subject = subject_of(front, request);

	if (request->is_fence)
		waits_add(inspection->waits, &subject,
			  front->server->own->ranks[request->task],
			  request->since_ms);
}

static void list_waits(void *owner, struct waits *waits)
{
	taps_visit(list_wait,
		   &(struct inspection){ .front = owner, .waits = waits });
}

static bool receive(void *owner, uint32_t node, struct blob *message)
{
	struct pmix_front *front = owner;
	struct reader reader = blob_reader(message);

	if (take_u32(&reader) == MESSAGE_FETCHED)
		return requests_take_answer(&front->requests, message);
	return archive_take_fetch(front->archive, node, message);
}

static void on_world_fenced(void *owner)
{
	struct pmix_front *front = owner;

	archive_forget_past(front->archive);
}

struct pmix_front *pmix_front_create(struct server *server, int listener)
{
	struct pmix_front *front = must_calloc(1, sizeof(*front));
	struct gate_setup gate = { .server = server,
				   .owner = front,
				   .first_call = on_first_call,
				   .admit = admit,
				   .closed = on_closed,
				   .deserted = on_deserted };

	front->server = front->host.server = server;
	events_listen(&front->host);
	front->gate = gate_create(&gate, listener);
	front->requests = (struct requests){ .server = server,
					     .world_fenced = on_world_fenced,
					     .owner = front };
	front->archive = archive_create(server);
	front->host.server = server;
	peeks_open(&front->host, front->archive);
	front->clients =
		must_calloc(server->own->rank_count, sizeof(*front->clients));
	server->fronts[PROTOCOL_PMIX] = (struct front){
		.owner = front,
		.review = review,
		.tick = tick,
		.list_waits = list_waits,
		.first_message = MESSAGE_FETCH,
		.last_message = MESSAGE_FETCHED,
		.receive = receive,
	};
	return front;
}

void pmix_front_destroy(struct pmix_front *front)
{
	gate_destroy(front->gate);
	if (front->host.program) {
		close_program(front);
		PMIx_server_finalize();
		upcalls_close();
		readahead_close();
		hwloc_topology_destroy(front->topology);
		free(front->topology_xml);
	}
	archive_destroy(front->archive);
	free(front->clients);
	free(front);
}

#include "server/pmix/front.h"

#include <stdlib.h>
#include <string.h>

#include "server/isolation.h"
#include "server/pmix/archive.h"
#include "server/pmix/commits.h"
#include "server/pmix/control.h"
#include "server/pmix/events.h"
#include "server/pmix/fences.h"
#include "server/pmix/foreign.h"
#include "server/pmix/gate.h"
#include "server/pmix/gets.h"
#include "server/pmix/groups.h"
#include "server/pmix/iof.h"
#include "server/pmix/joint.h"
#include "server/pmix/log.h"
#include "server/pmix/meeting.h"
#include "server/pmix/namespace.h"
#include "server/pmix/publishing.h"
#include "server/pmix/queries.h"
#include "server/pmix/tools.h"
#include "server/scratch.h"
#include "server/spawn/pmix_front.h"
#include "server/topology.h"

/* A rank's children connect under its name, so it may have several. */
struct caller {
	uint32_t connections;
	uint32_t unfinalized;
};

struct pmix_front {
	struct server *server;
	struct gate *gate;
	/* By task. */
	struct caller *callers;
	uint32_t connections;
	struct pmix_host host;
	hwloc_topology_t topology;
	/* NULL when ranks find their own. */
	char *topology_xml;
	char *scratch;
	/* Of the running program: a rank that has used each, or NULL. */
	const uint32_t *user_of[ENCODING_COUNT];
};

static void open_program(struct pmix_front *front)
{
	front->host.program++;
	memset(front->user_of, 0, sizeof(front->user_of));
	/* A task may have exited already. */
	server_review_soon(front->server);
	front->scratch =
		scratch_create(front->server->job, front->host.program);
	namespace_register(front->server, front->topology, front->topology_xml,
			   front->scratch);
}

static void close_program(struct pmix_front *front)
{
	meetings_cancel_all();
	gets_cancel_all();
	joint_cancel_all();
	foreign_forget_all();
	namespace_deregister(front->server);
	scratch_remove(front->scratch);
	free(front->scratch);
}

static void on_finalize(struct pmix_front *front, uint32_t task)
{
	struct caller *caller = &front->callers[task];

	if (caller->unfinalized && !--caller->unfinalized)
		roster_finalize(front->server->roster, task, PROTOCOL_PMIX);
}

static void on_upcall(void *owner, struct upcall *upcall)
{
	struct pmix_front *front = owner;
	uint32_t task = front->server->job->layout.place_of[upcall->rank];

	switch (upcall->kind) {
	case UPCALL_WORK:
		upcall->work(upcall->context);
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

	load_topology(front);
	front->host.module = upcalls_open(front->server, on_upcall, front);
	commits_open(&front->host);
	gets_open(&front->host);
	meetings_open(&front->host);
	fences_open(&front->host);
	spawn_front_open(&front->host);
	control_front_open(&front->host);
	events_front_open(&front->host);
	groups_front_open(&front->host);
	log_front_open(&front->host);
	queries_front_open(&front->host);
	publishing_open(&front->host);
	joint_open(&front->host);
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
	archive_close_program(front->host.archive);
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
	front->callers[task].connections++;
	front->callers[task].unfinalized++;
	front->connections++;
	return true;
}

static void on_closed(void *owner, uint32_t task)
{
	struct pmix_front *front = owner;
	struct caller *caller = &front->callers[task];

	upcalls_drain();
	front->connections--;
	if (--caller->connections < caller->unfinalized) {
		caller->unfinalized = caller->connections;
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

	if (!front->connections)
		gate_reconsider(front->gate);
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
	front->host.archive = archive_create(server);
	front->callers =
		must_calloc(server->own->rank_count, sizeof(*front->callers));
	server->fronts[PROTOCOL_PMIX] =
		(struct front){ .owner = front, .review = review };
	return front;
}

void pmix_front_destroy(struct pmix_front *front)
{
	gate_destroy(front->gate);
	if (front->host.program) {
		close_program(front);
		PMIx_server_finalize();
		upcalls_close();
		hwloc_topology_destroy(front->topology);
		free(front->topology_xml);
	}
	free(front->callers);
	free(front);
}

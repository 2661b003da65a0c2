#include "server/pmix/meeting.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "server/gather.h"
#include "server/pmix/members.h"

/* While its members are being resolved. */
struct visitor {
	const struct agenda *agenda;
	struct call *call;
	uint32_t program;
};

/* There is one libpmix in a process. */
static struct {
	const struct pmix_host *host;
	struct server *server;
	struct meeting *open;
} meetings;

static void adjourn(struct meeting *meeting, pmix_status_t status,
		    const struct outcome *outcome)
{
	DL_DELETE(meetings.open, meeting);
	meeting->agenda->adjourn(meeting, status, outcome);
	assembly_clear(&meeting->members);
	free(meeting->calls);
	free(meeting->name);
	free(meeting);
}

static void call_off(struct meeting *meeting, pmix_status_t status)
{
	if (meeting->collective)
		collective_abandon(meeting->collective);
	if (meeting->gather)
		gather_abandon(meeting->gather);
	adjourn(meeting, status, NULL);
}

static void on_collective_done(void *waiter, const struct outcome *outcome)
{
	adjourn(waiter, outcome->failure ? PMIX_ERR_UNREACH : PMIX_SUCCESS,
		outcome);
}

/* The meeting is gone if that returns no handle. */
static void enter(struct meeting *meeting)
{
	struct blob *data = blob_create();
	enum assembly_effect effect =
		meeting->agenda->contribute(meeting, data);
	struct collective *collective = NULL;
	struct gather *gather = NULL;

	meeting->entered_us = now_us();
	if (meeting->members.count == 1)
		collective = server_enter(meetings.server, &meeting->subject,
					  blob_reader(data), on_collective_done,
					  meeting);
	else
		gather = gather_enter(meetings.server, &meeting->members,
				      effect, blob_reader(data),
				      on_collective_done, meeting);
	if (collective || gather) {
		meeting->collective = collective;
		meeting->gather = gather;
	}
	blob_drop(data);
}

static uint32_t tag_of(const char *name)
{
	uint8_t hash[crypto_generichash_BYTES_MIN];
	struct reader reader = reader_of(hash, sizeof(hash));

	if (!*name)
		return 0;
	crypto_generichash(hash, sizeof(hash), (const uint8_t *)name,
			   strlen(name), NULL, 0);
	return take_u32(&reader);
}

/* Takes over the members. */
static struct meeting *meeting_for(const struct visitor *visitor,
				   struct assembly *members)
{
	const struct server *server = meetings.server;
	const struct call *call = visitor->call;
	struct meeting *meeting;

	DL_FOREACH(meetings.open, meeting) {
		if (meeting->calls[call->task] ||
		    meeting->agenda != visitor->agenda ||
		    strcmp(meeting->name, call->content.name) != 0 ||
		    !assembly_has_same_members(&meeting->members, members))
			continue;
		assembly_clear(members);
		return meeting;
	}
	meeting = must_calloc(1, sizeof(*meeting));
	meeting->agenda = visitor->agenda;
	meeting->name = must_strdup(call->content.name);
	meeting->members = *members;
	meeting->members.kind = visitor->agenda->assembly_kind;
	meeting->members.tag = tag_of(meeting->name);
	meeting->subject = (struct subject){
		visitor->agenda->kind, visitor->program, meeting->members.tag,
		assembly_find(members, server->job->step_id)->ranks
	};
	meeting->calls = must_calloc(server->own->rank_count, sizeof(void *));
	for (uint32_t task = 0; task < server->own->rank_count; task++)
		meeting->missing += members_have_task(server, members, task);
	meeting->begun_ms = now_ms();
	DL_APPEND(meetings.open, meeting);
	return meeting;
}

static void seat(const struct visitor *visitor, struct assembly *members)
{
	struct call *call = visitor->call;
	uint64_t deadline = now_ms() + call->request.timeout_s * 1000ULL;
	struct meeting *meeting = meeting_for(visitor, members);

	meeting->calls[call->task] = call;
	if (call->request.timeout_s &&
	    (!meeting->deadline || deadline < meeting->deadline))
		meeting->deadline = deadline;
	server_start_ticking(meetings.server);
	if (!--meeting->missing)
		enter(meeting);
}

static void on_resolved(void *waiter, struct assembly *members)
{
	struct visitor *visitor = waiter;
	struct call *call = visitor->call;

	if (members && visitor->program == meetings.host->program &&
	    members_have_task(meetings.server, members, call->task)) {
		seat(visitor, members);
	} else if (members) {
		assembly_clear(members);
		call_finish(call, PMIX_ERR_BAD_PARAM);
	} else {
		call_finish(call, procs_name_another_step(
					  meetings.server, call->content.procs,
					  call->content.proc_count)
					  ? visitor->agenda->no_such_step
					  : PMIX_ERR_BAD_PARAM);
	}
	free(visitor);
}

void meeting_attend(const struct agenda *agenda, struct call *call)
{
	struct visitor *visitor = must_calloc(1, sizeof(*visitor));

	*visitor = (struct visitor){ agenda, call, meetings.host->program };
	members_resolve(meetings.server, call->content.procs,
			call->content.proc_count, on_resolved, visitor);
}

/*
 * Once all here are in, the collective looks for missing members. One that has
 * only finalized is no news to ranks that have said how long they will wait.
 */
static const struct report *why_in_vain(const struct meeting *meeting)
{
	const struct report *why =
		meeting->missing ? roster_find_absent(meetings.server->roster,
						      &meeting->subject)
				 : NULL;

	if (why && meeting->deadline && why->kind != REPORT_FATAL &&
	    why->cause != CAUSE_SURVIVED)
		return NULL;
	return why;
}

static bool tick(void *owner)
{
	struct server *server = meetings.server;
	struct meeting *meeting, *next;

	DL_FOREACH_SAFE(meetings.open, meeting, next) {
		const struct report *why = why_in_vain(meeting);

		if (why && server_report(server, why))
			call_off(meeting, PMIX_ERR_UNREACH);
		else if (meeting->deadline && meeting->deadline <= now_ms())
			call_off(meeting, PMIX_ERR_TIMEOUT);
	}
	return meetings.open;
}

static void list_waits(void *owner, struct waits *waits)
{
	const struct layout_node *own = meetings.server->own;
	const struct meeting *meeting;

	DL_FOREACH(meetings.open, meeting)
		for (uint32_t task = 0; task < own->rank_count; task++)
			if (meeting->calls[task])
				waits_add(waits, &meeting->subject,
					  own->ranks[task], meeting->begun_ms);
}

void meetings_cancel_all(void)
{
	while (meetings.open)
		call_off(meetings.open, PMIX_ERR_UNREACH);
}

void meetings_open(const struct pmix_host *host)
{
	meetings.host = host;
	meetings.server = host->server;
	server_add_service(
		host->server,
		&(struct front){ .tick = tick, .list_waits = list_waits });
}

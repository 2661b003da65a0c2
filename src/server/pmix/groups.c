#include "server/pmix/groups.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/gather.h"
#include "server/pmix/contexts.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"

/* Of libpmix 5 and later, whose header we may not have. */
#define GROUP_BOOTSTRAP "pmix.grp.btstrp"

enum {
	KIND_GROUP = PROTOCOL_PMIX | 1 << 8
};

/* This node's members of one collective. */
struct meeting {
	struct meeting *prev, *next;
	enum call_kind kind;
	char *name;
	struct assembly members;
	/* Borrows this step's members. */
	struct subject subject;
	/* By task. */
	struct call **calls;
	uint32_t missing;
	/* The deadline is 0 for none. */
	uint64_t begun_ms, deadline;
	/* Once all are in, for members in one step or in several. */
	struct collective *collective;
	struct gather *gather;
};

/* There is one libpmix in a process. */
static struct {
	const struct pmix_host *host;
	struct server *server;
	uint32_t program;
	struct group *known;
	struct meeting *meetings;
	struct contexts contexts;
} groups;

/* NULL when there are none. */
static const struct rankset *own_ranks(const struct assembly *members)
{
	const struct delegation *own =
		assembly_find(members, groups.server->job->step_id);

	return own ? &own->ranks : NULL;
}

static bool has_task(const struct assembly *members, uint32_t task)
{
	const struct rankset *ranks = own_ranks(members);

	return ranks && rankset_has(ranks, groups.server->own->ranks[task]);
}

static struct group *find_own(const char *name, uint32_t task)
{
	struct group *group;

	DL_FOREACH(groups.known, group)
		if (!strcmp(group->name, name) &&
		    has_task(&group->members, task))
			break;
	return group;
}

const struct group *groups_known(void)
{
	return groups.known;
}

const struct group *groups_find(const char *name, uint32_t task)
{
	struct group *group = find_own(name, task);

	if (group)
		return group;
	DL_FOREACH(groups.known, group)
		if (!strcmp(group->name, name))
			break;
	return group;
}

static void forget(struct group *group)
{
	DL_DELETE(groups.known, group);
	assembly_clear(&group->members);
	free(group->name);
	free(group);
}

/* Takes the meeting's name and members. */
static void remember(struct meeting *meeting)
{
	struct group *group = must_calloc(1, sizeof(*group));

	group->name = meeting->name;
	group->members = meeting->members;
	meeting->name = NULL;
	meeting->members = (struct assembly){ 0 };
	DL_PREPEND(groups.known, group);
}

/* A rank's number in the group is its place in the sorted list. */
static void answer_construct(struct call *call, size_t context_id)
{
	struct call_content *content = &call->content;

	procs_sort(content->procs, content->proc_count);
	call_answer(call,
		    dialect_construct_reply(call->release, content->procs,
					    content->proc_count, context_id));
}

static void answer(struct call *call, pmix_status_t status, size_t context_id)
{
	struct group *ended = call->kind == CALL_DESTRUCT
				      ? find_own(call->content.name, call->task)
				      : NULL;

	/* Clients, too, forget it whatever the status. */
	if (ended)
		forget(ended);
	if (call->kind == CALL_CONSTRUCT && status == PMIX_SUCCESS)
		answer_construct(call, context_id);
	else
		call_finish(call, status);
}

static void adjourn(struct meeting *meeting, pmix_status_t status,
		    size_t context_id)
{
	DL_DELETE(groups.meetings, meeting);
	for (uint32_t task = 0; task < groups.server->own->rank_count; task++)
		if (meeting->calls[task])
			answer(meeting->calls[task], status, context_id);
	if (meeting->kind == CALL_CONSTRUCT && status == PMIX_SUCCESS)
		remember(meeting);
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
	adjourn(meeting, status, 0);
}

static void on_collective_done(void *waiter, const struct outcome *outcome)
{
	if (outcome->failure)
		adjourn(waiter, PMIX_ERR_UNREACH, 0);
	else
		adjourn(waiter, PMIX_SUCCESS,
			contexts_settle(&groups.contexts, outcome));
}

/* The meeting is gone if that returns no handle. */
static void enter(struct meeting *meeting)
{
	struct server *server = groups.server;
	struct blob *data = blob_create();
	struct collective *collective = NULL;
	struct gather *gather = NULL;

	for (uint32_t task = 0; task < server->own->rank_count; task++)
		if (meeting->calls[task] && meeting->kind == CALL_CONSTRUCT)
			contexts_contribute(&groups.contexts,
					    meeting->calls[task], data);
	if (meeting->members.count == 1)
		collective = server_enter(server, &meeting->subject,
					  blob_reader(data), on_collective_done,
					  meeting);
	else
		gather = gather_enter(server, &meeting->members, EFFECT_NONE,
				      blob_reader(data), on_collective_done,
				      meeting);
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

	crypto_generichash(hash, sizeof(hash), (const uint8_t *)name,
			   strlen(name), NULL, 0);
	return take_u32(&reader);
}

/* Takes over the members. */
static struct meeting *meeting_for(const struct call *call,
				   struct assembly *members)
{
	uint32_t task_count = groups.server->own->rank_count;
	struct meeting *meeting;

	DL_FOREACH(groups.meetings, meeting) {
		if (meeting->calls[call->task] || meeting->kind != call->kind ||
		    strcmp(meeting->name, call->content.name) != 0 ||
		    !assembly_has_same_members(&meeting->members, members))
			continue;
		assembly_clear(members);
		return meeting;
	}
	meeting = must_calloc(1, sizeof(*meeting));
	meeting->kind = call->kind;
	meeting->name = must_strdup(call->content.name);
	meeting->members = *members;
	meeting->members.kind = ASSEMBLY_GROUP;
	meeting->members.tag = tag_of(meeting->name);
	meeting->subject =
		(struct subject){ KIND_GROUP, groups.program,
				  meeting->members.tag, *own_ranks(members) };
	meeting->calls = must_calloc(task_count, sizeof(void *));
	for (uint32_t task = 0; task < task_count; task++)
		meeting->missing += has_task(members, task);
	meeting->begun_ms = now_ms();
	DL_APPEND(groups.meetings, meeting);
	return meeting;
}

static void arrive(void *waiter, struct assembly *members)
{
	struct call *call = waiter;
	uint64_t timeout_s =
		infos_number(call->content.directives,
			     call->content.directive_count, PMIX_TIMEOUT);
	uint64_t deadline = now_ms() + MIN(timeout_s, UINT32_MAX) * 1000;
	struct meeting *meeting;

	if (!members || !has_task(members, call->task)) {
		if (members)
			assembly_clear(members);
		call_finish(call, PMIX_ERR_BAD_PARAM);
		return;
	}
	meeting = meeting_for(call, members);
	meeting->calls[call->task] = call;
	if (timeout_s && (!meeting->deadline || deadline < meeting->deadline))
		meeting->deadline = deadline;
	server_start_ticking(groups.server);
	if (!--meeting->missing)
		enter(meeting);
}

static void resolve(struct call *call)
{
	members_resolve(groups.server, call->content.procs,
			call->content.proc_count, arrive, call);
}

static void end_program(void *owner)
{
	while (groups.meetings)
		call_off(groups.meetings, PMIX_ERR_UNREACH);
	while (groups.known)
		forget(groups.known);
	contexts_clear(&groups.contexts);
}

static void review(void *owner)
{
	if (groups.program != groups.host->program)
		end_program(owner);
	groups.program = groups.host->program;
}

static void on_construct(void *owner, struct call *call)
{
	const struct call_content *content = &call->content;
	const pmix_info_t *info = content->directives;
	size_t count = content->directive_count;

	review(owner);
	if (!content->proc_count || infos_find(info, count, GROUP_BOOTSTRAP) ||
	    infos_find(info, count, PMIX_GROUP_ADD_MEMBERS))
		call_finish(call, PMIX_ERR_NOT_SUPPORTED);
	else if (!*content->name || strlen(content->name) > PMIX_MAX_NSLEN)
		call_finish(call, PMIX_ERR_BAD_PARAM);
	else if (find_own(content->name, call->task))
		call_finish(call, PMIX_ERR_EXISTS);
	else
		resolve(call);
}

/* Of a group that was formed by invitation, only its members know. */
static void on_destruct(void *owner, struct call *call)
{
	struct call_content *content = &call->content;
	const struct group *group = find_own(content->name, call->task);

	if (!content->proc_count && group) {
		free(content->procs);
		content->procs = members_list(groups.server, &group->members,
					      &content->proc_count);
	}
	if (content->proc_count)
		resolve(call);
	else
		call_finish(call, PMIX_ERR_NOT_FOUND);
}

/* A name or a number that is unknown stays, and is refused later. */
static struct blob *expand(const struct call *call)
{
	struct blob *procs = blob_create();
	const struct group *listed = NULL;
	pmix_proc_t *members = NULL;
	size_t count = 0;

	for (size_t i = 0; i < call->content.proc_count; i++) {
		const pmix_proc_t *proc = &call->content.procs[i];
		const struct group *group = find_own(proc->nspace, call->task);

		if (group && group != listed) {
			free(members);
			members = members_list(groups.server, &group->members,
					       &count);
			listed = group;
		}
		if (group && proc->rank == PMIX_RANK_WILDCARD)
			blob_put(procs, members, count * sizeof(*proc));
		else if (group && proc->rank < count)
			blob_put(procs, &members[proc->rank], sizeof(*proc));
		else
			blob_put(procs, proc, sizeof(*proc));
	}
	free(members);
	return procs;
}

/* It collects nothing: a later get fetches what was committed before it. */
static void on_fence(void *owner, struct call *call)
{
	struct call_content *content = &call->content;
	struct blob *procs = expand(call);

	content->procs = must_realloc(content->procs, procs->size);
	content->proc_count = procs->size / sizeof(pmix_proc_t);
	memcpy(content->procs, procs->data, procs->size);
	blob_drop(procs);
	resolve(call);
}

static void on_get(void *owner, struct call *call)
{
	contexts_answer_get(&groups.contexts, call);
}

/* Once all here are in, the collective looks for missing members. */
static bool tick(void *owner)
{
	struct server *server = groups.server;
	struct meeting *meeting, *next;

	DL_FOREACH_SAFE(groups.meetings, meeting, next) {
		const struct report *why =
			meeting->missing ? roster_find_absent(server->roster,
							      &meeting->subject)
					 : NULL;

		if (why && server_report(server, why))
			call_off(meeting, PMIX_ERR_UNREACH);
		else if (meeting->deadline && meeting->deadline <= now_ms())
			call_off(meeting, PMIX_ERR_TIMEOUT);
	}
	return groups.meetings;
}

static void list_waits(void *owner, struct waits *waits)
{
	const struct layout_node *own = groups.server->own;
	const struct meeting *meeting;

	DL_FOREACH(groups.meetings, meeting)
		for (uint32_t task = 0; task < own->rank_count; task++)
			if (meeting->calls[task])
				waits_add(waits, &meeting->subject,
					  own->ranks[task], meeting->begun_ms);
}

void groups_front_open(const struct pmix_host *host)
{
	groups.host = host;
	groups.server = groups.contexts.server = host->server;
	server_add_service(host->server,
			   &(struct front){ .review = review,
					    .tick = tick,
					    .list_waits = list_waits,
					    .destroy = end_program });
	taps_divert(CALL_CONSTRUCT, on_construct, NULL);
	taps_divert(CALL_DESTRUCT, on_destruct, NULL);
	taps_divert(CALL_GROUP_FENCE, on_fence, NULL);
	taps_divert(CALL_GROUP_GET, on_get, NULL);
}

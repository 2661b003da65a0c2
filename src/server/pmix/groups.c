#include "server/pmix/groups.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "server/pmix/contexts.h"
#include "server/pmix/meeting.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"

/* Of libpmix 5 and later, whose header we may not have. */
#define GROUP_BOOTSTRAP "pmix.grp.btstrp"

enum {
	KIND_GROUP = PROTOCOL_PMIX | 1 << 8
};

/* There is one libpmix in a process. */
static struct {
	const struct pmix_host *host;
	struct server *server;
	uint32_t program;
	struct group *known;
	struct contexts contexts;
} groups;

static struct group *find_own(const char *name, uint32_t task)
{
	struct group *group;

	DL_FOREACH(groups.known, group)
		if (!strcmp(group->name, name) &&
		    members_have_task(groups.server, &group->members, task))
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
		    const struct outcome *outcome)
{
	size_t context_id = status == PMIX_SUCCESS
				    ? contexts_settle(&groups.contexts, outcome)
				    : 0;

	for (uint32_t task = 0; task < groups.server->own->rank_count; task++)
		if (meeting->calls[task])
			answer(meeting->calls[task], status, context_id);
}

static void adjourn_construct(struct meeting *meeting, pmix_status_t status,
			      const struct outcome *outcome)
{
	adjourn(meeting, status, outcome);
	if (status == PMIX_SUCCESS)
		remember(meeting);
}

static enum assembly_effect contribute(const struct meeting *meeting,
				       struct blob *data)
{
	for (uint32_t task = 0; task < groups.server->own->rank_count; task++) {
		const struct call *call = meeting->calls[task];

		if (call && call->kind == CALL_CONSTRUCT)
			contexts_contribute(&groups.contexts, call, data);
	}
	return EFFECT_NONE;
}

static const struct agenda construction = {
	KIND_GROUP, ASSEMBLY_GROUP,    PMIX_ERR_BAD_PARAM,
	contribute, adjourn_construct,
};
static const struct agenda destruction = {
	KIND_GROUP, ASSEMBLY_GROUP, PMIX_ERR_BAD_PARAM, contribute, adjourn,
};

static void end_program(void *owner)
{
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
		meeting_attend(&construction, call);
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
		meeting_attend(&destruction, call);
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

void groups_expand(struct call *call)
{
	struct call_content *content = &call->content;
	struct blob *procs = expand(call);

	content->procs = must_realloc(content->procs, procs->size);
	content->proc_count = procs->size / sizeof(pmix_proc_t);
	memcpy(content->procs, procs->data, procs->size);
	blob_drop(procs);
}

static void on_get(void *owner, struct call *call)
{
	contexts_answer_get(&groups.contexts, call);
}

void groups_front_open(const struct pmix_host *host)
{
	groups.host = host;
	groups.server = groups.contexts.server = host->server;
	server_add_service(
		host->server,
		&(struct front){ .review = review, .destroy = end_program });
	taps_divert(CALL_CONSTRUCT, on_construct, NULL);
	taps_divert(CALL_DESTRUCT, on_destruct, NULL);
	taps_divert(CALL_GROUP_GET, on_get, NULL);
}

#include "server/pmix/joint.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "server/gather.h"
#include "server/pmix/entrants.h"
#include "server/pmix/foreign.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"

enum {
	/*
	 * libpmix times a connect by itself, and must not be answered after its
	 * timer has run out: ours runs out first.
	 */
	CONNECT_HEAD_START_MS = 250,
	CONNECT_MARGIN_MS = 50,
};

struct joint {
	struct joint *prev, *next;
	enum assembly_kind kind;
	pmix_proc_t *procs;
	size_t proc_count;
	/* libpmix goes on without a local member that has died. */
	bool has_lost_member;
	/* 0 for none. */
	uint64_t deadline;
	uint32_t timeout_s;
	/* NULL once libpmix has its answer. */
	pmix_op_cbfunc_t done;
	void *context;

	/* While its members are being resolved it must last, even if over. */
	bool is_resolving, is_over;
	struct assembly assembly;
	struct gather *gather;
	struct timer timeout;
};

static struct server *server;
static struct joint *joints;

static void answer(struct joint *joint, pmix_status_t status)
{
	bool is_too_late = joint->kind == ASSEMBLY_CONNECT && joint->deadline &&
			   now_ms() + CONNECT_MARGIN_MS > joint->deadline;

	if (joint->done && !is_too_late)
		joint->done(status, joint->context);
	joint->done = NULL;
}

static void finish(struct joint *joint, pmix_status_t status)
{
	answer(joint, status);
	joint->is_over = true;
	loop_cancel(server->loop, &joint->timeout);
	if (joint->gather)
		gather_abandon(joint->gather);
	if (joint->is_resolving)
		return;
	DL_DELETE(joints, joint);
	assembly_clear(&joint->assembly);
	free(joint->procs);
	free(joint);
}

static void on_timeout(void *owner)
{
	finish(owner, PMIX_ERR_TIMEOUT);
}

static void on_gathered(void *waiter, const struct outcome *outcome)
{
	struct joint *joint = waiter;

	joint->gather = NULL;
	finish(joint, outcome->failure ? PMIX_ERR_UNREACH : PMIX_SUCCESS);
}

static bool has_local_member(const struct assembly *assembly)
{
	for (uint32_t task = 0; task < server->own->rank_count; task++)
		if (members_have_task(server, assembly, task))
			return true;
	return false;
}

static enum assembly_effect effect_of(const struct joint *joint)
{
	if (joint->assembly.count == 1)
		return EFFECT_NONE;
	if (joint->kind != ASSEMBLY_CONNECT)
		return EFFECT_PARTS;
	return server->job->surviving ? EFFECT_CONNECTS : EFFECT_BINDS;
}

static void on_resolved(void *waiter, struct assembly *members)
{
	struct joint *joint = waiter;
	struct gather *gather;

	joint->is_resolving = false;
	if (members)
		joint->assembly = *members;
	if (!members || joint->is_over || !has_local_member(members)) {
		finish(joint, members ? PMIX_ERR_BAD_PARAM : PMIX_ERR_UNREACH);
		return;
	}
	joint->assembly.kind = joint->kind;
	for (uint32_t i = 0; i < members->count; i++)
		foreign_register(members->delegations[i].step);
	gather = gather_enter(server, &joint->assembly, effect_of(joint),
			      reader_of(NULL, 0), on_gathered, joint);
	if (gather)
		joint->gather = gather;
}

static void start(void *context)
{
	struct joint *joint = context;
	uint64_t early =
		joint->kind == ASSEMBLY_CONNECT ? CONNECT_HEAD_START_MS : 0;
	uint64_t now = now_ms() + early;

	DL_APPEND(joints, joint);
	/* libpmix's own timer has run since the first local member entered. */
	if (joint->timeout_s)
		joint->deadline =
			entrants_timed_since(joint->procs, joint->proc_count) +
			joint->timeout_s * 1000ULL;
	joint->timeout =
		(struct timer){ .expired = on_timeout, .owner = joint };
	if (joint->deadline)
		loop_after(server->loop, &joint->timeout,
			   joint->deadline > now ? joint->deadline - now : 0);
	joint->is_resolving = !joint->has_lost_member;
	if (joint->has_lost_member)
		finish(joint, PMIX_ERR_UNREACH);
	else
		members_resolve(server, joint->procs, joint->proc_count,
				on_resolved, joint);
}

/* On libpmix's thread, as the next two. */
static pmix_status_t post(const pmix_proc_t procs[], size_t count,
			  const pmix_info_t infos[], size_t info_count,
			  struct joint model)
{
	const pmix_value_t *local =
		infos_find(infos, info_count, PMIX_LOCAL_COLLECTIVE_STATUS);
	struct joint *joint = must_calloc(1, sizeof(*joint));

	*joint = model;
	joint->timeout_s = infos_number(infos, info_count, PMIX_TIMEOUT);
	joint->procs = must_calloc(count, sizeof(*procs));
	joint->proc_count = count;
	memcpy(joint->procs, procs, count * sizeof(*procs));
	joint->has_lost_member = local && local->data.status != PMIX_SUCCESS;
	upcall_post_work(start, joint);
	return PMIX_SUCCESS;
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t count,
				const pmix_info_t infos[], size_t info_count,
				pmix_op_cbfunc_t done, void *context)
{
	return post(procs, count, infos, info_count,
		    (struct joint){ .kind = ASSEMBLY_CONNECT,
				    .done = done,
				    .context = context });
}

static pmix_status_t on_disconnect(const pmix_proc_t procs[], size_t count,
				   const pmix_info_t infos[], size_t info_count,
				   pmix_op_cbfunc_t done, void *context)
{
	return post(procs, count, infos, info_count,
		    (struct joint){ .kind = ASSEMBLY_DISCONNECT,
				    .done = done,
				    .context = context });
}

void joint_cancel_all(void)
{
	struct joint *joint, *next;

	DL_FOREACH_SAFE(joints, joint, next)
		finish(joint, PMIX_ERR_UNREACH);
}

void joint_open(const struct pmix_host *host)
{
	server = host->server;
	entrants_open(host);
	host->module->connect = on_connect;
	host->module->disconnect = on_disconnect;
}

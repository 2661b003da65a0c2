#include "server/pmix/joint.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/gather.h"
#include "server/pmix/foreign.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"
#include "server/pmix/tap.h"
#include "server/steps.h"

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
	bool collects;
	/* libpmix goes on without a local member that has died. */
	bool has_lost_member;
	/* 0 for none. */
	uint64_t deadline;
	/* Both are NULL once libpmix has its answer. */
	pmix_op_cbfunc_t done;
	pmix_modex_cbfunc_t done_with_data;
	void *context;

	/* While its members are being resolved it must last, even if over. */
	bool is_resolving, is_over;
	struct assembly assembly;
	struct gather *gather;
	struct timer timeout;
};

static struct server *server;
static struct archive *archive;
static pmix_server_fencenb_fn_t fence_in_step;
static struct joint *joints;

static void answer(struct joint *joint, pmix_status_t status)
{
	bool is_too_late = joint->kind == ASSEMBLY_CONNECT && joint->deadline &&
			   now_ms() + CONNECT_MARGIN_MS > joint->deadline;

	if (joint->done && !is_too_late)
		joint->done(status, joint->context);
	else if (joint->done_with_data)
		joint->done_with_data(status, NULL, 0, joint->context, NULL,
				      NULL);
	joint->done = NULL;
	joint->done_with_data = NULL;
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

static const struct rankset *own_ranks(const struct joint *joint)
{
	return &assembly_find(&joint->assembly, server->job->step_id)->ranks;
}

static void on_gathered(void *waiter, const struct outcome *outcome)
{
	struct joint *joint = waiter;

	joint->gather = NULL;
	if (!outcome->failure) {
		if (joint->kind == ASSEMBLY_FENCE)
			taps_pass_fence(own_ranks(joint));
		foreign_keep(outcome->storage, outcome->data);
		answer(joint, PMIX_SUCCESS);
	}
	finish(joint, PMIX_ERR_UNREACH);
}

static bool has_local_member(const struct assembly *assembly)
{
	const struct delegation *own =
		assembly_find(assembly, server->job->step_id);

	for (uint32_t task = 0; own && task < server->own->rank_count; task++)
		if (rankset_has(&own->ranks, server->own->ranks[task]))
			return true;
	return false;
}

/* Open MPI's MPI_Comm_disconnect is a fence that collects nothing. */
static enum assembly_effect effect_of(const struct joint *joint)
{
	if (joint->assembly.count == 1 || joint->collects)
		return EFFECT_NONE;
	if (joint->kind != ASSEMBLY_CONNECT)
		return EFFECT_PARTS;
	return server->job->surviving ? EFFECT_CONNECTS : EFFECT_BINDS;
}

/* As foreign_keep() reads it. */
static struct blob *collect(const struct joint *joint)
{
	struct blob *all = blob_create();

	for (uint32_t task = 0;
	     joint->collects && task < server->own->rank_count; task++) {
		uint32_t rank = server->own->ranks[task];
		struct blob *data = rankset_has(own_ranks(joint), rank)
					    ? archive_peek(archive, task, "")
					    : NULL;

		if (!data)
			continue;
		blob_put_u32(all, server->job->step_id);
		blob_put_u32(all, rank);
		blob_put_u64(all, data->size);
		blob_put(all, data->data, data->size);
		blob_drop(data);
	}
	return all;
}

static void on_resolved(void *waiter, struct assembly *members)
{
	struct joint *joint = waiter;
	struct gather *gather;
	struct blob *data;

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
	data = collect(joint);
	gather = gather_enter(server, &joint->assembly, effect_of(joint),
			      blob_reader(data), on_gathered, joint);
	blob_drop(data);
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

struct first_entry {
	struct rankset members;
	bool is_fence;
	uint64_t at_ms;
};

static void find_first_entry(void *owner, const struct tapped_request *entry)
{
	struct first_entry *first = owner;

	if (entry->is_fence == first->is_fence && entry->has_timeout &&
	    rankset_equals(&entry->members, &first->members))
		first->at_ms = MIN(first->at_ms, entry->since_ms);
}

/* On libpmix's thread, as all below but the last two. */
static pmix_status_t post(const pmix_proc_t procs[], size_t count,
			  const pmix_info_t infos[], size_t info_count,
			  struct joint model)
{
	uint32_t timeout_s = infos_number(infos, info_count, PMIX_TIMEOUT);
	const pmix_value_t *local =
		infos_find(infos, info_count, PMIX_LOCAL_COLLECTIVE_STATUS);
	struct joint *joint = must_calloc(1, sizeof(*joint));

	*joint = model;
	if (timeout_s) {
		/* These are the directives of the first local member. */
		struct first_entry first = { upcall_members(procs, count),
					     model.kind == ASSEMBLY_FENCE,
					     now_ms() };

		taps_visit(find_first_entry, &first);
		joint->deadline = first.at_ms + timeout_s * 1000ULL;
		rankset_clear(&first.members);
	}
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

static bool names_another_step(const pmix_proc_t procs[], size_t count)
{
	uint32_t step;

	for (size_t i = 0; i < count; i++)
		if (!PMIX_CHECK_NSPACE(procs[i].nspace, server->name) &&
		    steps_parse_namespace(server->job, procs[i].nspace, &step))
			return true;
	return false;
}

/*
 * Before 6.0, libpmix's own data names a rank by a number alone, and would be
 * stored as that of this step's ranks. It is the host's to free.
 */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count,
			      const pmix_info_t infos[], size_t info_count,
			      char *data, size_t size, pmix_modex_cbfunc_t done,
			      void *context)
{
	if (!names_another_step(procs, count))
		return fence_in_step(procs, count, infos, info_count, data,
				     size, done, context);
	free(data);
	return post(procs, count, infos, info_count,
		    (struct joint){ .kind = ASSEMBLY_FENCE,
				    .collects = infos_flag(infos, info_count,
							   PMIX_COLLECT_DATA),
				    .done_with_data = done,
				    .context = context });
}

void joint_cancel_all(void)
{
	struct joint *joint, *next;

	DL_FOREACH_SAFE(joints, joint, next)
		finish(joint, PMIX_ERR_UNREACH);
}

void joint_open(const struct pmix_host *host, struct archive *own_archive)
{
	archive = own_archive;
	server = host->server;
	fence_in_step = host->module->fence_nb;
	host->module->fence_nb = on_fence;
	host->module->connect = on_connect;
	host->module->disconnect = on_disconnect;
}

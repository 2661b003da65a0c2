#include "server/pmix/fences.h"

#include "server/pmix/archive.h"
#include "server/pmix/foreign.h"
#include "server/pmix/gets.h"
#include "server/pmix/groups.h"
#include "server/pmix/meeting.h"

/* There is one libpmix in a process. */
static const struct pmix_host *host;

static bool collects(const struct meeting *meeting)
{
	for (uint32_t task = 0; task < host->server->own->rank_count; task++)
		if (meeting->calls[task] &&
		    meeting->calls[task]->request.collects)
			return true;
	return false;
}

static bool leaves_the_node(const struct meeting *meeting)
{
	uint32_t here = 0;

	for (uint32_t task = 0; task < host->server->own->rank_count; task++)
		here += meeting->calls[task] != NULL;
	return here < rankset_size(&meeting->subject.members);
}

static void contribute_in_step(const struct meeting *meeting, struct blob *data)
{
	const struct layout_node *own = host->server->own;
	bool with_values = collects(meeting);

	if (!leaves_the_node(meeting))
		return;
	for (uint32_t task = 0; task < own->rank_count; task++)
		if (meeting->calls[task])
			ledger_contribute(archive_ledger(host->archive),
					  own->ranks[task], with_values, data);
}

/* Open MPI's MPI_Comm_disconnect is a fence that collects nothing. */
static enum assembly_effect contribute_abroad(const struct meeting *meeting,
					      struct blob *data)
{
	const struct layout_node *own = host->server->own;
	enum assembly_effect effect = EFFECT_PARTS;
	bool with_values = collects(meeting);

	for (uint32_t i = 0; i < meeting->members.count; i++)
		foreign_register(meeting->members.delegations[i].step);
	for (uint32_t task = 0; task < own->rank_count; task++) {
		const struct call *call = meeting->calls[task];

		if (call && (with_values || call->kind == CALL_GROUP_FENCE))
			effect = EFFECT_NONE;
		if (call)
			foreign_contribute(own->ranks[task], with_values, data);
	}
	return effect;
}

static enum assembly_effect contribute(const struct meeting *meeting,
				       struct blob *data)
{
	if (meeting->members.count > 1)
		return contribute_abroad(meeting, data);
	contribute_in_step(meeting, data);
	return EFFECT_NONE;
}

static bool keep(const struct meeting *meeting, const struct outcome *outcome)
{
	bool of_all = rankset_size(&meeting->subject.members) ==
		      host->server->job->layout.rank_count;

	gets_note_fence();
	if (meeting->members.count > 1) {
		foreign_keep(outcome->storage, outcome->data);
		return true;
	}
	if (of_all)
		archive_forget_past(host->archive);
	return ledger_take_fence(archive_ledger(host->archive), of_all,
				 outcome->storage, outcome->data);
}

static void adjourn(struct meeting *meeting, pmix_status_t status,
		    const struct outcome *outcome)
{
	if (outcome)
		server_fence_ended(host->server, outcome, meeting->entered_us);
	if (outcome && !outcome->failure && !keep(meeting, outcome))
		status = PMIX_ERR_UNPACK_FAILURE;
	for (uint32_t task = 0; task < host->server->own->rank_count; task++)
		if (meeting->calls[task])
			call_finish(meeting->calls[task], status);
}

static void on_fence(void *owner, struct call *call)
{
	static const struct agenda fence = {
		.kind = PROTOCOL_PMIX,
		.assembly_kind = ASSEMBLY_FENCE,
		.no_such_step = PMIX_ERR_UNREACH,
		.contribute = contribute,
		.adjourn = adjourn,
	};

	if (call->kind == CALL_GROUP_FENCE)
		groups_expand(call);
	server_fence_begun(host->server, PROTOCOL_PMIX, host->program);
	meeting_attend(&fence, call);
}

void fences_open(const struct pmix_host *own_host)
{
	host = own_host;
	taps_divert(CALL_FENCE, on_fence, NULL);
	taps_limit(CALL_FENCE, call_is_of_a_rank);
	taps_divert(CALL_GROUP_FENCE, on_fence, NULL);
	taps_limit(CALL_GROUP_FENCE, call_is_of_a_rank);
}

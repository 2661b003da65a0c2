#include "server/pmix/iof.h"

#include <stdlib.h>
#include <string.h>

#include "server/steps.h"

struct iof_targets iof_targets_of(const pmix_proc_t *procs, size_t count)
{
	struct iof_targets targets = {
		.procs = must_calloc(count, sizeof(*procs)),
		.proc_count = count,
	};

	if (count)
		memcpy(targets.procs, procs, count * sizeof(*procs));
	return targets;
}

static bool list_steps(struct iof_targets *targets)
{
	targets->each =
		must_calloc(targets->proc_count, sizeof(*targets->each));
	for (size_t i = 0; i < targets->proc_count; i++) {
		uint32_t step, known = 0;

		if (!steps_parse_namespace(targets->server->job,
					   targets->procs[i].nspace, &step))
			return false;
		while (known < targets->count &&
		       targets->each[known].step != step)
			known++;
		if (known == targets->count)
			targets->each[targets->count++].step = step;
	}
	return true;
}

static bool list_ranks(const struct iof_targets *targets,
		       struct iof_target *target)
{
	uint32_t *ranks = must_calloc(targets->proc_count, sizeof(*ranks));
	uint32_t all = target->layout->rank_count;
	bool everyone = false, valid = true;
	size_t count = 0;

	for (size_t i = 0; i < targets->proc_count; i++) {
		const pmix_proc_t *proc = &targets->procs[i];
		uint32_t step;

		steps_parse_namespace(targets->server->job, proc->nspace,
				      &step);
		if (step != target->step)
			continue;
		ranks[count++] = proc->rank;
		everyone |= proc->rank == PMIX_RANK_WILDCARD;
		valid &= proc->rank < all || proc->rank == PMIX_RANK_WILDCARD;
	}
	if (valid)
		target->ranks = everyone ? rankset_of_all(all)
					 : rankset_of(ranks, count);
	free(ranks);
	return valid;
}

static void on_described(void *waiter, const struct layout *layout)
{
	struct iof_targets *targets = waiter;
	struct iof_target *target = &targets->each[targets->described++];

	target->layout = layout;
	if (!layout || !list_ranks(targets, target))
		targets->found(targets->owner, PMIX_ERR_NOT_FOUND);
	else if (targets->described == targets->count)
		targets->found(targets->owner, PMIX_SUCCESS);
	else
		steps_describe(targets->server, target[1].step, on_described,
			       targets);
}

void iof_targets_find(struct iof_targets *targets, struct server *server,
		      void (*found)(void *owner, pmix_status_t status),
		      void *owner)
{
	targets->server = server;
	targets->found = found;
	targets->owner = owner;
	if (!targets->proc_count)
		found(owner, PMIX_ERR_BAD_PARAM);
	else if (!list_steps(targets))
		found(owner, PMIX_ERR_NOT_FOUND);
	else
		steps_describe(server, targets->each[0].step, on_described,
			       targets);
}

void iof_targets_clear(struct iof_targets *targets)
{
	for (uint32_t i = 0; i < targets->count; i++)
		rankset_clear(&targets->each[i].ranks);
	free(targets->each);
	free(targets->procs);
}

bool iof_has_flag(const pmix_info_t *info, size_t count, const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (PMIX_CHECK_KEY(&info[i], key))
			return PMIX_INFO_TRUE(&info[i]);
	return false;
}

pmix_status_t iof_refuse(struct server *server, uint32_t step)
{
	static bool has_told;
	struct report notice = report_make(
		REPORT_NOTICE, 1,
		"PMIx_IOF_pull and PMIx_IOF_push need step %u.%u to be started with WIREUP_FORWARD=1",
		server->job->job_id, step);

	if (!has_told)
		server_report(server, &notice);
	has_told = true;
	return PMIX_ERR_NOT_SUPPORTED;
}

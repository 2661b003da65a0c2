#include "server/pmix/members.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/steps.h"

struct resolution {
	struct server *server;
	const pmix_proc_t *procs;
	size_t count;
	members_done_fn *done;
	void *waiter;
	/* By process. */
	uint32_t *steps;
};

pmix_proc_t proc_in_step(const struct server *server, uint32_t step,
			 uint32_t rank)
{
	pmix_proc_t proc = { .rank = rank };

	snprintf(proc.nspace, sizeof(proc.nspace), NAMESPACE_FORMAT,
		 server->job->job_id, step);
	return proc;
}

/* Empty when one is not in the step. */
static struct rankset ranks_in(const struct resolution *resolution,
			       uint32_t step)
{
	uint32_t size = steps_layout(resolution->server, step)->rank_count;
	uint32_t *ranks = must_calloc(resolution->count, sizeof(*ranks));
	struct rankset set = { 0 };
	bool everyone = false, valid = true;
	size_t found = 0;

	for (size_t i = 0; i < resolution->count; i++) {
		pmix_rank_t rank = resolution->procs[i].rank;

		if (resolution->steps[i] != step)
			continue;
		everyone |= rank == PMIX_RANK_WILDCARD;
		valid &= rank == PMIX_RANK_WILDCARD || rank < size;
		ranks[found++] = rank;
	}
	if (valid)
		set = everyone ? rankset_of_all(size)
			       : rankset_of(ranks, found);
	free(ranks);
	return set;
}

static bool assemble(const struct resolution *resolution,
		     struct assembly *members)
{
	uint32_t *ids = must_calloc(resolution->count, sizeof(*ids));
	struct rankset steps;
	bool valid = resolution->count;

	memcpy(ids, resolution->steps, resolution->count * sizeof(*ids));
	steps = rankset_of(ids, resolution->count);
	members->delegations =
		must_calloc(rankset_size(&steps), sizeof(struct delegation));
	for (size_t i = 0; i < resolution->count; i++) {
		struct delegation *next = &members->delegations[members->count];

		if (i && ids[i] == ids[i - 1])
			continue;
		*next = (struct delegation){ ids[i],
					     ranks_in(resolution, ids[i]) };
		valid = valid && next->ranks.range_count;
		members->count++;
	}
	rankset_clear(&steps);
	free(ids);
	return valid;
}

static void finish(struct resolution *resolution, bool all_run)
{
	struct assembly members = { 0 };

	if (all_run && assemble(resolution, &members)) {
		resolution->done(resolution->waiter, &members);
	} else {
		assembly_clear(&members);
		resolution->done(resolution->waiter, NULL);
	}
	free(resolution->steps);
	free(resolution);
}

static void proceed(void *waiter, const struct layout *described)
{
	struct resolution *resolution = waiter;

	for (size_t i = 0; described && i < resolution->count; i++) {
		if (steps_layout(resolution->server, resolution->steps[i]))
			continue;
		steps_describe(resolution->server, resolution->steps[i],
			       proceed, resolution);
		return;
	}
	finish(resolution, described);
}

void members_resolve(struct server *server, const pmix_proc_t *procs,
		     size_t count, members_done_fn *done, void *waiter)
{
	struct resolution *resolution = must_calloc(1, sizeof(*resolution));
	uint32_t *steps = must_calloc(count, sizeof(*steps));
	bool in_job = true;

	*resolution = (struct resolution){ server, procs,  count,
					   done,   waiter, steps };
	for (size_t i = 0; i < count && in_job; i++)
		if (i && !strcmp(procs[i].nspace, procs[i - 1].nspace))
			steps[i] = steps[i - 1];
		else
			in_job = steps_parse_namespace(
				server->job, procs[i].nspace, &steps[i]);
	proceed(resolution, in_job ? &server->job->layout : NULL);
}

bool members_have_task(const struct server *server,
		       const struct assembly *members, uint32_t task)
{
	const struct delegation *own =
		assembly_find(members, server->job->step_id);

	return own && rankset_has(&own->ranks, server->own->ranks[task]);
}

bool procs_name_another_step(const struct server *server,
			     const pmix_proc_t *procs, size_t count)
{
	uint32_t step;

	for (size_t i = 0; i < count; i++)
		if (steps_parse_namespace(server->job, procs[i].nspace,
					  &step) &&
		    step != server->job->step_id)
			return true;
	return false;
}

static int compare_procs(const void *a, const void *b)
{
	const pmix_proc_t *left = a, *right = b;
	int order = strcmp(left->nspace, right->nspace);

	return order ? order
		     : (left->rank > right->rank) - (left->rank < right->rank);
}

void procs_sort(pmix_proc_t *procs, size_t count)
{
	qsort(procs, count, sizeof(*procs), compare_procs);
}

pmix_proc_t *members_list(const struct server *server,
			  const struct assembly *members, size_t *count)
{
	pmix_proc_t *procs;
	size_t size = 0;

	for (uint32_t i = 0; i < members->count; i++)
		size += rankset_size(&members->delegations[i].ranks);
	procs = must_calloc(size, sizeof(*procs));
	*count = 0;
	for (uint32_t i = 0; i < members->count; i++) {
		const struct rankset *ranks = &members->delegations[i].ranks;
		pmix_proc_t proc =
			proc_in_step(server, members->delegations[i].step, 0);

		for (uint32_t r = 0; r < ranks->range_count; r++)
			for (uint32_t j = 0; j < ranks->ranges[r].count; j++) {
				proc.rank = ranks->ranges[r].first + j;
				procs[(*count)++] = proc;
			}
	}
	if (members->count > 1)
		procs_sort(procs, *count);
	return procs;
}

#include "inspect/snapshot.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/insight.h"

/* It has failed when no answer came. */
static struct reader take_answer(struct reader *census)
{
	uint32_t size = take_count(census, 1);
	const void *bytes = take_bytes(census, size);
	struct reader answer = reader_of(bytes, bytes ? size : 0);

	take_u32(&answer);
	return answer;
}

static void read_task(struct rank_snapshot *rank, struct reader *tasks)
{
	rank->pid = take_u32(tasks);
	rank->process_state = (char)take_u32(tasks);
	rank->exited = take_u32(tasks);
	rank->wait_status = (int)take_u32(tasks);
	if (!isalpha((unsigned char)rank->process_state))
		rank->process_state = '?';
}

/* A node without a server gives an empty answer. */
static enum rank_state read_standing(struct reader *ranks)
{
	if (ranks->failed)
		return RANK_NO_ANSWER;
	switch (ranks->size ? take_u32(ranks) : STANDING_NOT_STARTED) {
	case STANDING_NOT_STARTED:
		return RANK_NOT_CONNECTED;
	case STANDING_ACTIVE:
		return RANK_CONNECTED;
	case STANDING_FINALIZED:
		return RANK_FINALIZED;
	default:
		return RANK_FAILED;
	}
}

/* Takes over the subject's members. */
static struct fence_snapshot *fence_about(struct snapshot *snapshot,
					  struct subject subject)
{
	struct fence_snapshot *fence;

	LL_FOREACH(snapshot->fences, fence) {
		if (subject_equals(&fence->subject, &subject)) {
			rankset_clear(&subject.members);
			return fence;
		}
	}
	fence = must_calloc(1, sizeof(*fence));
	fence->subject = subject;
	fence->entered = must_calloc(snapshot->layout.rank_count, sizeof(bool));
	LL_APPEND(snapshot->fences, fence);
	return fence;
}

static void read_fence(struct snapshot *snapshot, struct reader *ranks)
{
	uint32_t rank_count = snapshot->layout.rank_count;
	struct subject subject = subject_decode(ranks, rank_count);
	uint64_t waited_ms = take_u64(ranks);
	struct rankset entered = rankset_decode(ranks, rank_count);
	struct fence_snapshot *fence;

	if (ranks->failed) {
		rankset_clear(&subject.members);
		return;
	}
	fence = fence_about(snapshot, subject);
	fence->waited_ms = MAX(fence->waited_ms, waited_ms);
	for (uint32_t i = 0; i < entered.range_count; i++)
		for (uint32_t j = 0; j < entered.ranges[i].count; j++)
			fence->entered[entered.ranges[i].first + j] = true;
	rankset_clear(&entered);
}

static void read_node(struct snapshot *snapshot, uint32_t index,
		      struct reader *census)
{
	const struct layout_node *node = &snapshot->layout.nodes[index];
	uint32_t presence = take_u32(census);
	const char *farewell = take_string(census);
	struct reader tasks = take_answer(census);
	struct reader ranks = take_answer(census);
	bool has_left = presence == PRESENCE_WITHDRAWN && tasks.failed;
	bool any_runs = false;

	for (uint32_t task = 0; task < node->rank_count; task++) {
		struct rank_snapshot *rank =
			&snapshot->ranks[node->ranks[task]];

		read_task(rank, &tasks);
		rank->state = read_standing(&ranks);
		if (rank->exited || has_left)
			rank->state = RANK_GONE;
		any_runs |= rank->state != RANK_GONE;
	}
	while (ranks.size && !ranks.failed)
		read_fence(snapshot, &ranks);
	/* Root may be reading another user's step. */
	if (presence != PRESENCE_EXPECTED && any_runs)
		snapshot->faults[index] = must_strdup(
			report_make(REPORT_NOTICE, 0, "%s", farewell).text);
}

static bool names_are_plain(const struct layout *layout)
{
	for (uint32_t node = 0; node < layout->node_count; node++)
		for (const char *c = layout->nodes[node].name; *c; c++)
			if (*c <= ' ' || *c > '~')
				return false;
	return true;
}

bool snapshot_read(struct snapshot *snapshot, struct reader census)
{
	struct layout *layout = &snapshot->layout;

	layout_decode(&census, layout);
	snapshot->ranks =
		must_calloc(layout->rank_count, sizeof(*snapshot->ranks));
	snapshot->faults = must_calloc(layout->node_count, sizeof(char *));
	snapshot->fences = NULL;
	for (uint32_t node = 0; node < layout->node_count && !census.failed;
	     node++)
		read_node(snapshot, node, &census);
	return !census.failed && names_are_plain(layout);
}

void snapshot_clear(struct snapshot *snapshot)
{
	struct fence_snapshot *fence, *next;

	LL_FOREACH_SAFE(snapshot->fences, fence, next) {
		rankset_clear(&fence->subject.members);
		free(fence->entered);
		free(fence);
	}
	for (uint32_t node = 0; node < snapshot->layout.node_count; node++)
		free(snapshot->faults[node]);
	free(snapshot->faults);
	free(snapshot->ranks);
	layout_clear(&snapshot->layout);
}

/* Those in a state or, given a fence, its members that have not entered. */
static struct rankset select_ranks(const struct snapshot *snapshot,
				   enum rank_state state,
				   const struct fence_snapshot *fence)
{
	uint32_t *ranks =
		must_calloc(snapshot->layout.rank_count, sizeof(*ranks));
	struct rankset set;
	size_t count = 0;

	for (uint32_t rank = 0; rank < snapshot->layout.rank_count; rank++)
		if (fence ? !fence->entered[rank] &&
				    rankset_has(&fence->subject.members, rank)
			  : snapshot->ranks[rank].state == state)
			ranks[count++] = rank;
	set = rankset_of(ranks, count);
	free(ranks);
	return set;
}

struct rankset snapshot_ranks_in(const struct snapshot *snapshot,
				 enum rank_state state)
{
	return select_ranks(snapshot, state, NULL);
}

struct rankset snapshot_awaited(const struct snapshot *snapshot,
				const struct fence_snapshot *fence)
{
	return select_ranks(snapshot, RANK_STATES, fence);
}

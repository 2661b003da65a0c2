/*
 * The simulator checks the data and the errors; these say who must get which.
 */
#include <utlist.h>

#include "common/tree.h"
#include "harness.h"
#include "simulator.h"

enum {
	THREE_LEVELS = 1 + TREE_WIDTH + 4,
	FOUR_LEVELS = 1 + TREE_WIDTH + TREE_WIDTH * TREE_WIDTH + 20,
};

/* The tree carries all, or nothing, or just some subtrees and some fences. */
static struct simulator *create(uint32_t node_count, uint32_t rank_count)
{
	struct simulator *simulator = simulator_create(node_count, rank_count);

	if (!one_in(3))
		simulator_spread_beyond(simulator,
					random_size(40 * node_count));
	return simulator;
}

static struct simulator *create_with_up_to(uint32_t node_count)
{
	node_count = 1 + random_below(node_count);
	return create(node_count, node_count + random_below(2 * node_count));
}

static struct rankset everyone(const struct simulator *simulator)
{
	return rankset_of_all(simulator->sample.job.layout.rank_count);
}

/* Not empty, and with no rank of the node `spared`, if there is such a node. */
static struct rankset some_ranks(const struct simulator *simulator,
				 uint32_t spared)
{
	const struct layout *layout = &simulator->sample.job.layout;
	uint32_t count = 1 + random_below(layout->rank_count);
	uint32_t *ranks = must_calloc(count, sizeof(*ranks));
	struct rankset set;

	for (uint32_t i = 0; i < count; i++)
		do
			ranks[i] = random_below(layout->rank_count);
		while (layout->node_of[ranks[i]] == spared);
	set = rankset_of(ranks, count);
	free(ranks);
	return set;
}

static void add_mixed_fences(struct simulator *simulator, int count)
{
	for (int i = 0; i < count; i++)
		simulator_add_fence(simulator,
				    one_in(2) ? everyone(simulator)
					      : some_ranks(simulator, NODE_HUB),
				    random_below(2));
}

static void expect_all_to_complete(struct simulator *simulator)
{
	struct fence *fence;

	simulator_run(simulator);
	LL_FOREACH(simulator->fences, fence) {
		EXPECT(fence_count(fence, PART_COMPLETED));
		for (int state = PART_DUE; state <= PART_FAILED; state++)
			EXPECT(state == PART_COMPLETED ||
			       !fence_count(fence, state));
	}
	EXPECT(!simulator->failures_started);
	simulator_destroy(simulator);
}

SEEDED_TEST(a_small_exchange_takes_two_messages_an_edge, 100)
{
	struct simulator *simulator = create_with_up_to(60);

	simulator->tuning = default_tuning;
	simulator_add_fence(simulator, everyone(simulator), 0);
	simulator_run(simulator);
	EXPECT(simulator->messages - simulator->by_type[MESSAGE_PROBE] ==
	       2 * (simulator->node_count - 1));
	expect_all_to_complete(simulator);
}

SEEDED_TEST(a_large_exchange_brings_each_byte_to_each_node_once, 100)
{
	struct simulator *simulator = create_with_up_to(60);
	struct fence *fence =
		simulator_add_fence(simulator, everyone(simulator), 0);

	simulator->tuning.tree_width = 1 + random_below(TREE_WIDTH_MAX);
	simulator_spread_beyond(simulator, 0);
	simulator_run(simulator);
	EXPECT(!simulator->by_type[MESSAGE_UP] &&
	       !simulator->by_type[MESSAGE_DOWN]);
	EXPECT(simulator->tail_bytes ==
	       fence->result->size * (simulator->node_count - 1));
	expect_all_to_complete(simulator);
}

SEEDED_TEST(nodes_that_bring_nothing_take_part_in_a_large_exchange, 200)
{
	struct simulator *simulator = create_with_up_to(24);
	struct fence *fence =
		simulator_add_fence(simulator, everyone(simulator), 0);
	uint32_t odds = 1 + random_below(simulator->node_count);

	simulator_spread_beyond(simulator, 0);
	for (uint32_t node = 0; node < simulator->node_count; node++)
		if (!one_in(odds))
			fence->parts[node].contribution = blob_create();
	expect_all_to_complete(simulator);
}

SEEDED_TEST(a_node_that_has_completed_and_left_fails_no_other, 100)
{
	struct simulator *simulator = create_with_up_to(24);

	simulator->done_nodes_leave = true;
	simulator_add_fence(simulator, everyone(simulator), 0);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(many_nodes_exchange_over_four_levels, 4)
{
	struct simulator *simulator = create(FOUR_LEVELS, 700);

	simulator_add_fence(simulator, everyone(simulator), 0);
	add_mixed_fences(simulator, 3);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(data_larger_than_the_window_is_exchanged, 4)
{
	struct simulator *simulator = create(3, 3);
	struct fence *fence;

	simulator->tuning = default_tuning;
	if (one_in(2))
		simulator->tuning.carried_base = EXCHANGE_MAX;
	simulator->data_max = 2 * WINDOW_SIZE;
	do {
		fence = simulator_add_fence(simulator, everyone(simulator),
					    simulator->messages);
		simulator_run(simulator);
		EXPECT(fence->result);
	} while (fence->result->size <= WINDOW_SIZE);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(overlapping_subsets_exchange_at_once, 60)
{
	struct simulator *simulator = create_with_up_to(40);

	add_mixed_fences(simulator, 6);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(fences_back_to_back_do_not_mix, 60)
{
	struct simulator *simulator = create_with_up_to(30);

	for (int i = 0; i < 6; i++)
		simulator_add_fence(simulator, everyone(simulator), 0);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(a_node_without_members_may_be_gone, 60)
{
	struct simulator *simulator = create(THREE_LEVELS + 9, 90);
	uint32_t gone = one_in(2) ? 0 : random_below(simulator->node_count);

	simulator_crash(simulator, gone);
	for (int i = 0; i < 3; i++)
		simulator_add_fence(simulator, some_ranks(simulator, gone), 0);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(a_late_node_fails_nothing_and_abandoned_fences_resume, 60)
{
	struct simulator *simulator = create(THREE_LEVELS, 30);
	struct fence *fence =
		simulator_add_fence(simulator, everyone(simulator), 0);
	uint32_t late = random_below(THREE_LEVELS);

	simulator_add_fence(simulator, everyone(simulator), 0);
	simulator_hold(simulator, late);
	simulator->abandons = true;
	simulator_run(simulator);
	EXPECT(!fence->result && fence_count(fence, PART_ABANDONED));

	simulator->abandons = false;
	for (uint32_t node = 0; node < THREE_LEVELS; node++)
		if (node != late)
			simulator_release(simulator, node);
	simulator_run(simulator);
	EXPECT(fence_count(fence, PART_WAITING) == THREE_LEVELS - 1);
	simulator_release(simulator, late);
	expect_all_to_complete(simulator);
}

SEEDED_TEST(an_abandoned_contribution_still_serves_the_others, 30)
{
	struct simulator *simulator = create(THREE_LEVELS, 30);
	struct fence *fence =
		simulator_add_fence(simulator, everyone(simulator), 0);

	simulator->abandons = true;
	simulator_run(simulator);
	EXPECT(fence_count(fence, PART_COMPLETED) +
		       fence_count(fence, PART_ABANDONED) ==
	       THREE_LEVELS);

	/* Another attempt gets what the others got. */
	simulator->abandons = false;
	for (uint32_t node = 0; node < THREE_LEVELS; node++)
		simulator_release(simulator, node);
	expect_all_to_complete(simulator);
}

typedef void fault_fn(struct simulator *simulator, uint32_t node);

/* Every other victim is the root, or a child that has children. */
static uint32_t pick_victim(const struct simulator *simulator)
{
	return random_below(one_in(2) ? 2 : simulator->node_count);
}

static void expect_no_hang(const struct simulator *simulator, uint32_t victim)
{
	const struct fence *fence;

	LL_FOREACH(simulator->fences, fence) {
		const struct part *part = &fence->parts[victim];

		EXPECT(!fence_count(fence, PART_WAITING));
		EXPECT(fence_count(fence, PART_DUE) <= 1);
		if (part->state == PART_NONE)
			EXPECT(!fence_count(fence, PART_FAILED));
	}
}

/* Returns false when the schedule has ended before that step. */
static bool strike_after(uint32_t steps, struct simulator *simulator,
			 fault_fn *fault)
{
	uint32_t victim = pick_victim(simulator);
	bool running = true;

	simulator_add_fence(simulator, everyone(simulator), 0);
	simulator_add_fence(simulator, everyone(simulator), 0);
	simulator_add_fence(simulator, some_ranks(simulator, NODE_HUB), 1);
	while (running && steps--)
		running = simulator_step(simulator);
	fault(simulator, victim);
	simulator_run(simulator);
	expect_no_hang(simulator, victim);
	simulator_destroy(simulator);
	return running;
}

typedef struct simulator *stage_fn(void);

static struct simulator *a_few_nodes(void)
{
	uint32_t node_count = 2 + random_below(4);
	struct simulator *simulator = create(node_count, node_count + 3);

	simulator->tuning.tree_width = 1 + random_below(node_count);
	return simulator;
}

static struct simulator *three_levels(void)
{
	return simulator_create(THREE_LEVELS - 2, THREE_LEVELS + 1);
}

static void strike_at_every_step(stage_fn *stage, fault_fn *fault)
{
	uint32_t state = random_below(UINT32_MAX);
	uint32_t steps = 0;

	do
		random_restart(state);
	while (strike_after(steps++, stage(), fault));
	EXPECT(steps > 5);
}

SEEDED_TEST(a_crash_at_any_point_ends_each_wait, 6)
{
	strike_at_every_step(a_few_nodes, simulator_crash);
}

SEEDED_TEST(ranks_that_end_at_any_point_end_each_wait, 6)
{
	strike_at_every_step(a_few_nodes, simulator_end_ranks);
}

TEST(a_crash_at_any_point_of_three_levels_ends_each_wait)
{
	strike_at_every_step(three_levels, simulator_crash);
}

TEST(ranks_that_end_at_any_point_of_three_levels_end_each_wait)
{
	strike_at_every_step(three_levels, simulator_end_ranks);
}

SEEDED_TEST(a_fault_among_many_nodes_ends_each_wait, 60)
{
	uint32_t node_count = one_in(25) ? FOUR_LEVELS : THREE_LEVELS + 16;
	uint32_t steps_a_node = one_in(2) ? 50 : 400;

	strike_after(random_below(steps_a_node * node_count),
		     create(node_count, node_count + 3),
		     one_in(2) ? simulator_crash : simulator_end_ranks);
}

SEEDED_TEST(a_step_that_is_being_killed_keeps_its_ranks_waiting, 40)
{
	struct simulator *simulator = create(THREE_LEVELS, 30);
	struct fence *fence =
		simulator_add_fence(simulator, everyone(simulator), 0);
	fault_fn *fault = one_in(2) ? simulator_crash : simulator_end_ranks;

	simulator->step_is_killed = true;
	fault(simulator, pick_victim(simulator));
	simulator_run(simulator);
	EXPECT(simulator->failures_started);
	EXPECT(fence_count(fence, PART_WAITING) == THREE_LEVELS - 1);
	simulator_destroy(simulator);
}

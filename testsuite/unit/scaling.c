/* The timed simulator at small sizes, with real bytes. See doc/scaling.md. */
#include "../scale/trial.h"
#include "common/exchange.h"
#include "harness.h"

/* So short that no probe is due. */
static const struct costs only_latency = { .latency = 1.0 / 1024 };
static const struct costs ten_gigabits = { .latency = 50e-6,
					   .link_byte = 8 / 10e9,
					   .frame = 5e-6 };

static uint32_t levels(uint32_t count, uint32_t factor)
{
	uint32_t level_count = 0;

	for (uint32_t reach = 1; reach < count; reach *= factor)
		level_count++;
	return level_count;
}

/* Each node brings from half of `size` to all of it. */
static struct findings exchange(struct trial trial, size_t size)
{
	size_t *sizes = must_calloc(trial.node_count, sizeof(*sizes));
	struct findings found;

	for (uint32_t node = 0; node < trial.node_count; node++)
		sizes[node] = size - random_below(size / 2 + 1);
	trial.sizes = sizes;
	trial.ranks_each = 64;
	found = trial_run(&trial);
	free(sizes);
	EXPECT(found.completed == trial.node_count);
	return found;
}

SEEDED_TEST(steps_and_links_grow_with_the_logarithm_of_the_nodes, 6)
{
	struct trial trial = { .node_count = 2 + random_below(300),
			       .tuning = default_tuning,
			       .costs = only_latency,
			       .linked = true };
	uint32_t depth = levels(trial.node_count, TREE_WIDTH);
	uint32_t doublings = levels(trial.node_count, 2);
	struct findings found;

	found = exchange(trial, 8);
	EXPECT(found.seconds * 1024 <= 2 * depth);
	EXPECT(found.links <= 1 + TREE_WIDTH);

	trial.tuning.carried_base = trial.tuning.carried_per_node = 0;
	found = exchange(trial, 8);
	EXPECT(found.seconds * 1024 <= 2 * depth + 1 + doublings);
	EXPECT(found.links <= 1 + TREE_WIDTH + 2 * doublings);
}

SEEDED_TEST(a_large_exchange_takes_less_than_twice_what_a_link_needs, 2)
{
	struct trial trial = { .node_count = 5 + random_below(8),
			       .tuning = default_tuning,
			       .costs = ten_gigabits };
	struct findings found = exchange(trial, (16 << 20) / trial.node_count);
	double link_needs = (double)found.total * trial.costs.link_byte;

	EXPECT(found.seconds > 0.8 * link_needs);
	EXPECT(found.seconds < 2 * link_needs);
}

TEST(one_node_that_brings_everything_sends_it_once_a_step)
{
	size_t sizes[8] = { [3] = 4 << 20 };
	struct trial trial = { .node_count = COUNT_OF(sizes),
			       .ranks_each = 1,
			       .sizes = sizes,
			       .tuning = default_tuning,
			       .costs = ten_gigabits,
			       .linked = true };
	struct findings found = trial_run(&trial);

	EXPECT(found.completed == trial.node_count);
	EXPECT(found.seconds < 4 * (double)found.total * trial.costs.link_byte);
}

/* Worked out by hand: the look-up, the handshake, and there and back. */
TEST(the_model_charges_for_latency_bytes_and_a_new_link)
{
	struct trial trial = { .node_count = 2,
			       .tuning = default_tuning,
			       .costs = only_latency };
	double frame_size = FRAME_HEADER_SIZE + EXCHANGE_HEADING_SIZE;

	EXPECT(exchange(trial, 0).seconds * 1024 == 2 + 6 + 2);
	trial.linked = true;
	EXPECT(exchange(trial, 0).seconds * 1024 == 2);
	trial.costs = (struct costs){ .link_byte = 1.0 / 1024 };
	EXPECT(exchange(trial, 0).seconds * 1024 == 2 * frame_size);
}

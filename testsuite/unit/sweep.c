#include "server/pmix/sweep.h"

#include <stdlib.h>

#include "harness.h"

TEST(two_neighbours_bring_no_offer)
{
	struct sweep sweep = { .rank_count = 100 };

	EXPECT(!sweep_advance(&sweep, 4) && !sweep_advance(&sweep, 6));
}

SEEDED_TEST(a_sweep_gets_each_rank_once_in_few_round_trips, 200)
{
	struct sweep sweep = { .rank_count = 1 + random_below(5000) };
	uint32_t start = random_below(sweep.rank_count);
	uint32_t place = 0, trips = 0;

	while (place < sweep.rank_count) {
		uint32_t offered = sweep_advance(
			&sweep, (start + place++) % sweep.rank_count);

		EXPECT(offered <= 32 * place);
		place += offered;
		trips++;
	}
	EXPECT(place == sweep.rank_count && trips <= 8);
}

SEEDED_TEST(a_rank_that_asks_for_what_it_was_offered_is_not_offered_it_again,
	    50)
{
	struct sweep sweep = { .rank_count = 1 + random_below(5000) };
	uint32_t offered = 0;

	for (uint32_t rank = 0; rank < sweep.rank_count; rank++)
		offered += sweep_advance(&sweep, rank);
	EXPECT(offered < sweep.rank_count);
}

TEST(offers_that_bring_nothing_become_rare)
{
	struct sweep sweep = { .rank_count = 10000 };
	uint32_t offers = 0;

	for (uint32_t rank = 0; rank < sweep.rank_count; rank++) {
		if (sweep_advance(&sweep, rank)) {
			sweep_fall_short(&sweep, rank + 1);
			offers++;
		}
	}
	EXPECT(offers > 10 && offers < 50);
}

#include "server/pmix/ledger.h"

#include <stdio.h>

#include "harness.h"
#include "sample_job.h"

enum {
	NODES = 3,
	RANKS_EACH = 2,
	RANKS = NODES * RANKS_EACH,
	KEYS = 4,
	LATE_MAX = 8,
};

/* A value is a number, which is 0 where there is none. */
struct world {
	struct sample_job sample;
	struct ledger *ledgers[NODES];
	uint32_t values[RANKS][KEYS];
	/* What each value was at the last fence of all ranks. */
	uint32_t fenced[RANKS][KEYS];
	uint32_t last_value;
};

static const char *const keys[KEYS] = { "a", "b", "c", "d" };

static struct world open_world(void)
{
	return (struct world){ .sample =
				       sample_job_block(NODES, RANKS_EACH, 0) };
}

static struct ledger *ledger_on(struct world *world, uint32_t node)
{
	if (!world->ledgers[node])
		world->ledgers[node] =
			ledger_create(&world->sample.job.layout, node);
	return world->ledgers[node];
}

static void close_world(struct world *world)
{
	for (uint32_t node = 0; node < NODES; node++)
		ledger_destroy(ledger_on(world, node));
	sample_job_clear(&world->sample);
}

static const struct account *copy_on(struct world *world, uint32_t node,
				     uint32_t rank)
{
	return ledger_account(ledger_on(world, node), rank, AUDIENCE_FAR);
}

/* With the key that changes, or with all, as different clients do. */
static void commit(struct world *world, uint32_t rank, int changed)
{
	struct ledger *ledger = ledger_on(world, rank / RANKS_EACH);
	bool all = one_in(2);

	world->values[rank][changed] = ++world->last_value;
	ledger_begin_commit(ledger, rank);
	for (int key = 0; key < KEYS; key++) {
		struct posting posting = { keys[key], 0,
					   reader_of(&world->values[rank][key],
						     sizeof(uint32_t)) };

		if (key != changed && (!all || !world->values[rank][key]))
			continue;
		ledger_post(ledger, rank, AUDIENCE_NEAR, &posting);
		ledger_post(ledger, rank, AUDIENCE_FAR, &posting);
	}
}

static struct blob *gather(struct world *world, bool collects)
{
	struct blob *data = blob_create();

	for (uint32_t rank = 0; rank < RANKS; rank++)
		ledger_contribute(ledger_on(world, rank / RANKS_EACH), rank,
				  collects, data);
	return data;
}

/* Returns how many bytes it has carried. */
static size_t fence(struct world *world, bool collects)
{
	struct blob *data = gather(world, collects);
	size_t size = data->size;

	for (uint32_t node = 0; node < NODES; node++)
		EXPECT(ledger_take_fence(ledger_on(world, node), true, data,
					 blob_reader(data)));
	memcpy(world->fenced, world->values, sizeof(world->values));
	blob_drop(data);
	return size;
}

static uint32_t value_in(const struct account *account, int key)
{
	uint32_t value = 0;

	for (uint32_t i = 0; i < account->count; i++)
		if (!strcmp(account->entries[i].posting.key, keys[key]))
			memcpy(&value, account->entries[i].posting.pair.data,
			       sizeof(value));
	return account_has(account, keys[key]) ? value : 0;
}

/* A value that is given at all is no older than the last fence. */
static void check_copies(struct world *world, bool complete)
{
	for (int i = 0; i < NODES * RANKS * KEYS; i++) {
		uint32_t node = i % NODES, rank = i / NODES % RANKS;
		int key = i / NODES / RANKS;
		uint32_t value = value_in(copy_on(world, node, rank), key);

		EXPECT(!value || value >= world->fenced[rank][key]);
		EXPECT(!complete || value == world->values[rank][key]);
	}
}

struct answer {
	struct blob *statement;
	uint32_t node, rank;
};

static struct answer ask(struct world *world)
{
	uint32_t rank = random_below(RANKS), owner = rank / RANKS_EACH;
	struct answer answer = { blob_create(),
				 (owner + 1 + random_below(NODES - 1)) % NODES,
				 rank };

	ledger_state(ledger_on(world, owner), rank,
		     copy_on(world, answer.node, rank)->commit,
		     answer.statement);
	return answer;
}

static void deliver(struct world *world, struct answer *answer)
{
	struct reader reader;

	if (!answer->statement)
		return;
	reader = blob_reader(answer->statement);
	EXPECT(ledger_take_statement(ledger_on(world, answer->node),
				     answer->rank, answer->statement, &reader));
	EXPECT(!reader.size);
	blob_drop(answer->statement);
	answer->statement = NULL;
}

SEEDED_TEST(no_copy_is_older_than_a_fence_however_late_answers_come, 200)
{
	struct world world = open_world();
	struct answer late[LATE_MAX] = { 0 };

	for (int turn = 0; turn < 100; turn++) {
		struct answer *slot = &late[random_below(LATE_MAX)];
		bool collects = one_in(12);

		if (collects || one_in(8))
			fence(&world, collects);
		else if (one_in(2))
			commit(&world, random_below(RANKS), random_below(KEYS));
		deliver(&world, slot);
		*slot = ask(&world);
		check_copies(&world, collects);
	}
	for (int i = 0; i < LATE_MAX; i++)
		deliver(&world, &late[i]);
	close_world(&world);
}

TEST(a_fence_carries_only_what_is_new)
{
	struct world world = open_world();
	size_t first;

	commit(&world, 0, 0);
	first = fence(&world, true);
	EXPECT(first && !fence(&world, true));
	for (int key = 1; key < KEYS; key++) {
		commit(&world, 0, key);
		EXPECT(!fence(&world, false) && fence(&world, true) == first);
	}
	close_world(&world);
}

TEST(what_a_first_attempt_lacked_goes_with_the_next_fence)
{
	struct world world = open_world();
	struct blob *attempt;

	commit(&world, 0, 0);
	attempt = gather(&world, true);
	commit(&world, 0, 1);
	for (uint32_t node = 0; node < NODES; node++)
		ledger_take_fence(ledger_on(&world, node), true, attempt,
				  blob_reader(attempt));
	blob_drop(attempt);
	fence(&world, true);
	check_copies(&world, true);
	close_world(&world);
}

TEST(another_variant_of_a_key_casts_doubt_on_copies)
{
	struct world world = open_world();

	commit(&world, 0, 0);
	fence(&world, true);
	ledger_begin_commit(ledger_on(&world, 0), 0);
	ledger_post(ledger_on(&world, 0), 0, AUDIENCE_FAR,
		    &(struct posting){ keys[0], 1, reader_of("x", 1) });
	fence(&world, false);
	EXPECT(!account_has(copy_on(&world, 1, 0), keys[0]));
	fence(&world, true);
	EXPECT(copy_on(&world, 1, 0)->count == 2);
	close_world(&world);
}

TEST(a_deleted_key_is_gone_from_every_copy)
{
	struct world world = open_world();

	commit(&world, 0, 0);
	fence(&world, true);
	ledger_begin_commit(ledger_on(&world, 0), 0);
	ledger_post(
		ledger_on(&world, 0), 0, AUDIENCE_FAR,
		&(struct posting){ .key = keys[0], .pair = reader_of("", 0) });
	fence(&world, true);
	for (uint32_t node = 0; node < NODES; node++)
		EXPECT(!account_has(copy_on(&world, node, 0), keys[0]));
	close_world(&world);
}

TEST(lasting_values_do_not_keep_the_messages_that_brought_them)
{
	struct world world = open_world();
	struct ledger *owner = ledger_on(&world, 0);
	const struct account *copy;
	size_t kept = 0;
	char key[16];

	for (int round = 0; round < 100; round++) {
		struct blob *large = random_blob(100000);

		snprintf(key, sizeof(key), "%d", round);
		ledger_begin_commit(owner, 0);
		ledger_post(owner, 0, AUDIENCE_FAR,
			    &(struct posting){ key, 0, reader_of("x", 1) });
		ledger_post(owner, 0, AUDIENCE_FAR,
			    &(struct posting){ "big", 0, blob_reader(large) });
		blob_drop(large);
		fence(&world, true);
	}
	copy = copy_on(&world, 1, 0);
	for (uint32_t i = 0; i < copy->count; i++)
		kept += copy->entries[i].encoded.blob->size;
	EXPECT(copy->count == 101 && kept < 2000000);
	close_world(&world);
}

SEEDED_TEST(a_fence_that_is_cut_short_is_refused, 20)
{
	struct world world = open_world();
	struct blob *data, *cut;

	commit(&world, 0, 0);
	data = gather(&world, true);
	cut = blob_from(data->data, 1 + random_below(data->size - 1));
	EXPECT(!ledger_take_fence(ledger_on(&world, random_below(NODES)), true,
				  cut, blob_reader(cut)));
	blob_drop(cut);
	blob_drop(data);
	close_world(&world);
}

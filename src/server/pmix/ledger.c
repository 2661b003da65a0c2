/*
 * A statement is its rank, the commits after which and up to which it goes, the
 * last that changed a value, and a count of entries. An entry is its commit, a
 * u64 variant, the key, and the pair behind its size.
 */
#include "server/pmix/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	ENTRY_SIZE_MIN = 4 + 8 + 1 + 4,
	/* What copies may keep of their messages beyond twice their size. */
	SLACK = 1024 * 1024,
};

struct own_rank {
	struct account near;
	/* All nodes have the commits up to the one, and know of the other. */
	uint32_t shared, announced;
};

struct ledger {
	const struct layout *layout;
	uint32_t node;
	/* By rank, for AUDIENCE_FAR; NULL until there is something. */
	struct account **accounts;
	/* By task. */
	struct own_rank *own;
	/* Copies point into messages: the bytes of both, the second at most. */
	size_t copied, held;
};

struct heading {
	uint32_t rank, since, commit, rewritten, count;
};

static const struct account empty;

static bool is_own(const struct ledger *ledger, uint32_t rank)
{
	return ledger->layout->node_of[rank] == ledger->node;
}

static struct own_rank *own_of(const struct ledger *ledger, uint32_t rank)
{
	return &ledger->own[ledger->layout->place_of[rank]];
}

static struct account *open_account(struct ledger *ledger, uint32_t rank,
				    enum audience audience)
{
	if (audience == AUDIENCE_NEAR)
		return &own_of(ledger, rank)->near;
	if (!ledger->accounts[rank])
		ledger->accounts[rank] = must_calloc(1, sizeof(struct account));
	return ledger->accounts[rank];
}

const struct account *ledger_account(const struct ledger *ledger, uint32_t rank,
				     enum audience audience)
{
	if (audience == AUDIENCE_NEAR)
		return is_own(ledger, rank) ? &own_of(ledger, rank)->near
					    : &empty;
	return ledger->accounts[rank] ? ledger->accounts[rank] : &empty;
}

bool account_is_sound(const struct account *account)
{
	return account->commit >= account->rewritten;
}

bool account_had(const struct account *account, const char *key)
{
	if (!*key)
		return account->commit;
	/* The newest are asked for most. */
	for (uint32_t i = account->count; i-- > 0;) {
		const struct posting *posting = &account->entries[i].posting;

		if (posting->pair.size && !strcmp(posting->key, key))
			return true;
	}
	return false;
}

bool account_has(const struct account *account, const char *key)
{
	return account_is_sound(account) && account_had(account, key);
}

void account_put_pairs(const struct account *account, struct blob *pairs)
{
	for (uint32_t i = 0; i < account->count; i++)
		blob_put(pairs, account->entries[i].posting.pair.data,
			 account->entries[i].posting.pair.size);
}

/* Looks at the first `count` entries. */
static struct entry *find(struct account *account, uint32_t count,
			  const struct posting *wanted)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t place = (account->cursor + i) % count;
		struct entry *entry = &account->entries[place];

		if (entry->posting.variant == wanted->variant &&
		    !strcmp(entry->posting.key, wanted->key)) {
			account->cursor = place + 1;
			return entry;
		}
	}
	return NULL;
}

/* Replaces the old entry, or is added if that is NULL. Holds the blob. */
static void enter(struct account *account, struct entry *old, struct entry new)
{
	uint32_t count = account->count;

	blob_hold(new.encoded.blob);
	if (old) {
		blob_drop(old->encoded.blob);
		*old = new;
		return;
	}
	if (powerof2(count))
		account->entries = must_realloc(
			account->entries, MAX(2 * count, 1) * sizeof(new));
	account->entries[account->count++] = new;
}

static struct entry take_entry(struct blob *storage, struct reader *reader)
{
	const uint8_t *start = reader->data;
	struct entry entry = { .commit = take_u32(reader) };
	uint32_t size;

	entry.posting.variant = take_u64(reader);
	entry.posting.key = take_string(reader);
	size = take_u32(reader);
	entry.posting.pair = reader_of(take_bytes(reader, size), size);
	if (!reader->failed)
		entry.encoded = slice_within(
			storage, reader_of(start, reader->data - start));
	return entry;
}

/* Takes over the blob, which is one entry. */
static void enter_alone(struct account *account, struct entry *old,
			struct blob *encoded)
{
	struct reader reader = blob_reader(encoded);

	enter(account, old, take_entry(encoded, &reader));
	blob_drop(encoded);
}

static struct blob *encode(const struct posting *posting, uint32_t commit)
{
	struct blob *encoded = blob_create();

	blob_reserve(encoded, ENTRY_SIZE_MIN + strlen(posting->key) +
				      posting->pair.size);
	blob_put_u32(encoded, commit);
	blob_put_u64(encoded, posting->variant);
	blob_put_string(encoded, posting->key);
	blob_put_u32(encoded, posting->pair.size);
	blob_put(encoded, posting->pair.data, posting->pair.size);
	return encoded;
}

static bool has_pair(const struct entry *entry, struct reader pair)
{
	return entry && entry->posting.pair.size == pair.size &&
	       !memcmp(entry->posting.pair.data, pair.data, pair.size);
}

void ledger_begin_commit(struct ledger *ledger, uint32_t rank)
{
	open_account(ledger, rank, AUDIENCE_NEAR)->commit++;
	open_account(ledger, rank, AUDIENCE_FAR)->commit++;
}

void ledger_post(struct ledger *ledger, uint32_t rank, enum audience audience,
		 const struct posting *posting)
{
	struct account *account = open_account(ledger, rank, audience);
	struct account *near = open_account(ledger, rank, AUDIENCE_NEAR);
	struct entry *old = find(account, account->count, posting), *twin;

	if (has_pair(old, posting->pair))
		return;
	/* A get does not say which variant of a key it is after. */
	if (old || account_had(account, posting->key))
		account->rewritten = account->commit;
	/* A global value comes twice, and is kept once. */
	twin = account == near ? NULL : find(near, near->count, posting);
	if (has_pair(twin, posting->pair) && twin->commit == account->commit)
		enter(account, old, *twin);
	else
		enter_alone(account, old, encode(posting, account->commit));
}

void ledger_state(const struct ledger *ledger, uint32_t rank, uint32_t since,
		  struct blob *statement)
{
	const struct account *account =
		ledger_account(ledger, rank, AUDIENCE_FAR);
	uint32_t count = 0;

	for (uint32_t i = 0; i < account->count; i++)
		count += account->entries[i].commit > since;
	blob_put_u32(statement, rank);
	blob_put_u32(statement, since);
	blob_put_u32(statement, account->commit);
	blob_put_u32(statement, account->rewritten);
	blob_put_u32(statement, count);
	for (uint32_t i = 0; i < account->count; i++) {
		struct reader bytes = slice_reader(account->entries[i].encoded);

		if (account->entries[i].commit > since)
			blob_put(statement, bytes.data, bytes.size);
	}
}

void ledger_contribute(const struct ledger *ledger, uint32_t rank,
		       bool collects, struct blob *data)
{
	const struct account *account =
		ledger_account(ledger, rank, AUDIENCE_FAR);
	const struct own_rank *own = own_of(ledger, rank);

	if (collects && account->commit > own->shared)
		ledger_state(ledger, rank, own->shared, data);
	else if (account->rewritten > own->announced)
		ledger_state(ledger, rank, account->commit, data);
}

static struct heading take_heading(const struct ledger *ledger,
				   struct reader *reader)
{
	struct heading heading = { .rank = take_u32(reader) };

	heading.since = take_u32(reader);
	heading.commit = take_u32(reader);
	heading.rewritten = take_u32(reader);
	heading.count = take_count(reader, ENTRY_SIZE_MIN);
	reader->failed |= heading.rank >= ledger->layout->rank_count;
	return heading;
}

/* Returns whether the copy now points into the storage. */
static bool copy(struct ledger *ledger, const struct heading *heading,
		 struct blob *storage, struct reader *reader)
{
	struct account *account =
		open_account(ledger, heading->rank, AUDIENCE_FAR);
	uint32_t old_count = account->count;
	bool holds = false;

	for (uint32_t i = 0; i < heading->count; i++) {
		struct entry new = take_entry(storage, reader), *old;

		if (reader->failed)
			return holds;
		old = find(account, old_count, &new.posting);
		if (old && old->commit >= new.commit)
			continue;
		ledger->copied +=
			new.encoded.size - (old ? old->encoded.size : 0);
		enter(account, old, new);
		holds = true;
	}
	if (heading->since <= account->commit)
		account->commit = MAX(account->commit, heading->commit);
	account->rewritten = MAX(account->rewritten, heading->rewritten);
	return holds;
}

/* Or one lasting value could keep all of a message's that have changed. */
static void note_holding(struct ledger *ledger, const struct blob *storage)
{
	ledger->held += storage->size;
	if (ledger->held <= 2 * ledger->copied + SLACK)
		return;
	ledger->held = ledger->copied;
	for (uint32_t rank = 0; rank < ledger->layout->rank_count; rank++) {
		struct account *account = ledger->accounts[rank];

		if (!account || is_own(ledger, rank))
			continue;
		for (uint32_t i = 0; i < account->count; i++) {
			struct entry *entry = &account->entries[i];
			struct reader bytes = slice_reader(entry->encoded);

			if (bytes.size < entry->encoded.blob->size / 2)
				enter_alone(account, entry,
					    blob_from(bytes.data, bytes.size));
		}
	}
}

bool ledger_take_statement(struct ledger *ledger, uint32_t rank,
			   struct blob *storage, struct reader *statement)
{
	struct heading heading = take_heading(ledger, statement);

	if (statement->failed || heading.rank != rank || is_own(ledger, rank))
		return false;
	if (copy(ledger, &heading, storage, statement))
		note_holding(ledger, storage);
	return !statement->failed;
}

/* A fence that was tried again may have carried its first attempt's data. */
static void note_shared(struct ledger *ledger, const struct heading *heading)
{
	struct own_rank *own = own_of(ledger, heading->rank);

	if (heading->since <= own->shared)
		own->shared = MAX(own->shared, heading->commit);
	own->announced = MAX(own->announced, heading->rewritten);
}

bool ledger_take_fence(struct ledger *ledger, bool of_all_ranks,
		       struct blob *storage, struct reader data)
{
	bool holds = false;

	while (data.size && !data.failed) {
		struct heading heading = take_heading(ledger, &data);

		if (data.failed)
			break;
		if (!is_own(ledger, heading.rank)) {
			holds |= copy(ledger, &heading, storage, &data);
			continue;
		}
		while (heading.count--)
			take_entry(storage, &data);
		if (of_all_ranks)
			note_shared(ledger, &heading);
	}
	if (holds)
		note_holding(ledger, storage);
	return !data.failed;
}

struct ledger *ledger_create(const struct layout *layout, uint32_t node)
{
	struct ledger *ledger = must_calloc(1, sizeof(*ledger));

	ledger->layout = layout;
	ledger->node = node;
	ledger->accounts = must_calloc(layout->rank_count, sizeof(void *));
	ledger->own = must_calloc(layout->nodes[node].rank_count,
				  sizeof(*ledger->own));
	return ledger;
}

static void clear(struct account *account)
{
	for (uint32_t i = 0; i < account->count; i++)
		blob_drop(account->entries[i].encoded.blob);
	free(account->entries);
}

static void close_account(struct ledger *ledger, uint32_t rank)
{
	if (!ledger->accounts[rank])
		return;
	clear(ledger->accounts[rank]);
	free(ledger->accounts[rank]);
	ledger->accounts[rank] = NULL;
}

void ledger_drop_copies(struct ledger *ledger)
{
	for (uint32_t rank = 0; rank < ledger->layout->rank_count; rank++)
		if (!is_own(ledger, rank))
			close_account(ledger, rank);
	ledger->copied = ledger->held = 0;
}

void ledger_destroy(struct ledger *ledger)
{
	const struct layout_node *own = &ledger->layout->nodes[ledger->node];

	ledger_drop_copies(ledger);
	for (uint32_t task = 0; task < own->rank_count; task++) {
		close_account(ledger, own->ranks[task]);
		clear(&ledger->own[task].near);
	}
	free(ledger->accounts);
	free(ledger->own);
	free(ledger);
}

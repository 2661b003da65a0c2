#include "net/registry.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

struct entry {
	struct entry *prev, *next;
	struct blob *encoded;
	struct name name;
	bool orphaned;
	/* Of a name that can be read once. */
	struct want *offered_to;
	enum {
		FOR_ANYBODY,
		FOR_NOBODY_YET,
		FOR_CALLER
	} audience;
	uint32_t caller_step, caller_rank;
};

struct want {
	struct want *prev, *next;
	uint32_t step, id;
	struct blob *storage;
	struct search search;
	/* It is given no further offer. */
	bool served;
};

/* All that has one key, the oldest first. */
struct shelf {
	char *key;
	struct entry *entries;
	struct want *wants;
	UT_hash_handle hh;
};

struct registry {
	struct office *office;
	struct shelf *shelves;
	size_t count, size, unread;
	bool step_has_failed;
};

static struct shelf *shelf_of(struct registry *registry, const char *key)
{
	struct shelf *shelf;

	HASH_FIND_STR(registry->shelves, key, shelf);
	if (shelf)
		return shelf;
	shelf = must_calloc(1, sizeof(*shelf));
	shelf->key = must_strdup(key);
	HASH_ADD_KEYPTR(hh, registry->shelves, shelf->key, strlen(key), shelf);
	return shelf;
}

static void drop_if_empty(struct registry *registry, struct shelf *shelf)
{
	if (shelf->entries || shelf->wants)
		return;
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(registry->shelves, shelf);
	free(shelf->key);
	free(shelf);
}

static void drop_entry(struct registry *registry, struct shelf *shelf,
		       struct entry *entry)
{
	DL_DELETE(shelf->entries, entry);
	registry->count--;
	registry->size -= entry->encoded->size;
	registry->unread -= entry->name.life == LIFE_ONE_READ;
	blob_drop(entry->encoded);
	free(entry);
}

/* Takes NULL for no name. */
static void reply(const struct registry *registry, const struct want *want,
		  const struct entry *entry)
{
	struct blob *offer = blob_create();

	blob_put_u32(offer, want->id);
	if (entry)
		blob_put(offer, entry->encoded->data, entry->encoded->size);
	office_send(registry->office, (struct party){ want->step, NODE_HUB },
		    LETTER_OFFER, offer);
}

static bool is_for(const struct entry *entry, const struct label *seeker)
{
	return entry->audience == FOR_ANYBODY ||
	       (entry->audience == FOR_CALLER &&
		entry->caller_step == seeker->step &&
		entry->caller_rank == seeker->rank);
}

static void offer_if_matching(struct registry *registry, struct entry *entry,
			      struct want *want)
{
	if (want->served || entry->offered_to ||
	    !is_for(entry, &want->search.label) ||
	    !search_matches(&want->search, &entry->name))
		return;
	want->served = true;
	reply(registry, want, entry);
	if (entry->name.life == LIFE_ONE_READ)
		entry->offered_to = want;
}

static void offer_around(struct registry *registry, const struct shelf *shelf,
			 struct entry *entry)
{
	struct want *want;

	DL_FOREACH(shelf->wants, want)
		offer_if_matching(registry, entry, want);
}

/* A name whose publisher has ended yields to a new one. */
static bool make_way_for(struct registry *registry, struct shelf *shelf,
			 const struct label *label)
{
	struct search rivals = { *label, SEARCH_RIVAL };
	struct entry *entry, *next;

	DL_FOREACH_SAFE(shelf->entries, entry, next) {
		if (!search_matches(&rivals, &entry->name))
			continue;
		if (!entry->orphaned)
			return false;
		drop_entry(registry, shelf, entry);
	}
	return true;
}

enum name_result registry_add(struct registry *registry,
			      const struct name *name)
{
	struct shelf *shelf;
	struct entry *entry;
	struct reader encoded;

	if (registry->count == NAMES_MAX ||
	    registry->size + name->value.size > NAMES_SIZE_MAX)
		return NAME_NO_ROOM;
	shelf = shelf_of(registry, name->label.key);
	if (name->life != LIFE_ONE_READ &&
	    !make_way_for(registry, shelf, &name->label))
		return NAME_DUPLICATE;
	entry = must_calloc(1, sizeof(*entry));
	entry->encoded = blob_create();
	name_encode(name, entry->encoded);
	encoded = blob_reader(entry->encoded);
	entry->name = name_decode(&encoded);
	entry->orphaned =
		name->label.step != office_setup(registry->office)->step;
	if (name->life == LIFE_ONE_READ &&
	    key_port_length(name->label.key, ":accept"))
		entry->audience = FOR_NOBODY_YET;
	DL_APPEND(shelf->entries, entry);
	registry->count++;
	registry->size += entry->encoded->size;
	registry->unread += name->life == LIFE_ONE_READ;
	offer_around(registry, shelf, entry);
	return NAME_OK;
}

static bool is_of_rank(const struct registry *registry,
		       const struct entry *entry, uint32_t rank)
{
	return entry->name.label.rank == rank &&
	       entry->name.label.step == office_setup(registry->office)->step;
}

static bool clear_shelf_of_rank(struct registry *registry, struct shelf *shelf,
				uint32_t rank)
{
	size_t count = registry->count;
	struct entry *entry, *next;

	DL_FOREACH_SAFE(shelf->entries, entry, next)
		if (is_of_rank(registry, entry, rank))
			drop_entry(registry, shelf, entry);
	drop_if_empty(registry, shelf);
	return registry->count < count;
}

enum name_result registry_remove(struct registry *registry, uint32_t rank,
				 const char *key)
{
	struct shelf *shelf, *next;

	if (*key)
		return clear_shelf_of_rank(registry, shelf_of(registry, key),
					   rank)
			       ? NAME_OK
			       : NAME_NOT_FOUND;
	HASH_ITER(hh, registry->shelves, shelf, next)
		clear_shelf_of_rank(registry, shelf, rank);
	return NAME_OK;
}

void registry_orphan(struct registry *registry, uint32_t rank)
{
	struct shelf *shelf, *next_shelf;
	struct entry *entry, *next;

	HASH_ITER(hh, registry->shelves, shelf, next_shelf) {
		DL_FOREACH_SAFE(shelf->entries, entry, next) {
			if (!is_of_rank(registry, entry, rank))
				continue;
			entry->orphaned = true;
			if (entry->name.life == LIFE_RANK)
				drop_entry(registry, shelf, entry);
		}
		drop_if_empty(registry, shelf);
	}
}

bool registry_has_unread(const struct registry *registry)
{
	return registry->unread;
}

void registry_note_read(struct registry *registry, uint32_t rank,
			const struct name *name)
{
	int length = (int)key_port_length(name->label.key, ":connect");
	struct shelf *shelf;
	struct entry *entry;
	char *key;

	if (!length)
		return;
	key = must_format("%.*s:accept", length, name->label.key);
	shelf = shelf_of(registry, key);
	DL_FOREACH(shelf->entries, entry) {
		if (entry->audience == FOR_NOBODY_YET &&
		    is_of_rank(registry, entry, rank)) {
			entry->audience = FOR_CALLER;
			entry->caller_step = name->label.step;
			entry->caller_rank = name->label.rank;
			offer_around(registry, shelf, entry);
			break;
		}
	}
	drop_if_empty(registry, shelf);
	free(key);
}

static void take_want(struct registry *registry, const struct letter *letter)
{
	struct reader body = letter->body;
	uint32_t id = take_u32(&body);
	struct search search = search_decode(&body);
	struct shelf *shelf;
	struct entry *entry;
	struct want *want;

	if (body.failed)
		return;
	shelf = shelf_of(registry, search.label.key);
	if (search.kind == SEARCH_RIVAL)
		make_way_for(registry, shelf, &search.label);
	want = must_calloc(1, sizeof(*want));
	*want = (struct want){ .step = letter->from.step,
			       .id = id,
			       .storage = blob_hold(letter->storage),
			       .search = search };
	DL_APPEND(shelf->wants, want);
	DL_FOREACH(shelf->entries, entry)
		offer_if_matching(registry, entry, want);
	if (!want->served)
		reply(registry, want, NULL);
	want->served |= search.kind != SEARCH_WAITING;
}

static void drop_want(struct registry *registry, struct shelf *shelf,
		      struct want *want, bool has_taken)
{
	struct entry *entry;

	DL_DELETE(shelf->wants, want);
	DL_SEARCH_SCALAR(shelf->entries, entry, offered_to, want);
	blob_drop(want->storage);
	free(want);
	if (entry && has_taken) {
		drop_entry(registry, shelf, entry);
	} else if (entry) {
		entry->offered_to = NULL;
		offer_around(registry, shelf, entry);
	}
}

static void take_unwant(struct registry *registry, const struct letter *letter)
{
	struct reader body = letter->body;
	uint32_t id = take_u32(&body);
	bool has_taken = take_u32(&body);
	struct shelf *shelf = shelf_of(registry, take_string(&body));
	struct want *want;

	DL_FOREACH(shelf->wants, want)
		if (want->step == letter->from.step && want->id == id)
			break;
	if (want)
		drop_want(registry, shelf, want, has_taken);
	drop_if_empty(registry, shelf);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct reader body = letter->body;
	struct name name;

	if (letter->from.node != NODE_HUB)
		return;
	if (letter->type == LETTER_WANT) {
		take_want(owner, letter);
	} else if (letter->type == LETTER_UNWANT) {
		take_unwant(owner, letter);
	} else if (letter->type == LETTER_BEQUEST) {
		name = name_decode(&body);
		if (!body.failed)
			registry_add(owner, &name);
	}
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct registry *registry = owner;
	struct shelf *shelf, *next_shelf;
	struct want *want, *next;

	if (party.node != NODE_HUB)
		return;
	HASH_ITER(hh, registry->shelves, shelf, next_shelf) {
		DL_FOREACH_SAFE(shelf->wants, want, next)
			if (want->step == party.step)
				drop_want(registry, shelf, want, false);
		drop_if_empty(registry, shelf);
	}
}

static void on_decided(void *owner, const struct report *verdict)
{
	((struct registry *)owner)->step_has_failed = true;
}

/* To the oldest acquaintance, which for a child is its parent. */
static void bequeath(void *owner)
{
	const struct registry *registry = owner;
	uint32_t count;
	const uint32_t *heirs = office_acquaintances(registry->office, &count);
	const struct entry *entry;

	if (!count || registry->step_has_failed)
		return;
	for (struct shelf *shelf = registry->shelves; shelf;
	     shelf = shelf->hh.next)
		DL_FOREACH(shelf->entries, entry)
			if (entry->name.life == LIFE_JOB)
				office_send(registry->office,
					    (struct party){ *heirs, NODE_HUB },
					    LETTER_BEQUEST,
					    blob_hold(entry->encoded));
}

static void destroy(void *owner)
{
	struct registry *registry = owner;
	struct shelf *shelf, *next;

	HASH_ITER(hh, registry->shelves, shelf, next) {
		while (shelf->entries)
			drop_entry(registry, shelf, shelf->entries);
		while (shelf->wants)
			drop_want(registry, shelf, shelf->wants, false);
		drop_if_empty(registry, shelf);
	}
	free(registry);
}

struct registry *registry_open(struct office *office)
{
	struct registry *registry = must_calloc(1, sizeof(*registry));

	registry->office = office;
	office_add_service(office, &(struct hub_service){ .owner = registry,
							  .letter = on_letter,
							  .gone = on_gone,
							  .decided = on_decided,
							  .finishing = bequeath,
							  .destroy = destroy });
	return registry;
}

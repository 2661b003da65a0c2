#include "server/pmi/store.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/alloc.h"

struct store_entry {
	UT_hash_handle hh;
	size_t size;
	/* The key, and then the value. */
	char text[];
};

void store_put(struct store *store, const char *key, const char *value)
{
	size_t key_size = strlen(key) + 1;
	size_t value_size = strlen(value) + 1;
	struct store_entry *entry =
		must_calloc(1, sizeof(*entry) + key_size + value_size);
	struct store_entry *replaced;

	entry->size = key_size + value_size;
	memcpy(entry->text, key, key_size);
	memcpy(entry->text + key_size, value, value_size);
	HASH_REPLACE(hh, store->entries, text[0], key_size, entry, replaced);
	store->size += entry->size - (replaced ? replaced->size : 0);
	free(replaced);
}

const char *store_get(const struct store *store, const char *key)
{
	size_t key_size = strlen(key) + 1;
	struct store_entry *entry;

	HASH_FIND(hh, store->entries, key, key_size, entry);
	return entry ? entry->text + key_size : NULL;
}

void store_clear(struct store *store)
{
	struct store_entry *entry = store->entries;

	HASH_CLEAR(hh, store->entries);
	while (entry) {
		struct store_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
	store->size = 0;
}

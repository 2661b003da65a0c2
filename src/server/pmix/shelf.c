#include "server/pmix/shelf.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum {
	SHELF_MAX = 4 * 1024 * 1024
};

struct shelved {
	uint32_t rank;
	struct blob *data;
	UT_hash_handle hh;
};

uint64_t shelf_use(struct shelf *shelf, const char *key)
{
	if (!shelf->key || strcmp(shelf->key, key) != 0) {
		shelf_clear(shelf);
		shelf->key = must_strdup(key);
	}
	return shelf->version;
}

void shelf_put(struct shelf *shelf, uint64_t version, uint32_t rank,
	       struct reader data)
{
	size_t size = shelf->size + sizeof(struct shelved) + data.size;
	struct shelved *shelved;

	HASH_FIND(hh, shelf->ranks, &rank, sizeof(rank), shelved);
	if (version != shelf->version || size > SHELF_MAX ||
	    (shelved && shelved->data->size))
		return;
	if (!shelved) {
		shelved = must_calloc(1, sizeof(*shelved));
		shelved->rank = rank;
		shelved->data = blob_create();
		HASH_ADD(hh, shelf->ranks, rank, sizeof(rank), shelved);
	}
	blob_put(shelved->data, data.data, data.size);
	shelf->size = size;
}

const struct blob *shelf_find(const struct shelf *shelf, uint64_t version,
			      uint32_t rank)
{
	struct shelved *shelved;

	HASH_FIND(hh, shelf->ranks, &rank, sizeof(rank), shelved);
	return shelved && version == shelf->version ? shelved->data : NULL;
}

void shelf_clear(struct shelf *shelf)
{
	struct shelved *shelved = shelf->ranks;

	HASH_CLEAR(hh, shelf->ranks);
	while (shelved) {
		struct shelved *next = shelved->hh.next;

		blob_drop(shelved->data);
		free(shelved);
		shelved = next;
	}
	free(shelf->key);
	*shelf = (struct shelf){ .version = shelf->version + 1 };
}

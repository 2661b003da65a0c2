/* A table of strings by key. */
#ifndef WIREUP_PMI_STORE_H
#define WIREUP_PMI_STORE_H

#include <stddef.h>

/* Zeroed is empty. */
struct store {
	struct store_entry *entries;
	/* Of the keys and values. */
	size_t size;
};

void store_put(struct store *store, const char *key, const char *value);
/* NULL when absent. Lasts until that key is put again. */
const char *store_get(const struct store *store, const char *key);
void store_clear(struct store *store);

#endif

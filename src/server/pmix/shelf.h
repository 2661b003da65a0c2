/* libpmix's answers about one key, kept for the node's other ranks. */
#ifndef WIREUP_PMIX_SHELF_H
#define WIREUP_PMIX_SHELF_H

#include "common/blob.h"

/* Starts as zeros. */
struct shelf {
	struct shelved *ranks;
	char *key;
	size_t size;
	uint64_t version;
};

/* Returns a version, which is good until the shelf is cleared or changes key.
 */
uint64_t shelf_use(struct shelf *shelf, const char *key);
/* Does nothing when the shelf is full. No data keeps the place for some. */
void shelf_put(struct shelf *shelf, uint64_t version, uint32_t rank,
	       struct reader data);
const struct blob *shelf_find(const struct shelf *shelf, uint64_t version,
			      uint32_t rank);
void shelf_clear(struct shelf *shelf);

#endif

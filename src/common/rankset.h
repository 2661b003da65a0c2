/* A set of ranks as sorted ranges. Equal sets have equal encodings. */
#ifndef WIREUP_RANKSET_H
#define WIREUP_RANKSET_H

#include "common/blob.h"

struct rank_range {
	uint32_t first, count;
};

/* Zeroed is empty. */
struct rankset {
	struct rank_range *ranges;
	uint32_t range_count;
};

struct rankset rankset_of_all(uint32_t rank_count);
/* Sorts `ranks`, which may hold repeats. */
struct rankset rankset_of(uint32_t *ranks, size_t count);
void rankset_clear(struct rankset *set);

bool rankset_has(const struct rankset *set, uint32_t rank);
bool rankset_equals(const struct rankset *a, const struct rankset *b);
uint32_t rankset_size(const struct rankset *set);

void rankset_encode(const struct rankset *set, struct blob *blob);
/* Fails the reader unless the set is well formed and below `rank_count`. */
struct rankset rankset_decode(struct reader *reader, uint32_t rank_count);
/* Appends the form "0-3,7". */
void rankset_print(const struct rankset *set, struct blob *text);

#endif

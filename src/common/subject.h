/* What a collective is about. */
#ifndef WIREUP_SUBJECT_H
#define WIREUP_SUBJECT_H

#include "common/rankset.h"

/* The first three only keep subjects apart. */
struct subject {
	uint32_t kind;
	uint32_t program;
	uint32_t tag;
	struct rankset members;
};

bool subject_equals(const struct subject *a, const struct subject *b);
void subject_encode(const struct subject *subject, struct blob *blob);
/* The caller clears the members, which are empty if it is malformed. */
struct subject subject_decode(struct reader *reader, uint32_t rank_count);

#endif

/* What a collective of several steps is about. */
#ifndef WIREUP_ASSEMBLY_H
#define WIREUP_ASSEMBLY_H

#include "common/rankset.h"

enum assembly_kind {
	ASSEMBLY_FENCE,
	ASSEMBLY_CONNECT,
	ASSEMBLY_DISCONNECT,
	ASSEMBLY_GROUP,
	ASSEMBLY_KINDS,
};

/* What its completion does to the steps. */
enum assembly_effect {
	EFFECT_NONE,
	EFFECT_CONNECTS,
	/* The same, and the failure of another then ends this one. */
	EFFECT_BINDS,
	/* Undoes one of those, with the same members. */
	EFFECT_PARTS,
};

struct delegation {
	uint32_t step;
	struct rankset ranks;
};

/* Equal assemblies have equal encodings. */
struct assembly {
	enum assembly_kind kind;
	/* Only keeps assemblies apart. */
	uint32_t tag;
	/* By rising step. None is empty. */
	struct delegation *delegations;
	uint32_t count;
};

void assembly_encode(const struct assembly *assembly, struct blob *blob);
/* Needs assembly_clear(), also if it fails the reader. */
struct assembly assembly_decode(struct reader *reader);
void assembly_clear(struct assembly *assembly);

/* NULL for a step that has no part in it. */
const struct delegation *assembly_find(const struct assembly *assembly,
				       uint32_t step);
bool assembly_has_same_members(const struct assembly *a,
			       const struct assembly *b);

#endif

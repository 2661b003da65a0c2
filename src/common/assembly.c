#include "common/assembly.h"

#include <stdlib.h>

void assembly_encode(const struct assembly *assembly, struct blob *blob)
{
	blob_put_u32(blob, assembly->kind);
	blob_put_u32(blob, assembly->tag);
	blob_put_u32(blob, assembly->count);
	for (uint32_t i = 0; i < assembly->count; i++) {
		blob_put_u32(blob, assembly->delegations[i].step);
		rankset_encode(&assembly->delegations[i].ranks, blob);
	}
}

struct assembly assembly_decode(struct reader *reader)
{
	uint32_t kind = take_u32(reader);
	struct assembly assembly = { .tag = take_u32(reader) };
	struct delegation *each;

	assembly.count = take_count(reader, 4 * sizeof(uint32_t));
	each = must_calloc(assembly.count, sizeof(*each));
	assembly.delegations = each;
	if (kind < ASSEMBLY_KINDS && assembly.count)
		assembly.kind = kind;
	else
		reader->failed = true;
	for (uint32_t i = 0; i < assembly.count && !reader->failed; i++) {
		each[i].step = take_u32(reader);
		each[i].ranks = rankset_decode(reader, UINT32_MAX);
		reader->failed |= !each[i].ranks.range_count ||
				  (i && each[i].step <= each[i - 1].step);
	}
	return assembly;
}

void assembly_clear(struct assembly *assembly)
{
	for (uint32_t i = 0; i < assembly->count; i++)
		rankset_clear(&assembly->delegations[i].ranks);
	free(assembly->delegations);
	*assembly = (struct assembly){ 0 };
}

const struct delegation *assembly_find(const struct assembly *assembly,
				       uint32_t step)
{
	for (uint32_t i = 0; i < assembly->count; i++)
		if (assembly->delegations[i].step == step)
			return &assembly->delegations[i];
	return NULL;
}

bool assembly_has_same_members(const struct assembly *a,
			       const struct assembly *b)
{
	bool same = a->count == b->count;

	for (uint32_t i = 0; same && i < a->count; i++)
		same = a->delegations[i].step == b->delegations[i].step &&
		       rankset_equals(&a->delegations[i].ranks,
				      &b->delegations[i].ranks);
	return same;
}

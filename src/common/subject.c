#include "common/subject.h"

bool subject_equals(const struct subject *a, const struct subject *b)
{
	return a->kind == b->kind && a->program == b->program &&
	       a->tag == b->tag && rankset_equals(&a->members, &b->members);
}

void subject_encode(const struct subject *subject, struct blob *blob)
{
	blob_put_u32(blob, subject->kind);
	blob_put_u32(blob, subject->program);
	blob_put_u32(blob, subject->tag);
	rankset_encode(&subject->members, blob);
}

struct subject subject_decode(struct reader *reader, uint32_t rank_count)
{
	struct subject subject;

	subject.kind = take_u32(reader);
	subject.program = take_u32(reader);
	subject.tag = take_u32(reader);
	subject.members = rankset_decode(reader, rank_count);
	return subject;
}

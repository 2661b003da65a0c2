#include "common/insight.h"

#include "common/loop.h"

struct blob *span_encode(enum span_kind kind, uint32_t id, uint64_t start)
{
	struct blob *blob = blob_create();

	blob_put_u32(blob, kind);
	blob_put_u32(blob, id);
	blob_put_u64(blob, start);
	blob_put_u64(blob, now_us());
	return blob;
}

struct span span_decode(struct reader *reader)
{
	uint32_t kind = take_u32(reader);
	struct span span = { .kind = kind % SPAN_KINDS };

	span.id = take_u32(reader);
	span.start = take_u64(reader);
	span.end = take_u64(reader);
	if (kind >= SPAN_KINDS || span.start > span.end)
		reader->failed = true;
	return span;
}

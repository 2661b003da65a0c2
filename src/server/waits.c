#include "server/waits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/loop.h"

struct fence_wait {
	struct fence_wait *next;
	struct blob *subject;
	uint64_t since_ms;
	/* An array of ranks. */
	struct blob *ranks;
};

static int compare_subjects(const struct fence_wait *a,
			    const struct fence_wait *b)
{
	return a->subject->size != b->subject->size ||
	       memcmp(a->subject->data, b->subject->data, a->subject->size);
}

void waits_add(struct waits *waits, const struct subject *subject,
	       uint32_t rank, uint64_t since_ms)
{
	struct fence_wait wanted = { .subject = blob_create() };
	struct fence_wait *fence;

	subject_encode(subject, wanted.subject);
	LL_SEARCH(waits->fences, fence, &wanted, compare_subjects);
	if (!fence) {
		fence = must_calloc(1, sizeof(*fence));
		fence->subject = blob_hold(wanted.subject);
		fence->since_ms = since_ms;
		fence->ranks = blob_create();
		LL_PREPEND(waits->fences, fence);
	}
	blob_drop(wanted.subject);
	fence->since_ms = MIN(fence->since_ms, since_ms);
	blob_put(fence->ranks, &rank, sizeof(rank));
}

void waits_encode(struct waits *waits, struct blob *blob)
{
	struct fence_wait *fence, *next;

	LL_FOREACH_SAFE(waits->fences, fence, next) {
		struct rankset ranks =
			rankset_of((uint32_t *)fence->ranks->data,
				   fence->ranks->size / sizeof(uint32_t));
		size_t size_before = blob->size;

		blob_put(blob, fence->subject->data, fence->subject->size);
		blob_put_u64(blob, now_ms() - fence->since_ms);
		rankset_encode(&ranks, blob);
		if (blob->size > FRAME_PAYLOAD_MAX)
			blob->size = size_before;
		rankset_clear(&ranks);
		blob_drop(fence->subject);
		blob_drop(fence->ranks);
		free(fence);
	}
	waits->fences = NULL;
}

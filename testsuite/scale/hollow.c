/*
 * Thousands of nodes cannot each hold a real result, so the linker sends the
 * product's calls here. A blob keeps its true size and only its first bytes,
 * which is all that the collectives read. Each node is charged for what it
 * allocates, and for the bytes that its blobs leave out.
 */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "trial.h"

enum {
	KEPT_SIZE = 64,
	/* A message's body is copied from past its heading. */
	BACKED_SIZE = 2 * KEPT_SIZE,
};

#define WRAPPED(type, name, ...)                                               \
	type __real_##name(__VA_ARGS__);                                       \
	type __wrap_##name(__VA_ARGS__);                                       \
	type __wrap_##name(__VA_ARGS__)

/* The data of every blob of zeros, which nothing writes. */
static uint8_t *zeros;

static void charge(int64_t bytes)
{
	if (!current_meter)
		return;
	current_meter->held += bytes;
	current_meter->peak = MAX(current_meter->peak, current_meter->held);
}

static void *charged(void *memory)
{
	if (current_meter)
		charge((int64_t)malloc_usable_size(memory));
	return memory;
}

static void *refunded(void *memory)
{
	if (current_meter)
		charge(-(int64_t)malloc_usable_size(memory));
	return memory;
}

WRAPPED(void *, malloc, size_t size)
{
	return charged(__real_malloc(size));
}

WRAPPED(void *, calloc, size_t count, size_t size)
{
	return charged(__real_calloc(count, size));
}

WRAPPED(void *, realloc, void *old, size_t size)
{
	return charged(__real_realloc(refunded(old), size));
}

WRAPPED(void, free, void *memory)
{
	__real_free(refunded(memory));
}

static int64_t left_out(const struct blob *blob)
{
	return (int64_t)(blob->size - MIN(blob->size, blob->capacity));
}

WRAPPED(void, blob_put, struct blob *blob, const void *data, size_t size)
{
	int64_t before = left_out(blob);

	if (blob->size + size <= KEPT_SIZE) {
		__real_blob_put(blob, data, size);
		return;
	}
	if (blob->capacity < BACKED_SIZE) {
		blob->capacity = BACKED_SIZE;
		blob->data = must_realloc(blob->data, BACKED_SIZE);
		memcpy(blob->data + blob->size, data,
		       KEPT_SIZE - MIN(blob->size, KEPT_SIZE));
	}
	blob->size += size;
	charge(left_out(blob) - before);
}

WRAPPED(struct blob *, blob_of_zeros, size_t size)
{
	struct blob *blob = blob_create();

	if (!zeros)
		zeros = __real_calloc(EXCHANGE_MAX, 1);
	blob->data = zeros;
	blob->size = size;
	charge(left_out(blob));
	return blob;
}

WRAPPED(void, blob_overwrite, struct blob *blob, size_t offset,
	const void *data, size_t size)
{
	if (offset + size > blob->size)
		abort();
}

WRAPPED(void, blob_drop, struct blob *blob)
{
	if (blob && blob->references == 1) {
		charge(-left_out(blob));
		if (blob->data == zeros)
			blob->data = NULL;
	}
	__real_blob_drop(blob);
}

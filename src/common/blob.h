/* Shared byte buffers, and the encoding of numbers and strings in them. */
#ifndef WIREUP_BLOB_H
#define WIREUP_BLOB_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/alloc.h"

/* Only its sole holder appends to a blob. Any thread may drop a reference. */
struct blob {
	uint8_t *data;
	size_t size;
	size_t capacity;
	atomic_uint references;
};

struct blob *blob_create(void);
struct blob *blob_from(const void *data, size_t size);
/* For its maker to fill with blob_overwrite(), in any order. */
struct blob *blob_of_zeros(size_t size);
struct blob *blob_hold(struct blob *blob);
/* Accepts NULL. */
void blob_drop(struct blob *blob);

/* Returns room at its end, for the caller to fill and to add to the size. */
uint8_t *blob_reserve(struct blob *blob, size_t size);
void blob_put(struct blob *blob, const void *data, size_t size);
/* The bytes must fit within the blob's size. */
void blob_overwrite(struct blob *blob, size_t offset, const void *data,
		    size_t size);
void blob_put_u32(struct blob *blob, uint32_t value);
void blob_put_u64(struct blob *blob, uint64_t value);
/* Includes the terminator. */
void blob_put_string(struct blob *blob, const char *text);

/* Appends text, and keeps a terminator just past the blob's size. */
void blob_print(struct blob *blob, const char *format, ...) PRINTF_LIKE(2, 3);
/* What blob_print() has written. */
const char *blob_text(const struct blob *blob);

/* A file in memory that holds the bytes, for another program; or -1. */
int blob_to_file(const struct blob *blob);

/*
 * A cursor over bytes that it does not own. Reading past the end yields 0, ""
 * or NULL and sets `failed`, so a parser checks once, before it acts.
 */
struct reader {
	const uint8_t *data;
	size_t size;
	bool failed;
};

struct reader reader_of(const void *data, size_t size);
struct reader blob_reader(const struct blob *blob);
/* Maps a file for good. The reader has failed if it cannot. */
struct reader reader_of_file(int fd);
const void *take_bytes(struct reader *reader, size_t size);
uint32_t take_u32(struct reader *reader);
uint64_t take_u64(struct reader *reader);
const char *take_string(struct reader *reader);
/* A count of items that is small enough for the bytes that remain. */
uint32_t take_count(struct reader *reader, size_t least_item_size);

#endif

#include "common/blob.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Most messages are written in small parts, and fit in this. */
	GROWTH_MIN = 56
};

struct blob *blob_create(void)
{
	struct blob *blob = must_calloc(1, sizeof(*blob));

	atomic_init(&blob->references, 1);
	return blob;
}

struct blob *blob_from(const void *data, size_t size)
{
	struct blob *blob = blob_create();

	blob_put(blob, data, size);
	return blob;
}

struct blob *blob_of_zeros(size_t size)
{
	struct blob *blob = blob_create();

	blob->data = must_calloc(size, 1);
	blob->size = size;
	blob->capacity = size;
	return blob;
}

struct blob *blob_hold(struct blob *blob)
{
	atomic_fetch_add(&blob->references, 1);
	return blob;
}

void blob_drop(struct blob *blob)
{
	if (!blob || atomic_fetch_sub(&blob->references, 1) > 1)
		return;
	free(blob->data);
	free(blob);
}

uint8_t *blob_reserve(struct blob *blob, size_t size)
{
	if (size > blob->capacity - blob->size) {
		blob->capacity += MAX(blob->capacity / 2 + size, GROWTH_MIN);
		blob->data = must_realloc(blob->data, blob->capacity);
	}
	return blob->data + blob->size;
}

void blob_put(struct blob *blob, const void *data, size_t size)
{
	if (!size)
		return;
	memcpy(blob_reserve(blob, size), data, size);
	blob->size += size;
}

void blob_overwrite(struct blob *blob, size_t offset, const void *data,
		    size_t size)
{
	memcpy(blob->data + offset, data, size);
}

void blob_put_u32(struct blob *blob, uint32_t value)
{
	value = htobe32(value);
	blob_put(blob, &value, sizeof(value));
}

void blob_put_u64(struct blob *blob, uint64_t value)
{
	blob_put_u32(blob, value >> 32);
	blob_put_u32(blob, value);
}

void blob_put_string(struct blob *blob, const char *text)
{
	blob_put(blob, text, strlen(text) + 1);
}

void blob_print(struct blob *blob, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	blob_put_string(blob, text);
	blob->size--;
	free(text);
}

const char *blob_text(const struct blob *blob)
{
	return blob->size ? (const char *)blob->data : "";
}

int blob_to_file(const struct blob *blob)
{
	int fd = memfd_create("wireup", MFD_CLOEXEC);

	if (fd < 0 || write(fd, blob->data, blob->size) == (ssize_t)blob->size)
		return fd;
	close(fd);
	return -1;
}

struct reader reader_of_file(int fd)
{
	void *bytes = MAP_FAILED;
	struct stat file;

	if (!fstat(fd, &file))
		bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return (struct reader){ (const uint8_t *)"", 0, true };
	return reader_of(bytes, file.st_size);
}

struct reader reader_of(const void *data, size_t size)
{
	return (struct reader){ .data = size ? data : "", .size = size };
}

struct reader blob_reader(const struct blob *blob)
{
	return reader_of(blob->data, blob->size);
}

const void *take_bytes(struct reader *reader, size_t size)
{
	const uint8_t *bytes = reader->data;

	if (reader->failed || size > reader->size) {
		reader->failed = true;
		reader->size = 0;
		return NULL;
	}
	reader->data += size;
	reader->size -= size;
	return bytes;
}

uint32_t take_u32(struct reader *reader)
{
	uint32_t value = 0;
	const void *bytes = take_bytes(reader, sizeof(value));

	if (bytes)
		memcpy(&value, bytes, sizeof(value));
	return be32toh(value);
}

uint64_t take_u64(struct reader *reader)
{
	uint64_t high = take_u32(reader);

	return high << 32 | take_u32(reader);
}

const char *take_string(struct reader *reader)
{
	size_t length = strnlen((const char *)reader->data, reader->size);
	const char *text = take_bytes(reader, length + 1);

	return text ? text : "";
}

uint32_t take_count(struct reader *reader, size_t least_item_size)
{
	uint32_t count = take_u32(reader);

	if (count <= reader->size / least_item_size)
		return count;
	take_bytes(reader, SIZE_MAX);
	return 0;
}

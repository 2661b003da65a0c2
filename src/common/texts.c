#include "common/texts.h"

#include <stdlib.h>

static void take_over(struct texts *texts, char *text)
{
	size_t count = texts->count;

	/* Room doubles as the count reaches a power of two. */
	if (!(count & (count - 1)))
		texts->each = must_realloc(texts->each,
					   (2 * count + 2) * sizeof(char *));
	texts->each[texts->count++] = text;
	texts->each[texts->count] = NULL;
}

void texts_add(struct texts *texts, const char *text)
{
	take_over(texts, must_strdup(text));
}

void texts_print(struct texts *texts, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	take_over(texts, must_vformat(format, args));
	va_end(args);
}

void texts_add_all(struct texts *texts, const struct texts *more)
{
	for (uint32_t i = 0; i < more->count; i++)
		texts_add(texts, more->each[i]);
}

char *texts_join(const struct texts *texts)
{
	struct blob *line = blob_create();
	char *joined;

	for (uint32_t i = 0; i < texts->count; i++)
		blob_print(line, "%s%s", i ? " " : "", texts->each[i]);
	joined = must_strdup(blob_text(line));
	blob_drop(line);
	return joined;
}

void texts_clear(struct texts *texts)
{
	for (uint32_t i = 0; i < texts->count; i++)
		free(texts->each[i]);
	free(texts->each);
	*texts = (struct texts){ 0 };
}

void texts_encode(const struct texts *texts, struct blob *blob)
{
	blob_put_u32(blob, texts->count);
	for (uint32_t i = 0; i < texts->count; i++)
		blob_put_string(blob, texts->each[i]);
}

struct texts texts_decode(struct reader *reader)
{
	uint32_t count = take_count(reader, 1);
	struct texts texts = { 0 };

	while (texts.count < count && !reader->failed)
		texts_add(&texts, take_string(reader));
	return texts;
}

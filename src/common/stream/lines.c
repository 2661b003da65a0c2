#include "common/stream/lines.h"

#include <stdio.h>
#include <string.h>

enum {
	DELETE = 0x7f,
	/* UTF-8 writes the control characters from 0x80 on after this. */
	C1_LEAD = 0xc2,
	C1_END = 0xa0,
};

static void put_visibly(struct blob *text, const uint8_t *bytes, size_t size)
{
	if (size && bytes[size - 1] == '\r')
		size--;
	for (size_t i = 0; i < size; i++) {
		if ((bytes[i] < ' ' && bytes[i] != '\t') || bytes[i] == DELETE)
			blob_print(text, "^%c", bytes[i] ^ '@');
		else if (bytes[i] == C1_LEAD && i + 1 < size &&
			 bytes[i + 1] > DELETE && bytes[i + 1] < C1_END)
			blob_print(text, "<%02X>", bytes[++i]);
		else
			blob_put(text, &bytes[i], 1);
	}
}

static void forget_unfinished(struct lines *lines)
{
	blob_drop(lines->unfinished);
	lines->unfinished = NULL;
}

static void put_line(struct lines *lines, struct reader label,
		     struct reader end, struct blob *text)
{
	struct reader line = end;

	if (lines->unfinished) {
		blob_put(lines->unfinished, end.data, end.size);
		line = blob_reader(lines->unfinished);
	}
	blob_put(text, label.data, label.size);
	if (lines->for_terminal)
		put_visibly(text, line.data, line.size);
	else
		blob_put(text, line.data, line.size);
	blob_put(text, "\n", 1);
	forget_unfinished(lines);
}

/* Without its newline. False if there is none. */
static bool take_line(struct reader *bytes, struct reader *line)
{
	const uint8_t *end =
		bytes->size ? memchr(bytes->data, '\n', bytes->size) : NULL;

	if (!end)
		return false;
	*line = reader_of(bytes->data, end - bytes->data);
	take_bytes(bytes, line->size + 1);
	return true;
}

uint64_t lines_take(struct lines *lines, const struct fragment *fragment,
		    struct blob *text)
{
	char name[sizeof("4294967295: ")];
	struct reader label = reader_of(
		name, snprintf(name, sizeof(name), "%u: ", lines->rank));
	struct reader bytes = fragment->bytes, line;
	uint64_t missing = fragment->missed;

	if (missing) {
		missing += lines->unfinished ? lines->unfinished->size : 0;
		forget_unfinished(lines);
		missing += take_line(&bytes, &line) ? line.size + 1 : 0;
	}
	while (take_line(&bytes, &line))
		put_line(lines, label, line, text);
	if (bytes.size && !lines->unfinished)
		lines->unfinished = blob_create();
	if (!lines->unfinished)
		return missing;
	blob_put(lines->unfinished, bytes.data, bytes.size);
	if ((fragment->flags & FRAGMENT_LAST) ||
	    lines->unfinished->size > LINE_SIZE_MAX)
		put_line(lines, label, (struct reader){ 0 }, text);
	return missing;
}

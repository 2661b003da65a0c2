#include "common/name.h"

#include <string.h>

static void label_encode(const struct label *label, struct blob *blob)
{
	blob_put_string(blob, label->key);
	blob_put_u32(blob, label->range);
	blob_put_u32(blob, label->step);
	blob_put_u32(blob, label->rank);
	blob_put_string(blob, label->host);
}

static uint32_t take_below(struct reader *reader, uint32_t limit)
{
	uint32_t value = take_u32(reader);

	reader->failed |= value >= limit;
	return reader->failed ? 0 : value;
}

static struct label label_decode(struct reader *reader)
{
	struct label label;

	label.key = take_string(reader);
	label.range = take_below(reader, RANGE_COUNT);
	label.step = take_u32(reader);
	label.rank = take_u32(reader);
	label.host = take_string(reader);
	reader->failed |= !*label.key || strlen(label.key) > NAME_KEY_MAX;
	return label;
}

void name_encode(const struct name *name, struct blob *blob)
{
	label_encode(&name->label, blob);
	blob_put_u32(blob, name->life);
	blob_put_u32(blob, name->is_text);
	blob_put_u32(blob, name->value.size);
	blob_put(blob, name->value.data, name->value.size);
}

struct name name_decode(struct reader *reader)
{
	struct name name = { .label = label_decode(reader) };
	const char *value;
	uint32_t size;

	name.life = take_below(reader, LIFE_COUNT);
	name.is_text = take_below(reader, 2);
	size = take_below(reader, NAME_VALUE_MAX + 1);
	value = take_bytes(reader, size);
	if (reader->failed || (name.is_text && (!size || value[size - 1])))
		reader->failed = true;
	else
		name.value = reader_of(value, size);
	return name;
}

void search_encode(const struct search *search, struct blob *blob)
{
	label_encode(&search->label, blob);
	blob_put_u32(blob, search->kind);
}

struct search search_decode(struct reader *reader)
{
	struct search search = { .label = label_decode(reader) };

	search.kind = take_below(reader, SEARCH_KINDS);
	return search;
}

static bool reaches(const struct label *label, const struct label *other)
{
	switch (label->range) {
	case RANGE_STEP:
		return label->step == other->step;
	case RANGE_HOST:
		return !strcmp(label->host, other->host);
	case RANGE_RANK:
		return label->step == other->step && label->rank == other->rank;
	default:
		return true;
	}
}

bool search_matches(const struct search *search, const struct name *name)
{
	if (search->kind == SEARCH_RIVAL &&
	    (name->life == LIFE_ONE_READ ||
	     name->label.range != search->label.range))
		return false;
	return !strcmp(search->label.key, name->label.key) &&
	       reaches(&search->label, &name->label) &&
	       reaches(&name->label, &search->label);
}

size_t key_port_length(const char *key, const char *ending)
{
	const char *end = strrchr(key, ':'), *number = end;

	if (!end || strcmp(end, ending) != 0)
		return 0;
	while (number > key && number[-1] >= '0' && number[-1] <= '9')
		number--;
	return number < end && number > key && number[-1] == ':' ? end - key
								 : 0;
}

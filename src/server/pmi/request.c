#include "server/pmi/request.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/number.h"

#define LENGTH_WIDTH 6
#define USUAL_REPLY_MAX 1024
#define BLOCK_START "mcmd="
#define BLOCK_END "\nendcmd\n"

static void add_field(struct blob *fields, const char *key, const char *value)
{
	struct pmi_pair pair = { key, value };

	if (fields->size < PMI_FIELDS_MAX * sizeof(pair))
		blob_put(fields, &pair, sizeof(pair));
}

/* Clients put these last, and do not all quote the spaces in them. */
static bool takes_rest_of_line(const char *key)
{
	return !strcmp(key, "value") || !strcmp(key, "message") ||
	       !strcmp(key, "error_msg");
}

static void split_line(char *line, struct blob *fields)
{
	while (*(line += strspn(line, " \t"))) {
		char *key = line;
		char *value = line + strcspn(line, "= \t");
		bool has_value = *value == '=';

		line = value + (*value != '\0');
		*value = '\0';
		if (has_value) {
			value = line;
			line += takes_rest_of_line(key) ? strlen(line)
							: strcspn(line, " \t");
			if (*line)
				*line++ = '\0';
		}
		add_field(fields, key, value);
	}
}

static enum pmi_parse_result parse_line(struct pmi_input *input, char *start,
					size_t size)
{
	char *end =
		memchr(start + input->searched, '\n', size - input->searched);

	input->searched = end ? 0 : size;
	if ((end ? (size_t)(end - start) : size) > PMI_REQUEST_MAX)
		return PMI_TOO_LONG;
	if (!end)
		return PMI_NEED_MORE;
	input->consumed += end + 1 - start;
	if (memchr(start, '\0', end - start))
		return PMI_MALFORMED;
	if (end > start && end[-1] == '\r')
		end--;
	*end = '\0';
	split_line(start, input->fields);
	return PMI_PARSED;
}

static bool starts_field(const char *line)
{
	static const char *const keys[] = {
		"arg",	      "argcnt",	     "execname",    "info_key_",
		"info_num",   "info_val_",   "nprocs",	    "preput_key_",
		"preput_num", "preput_val_", "spawnssofar", "totspawns",
	};
	size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz_");

	if (line[length + strspn(line + length, "0123456789")] != '=')
		return false;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (strlen(keys[i]) == length && !memcmp(line, keys[i], length))
			return true;
	return false;
}

/* Clients escape nothing, so any other line continues the last one's value. */
static void split_block(char *field, struct blob *fields)
{
	while (field) {
		char *value = strchr(field, '=');
		char *end = value;

		while ((end = strchr(end + 1, '\n')) && !starts_field(end + 1))
			continue;
		*value++ = '\0';
		if (end)
			*end++ = '\0';
		add_field(fields, field, value);
		field = end;
	}
}

static enum pmi_parse_result parse_block(struct pmi_input *input, char *start,
					 size_t size)
{
	size_t end_size = strlen(BLOCK_END);
	size_t from = input->searched - MIN(input->searched, end_size);
	char *end = memmem(start + from, size - from, BLOCK_END, end_size);

	input->searched = end ? 0 : size;
	if ((end ? (size_t)(end - start) : size) > PMI_REQUEST_MAX)
		return PMI_TOO_LONG;
	if (!end)
		return PMI_NEED_MORE;
	input->consumed += end + end_size - start;
	if (memchr(start, '\0', end - start))
		return PMI_MALFORMED;
	*end = '\0';
	split_block(start, input->fields);
	return PMI_PARSED;
}

/* MPICH does not double the ";" in a value, but no key has one. */
static bool starts_pair(const char *next, const char *end)
{
	while (next < end && *next != ';' && *next != '=')
		next++;
	return next == end || *next == '=';
}

static bool split_pairs(char *next, const char *end, struct blob *fields)
{
	while (next < end) {
		char *key = next;
		char *value = memchr(next, '=', end - next);
		char *out;

		if (!value)
			return false;
		*value++ = '\0';
		for (next = out = value;; *out++ = *next++) {
			if (next == end)
				return false;
			if (*next != ';')
				continue;
			if (++next < end && *next == ';')
				continue;
			if (starts_pair(next, end))
				break;
			next--;
		}
		*out = '\0';
		add_field(fields, key, value);
	}
	return true;
}

static enum pmi_parse_result parse_pairs(struct pmi_input *input, char *start,
					 size_t size)
{
	char field[LENGTH_WIDTH + 1] = "";
	const char *digits = field;
	uint32_t length;

	if (size < LENGTH_WIDTH)
		return PMI_NEED_MORE;
	memcpy(field, start, LENGTH_WIDTH);
	digits += strspn(digits, " ");
	if (!scan_u32(&digits, &length) || digits[strspn(digits, " ")])
		return PMI_MALFORMED;
	if (size - LENGTH_WIDTH < length)
		return PMI_NEED_MORE;
	input->consumed += LENGTH_WIDTH + length;
	start += LENGTH_WIDTH;
	if (memchr(start, '\0', length) ||
	    !split_pairs(start, start + length, input->fields))
		return PMI_MALFORMED;
	return PMI_PARSED;
}

void pmi_input_add(struct pmi_input *input, struct reader bytes)
{
	struct blob *held = input->bytes;

	if (!held) {
		input->bytes = blob_create();
		input->fields = blob_create();
	} else if (input->consumed) {
		held->size -= input->consumed;
		memmove(held->data, held->data + input->consumed, held->size);
		input->consumed = 0;
	}
	blob_put(input->bytes, bytes.data, bytes.size);
}

/*
 * Each request shows its own format, so programs of both kinds can take turns.
 */
enum pmi_parse_result pmi_input_next(struct pmi_input *input,
				     struct pmi_request *request)
{
	size_t size = input->bytes ? input->bytes->size - input->consumed : 0;
	enum pmi_parse_result result;
	char *start;

	if (!size)
		return PMI_NEED_MORE;
	start = (char *)input->bytes->data + input->consumed;
	input->fields->size = 0;
	request->wire = *start == ' ' || isdigit((unsigned char)*start)
				? PMI_WIRE_2
				: PMI_WIRE_1;
	if (request->wire == PMI_WIRE_2)
		result = parse_pairs(input, start, size);
	else if (size >= strlen(BLOCK_START) &&
		 !memcmp(start, BLOCK_START, strlen(BLOCK_START)))
		result = parse_block(input, start, size);
	else
		result = parse_line(input, start, size);
	request->fields = (const struct pmi_pair *)input->fields->data;
	request->field_count = input->fields->size / sizeof(struct pmi_pair);
	return result;
}

void pmi_input_clear(struct pmi_input *input)
{
	blob_drop(input->bytes);
	blob_drop(input->fields);
	*input = (struct pmi_input){ 0 };
}

const char *pmi_field_or(const struct pmi_request *request, const char *key,
			 const char *fallback)
{
	for (size_t i = 0; i < request->field_count; i++)
		if (!strcmp(request->fields[i].key, key))
			return request->fields[i].value;
	return fallback;
}

const char *pmi_field(const struct pmi_request *request, const char *key)
{
	return pmi_field_or(request, key, NULL);
}

struct pmi_reply pmi_reply_start(enum pmi_wire wire, const char *command,
				 const char *problem)
{
	struct pmi_reply reply = { wire, blob_create() };

	blob_reserve(reply.text, USUAL_REPLY_MAX);
	if (wire == PMI_WIRE_2)
		blob_put(reply.text, "      ", LENGTH_WIDTH);
	pmi_reply_add(&reply, "cmd", command);
	pmi_reply_add(&reply, "rc", problem ? "-1" : "0");
	if (problem)
		pmi_reply_add(&reply, wire == PMI_WIRE_1 ? "msg" : "errmsg",
			      problem);
	return reply;
}

void pmi_reply_add(struct pmi_reply *reply, const char *key, const char *value)
{
	struct blob *text = reply->text;
	size_t plain;

	if (reply->wire == PMI_WIRE_1 && text->size)
		blob_put(text, " ", 1);
	blob_put(text, key, strlen(key));
	blob_put(text, "=", 1);
	if (reply->wire == PMI_WIRE_1) {
		blob_put(text, value, strlen(value));
		return;
	}
	for (; value[plain = strcspn(value, ";")]; value += plain + 1) {
		blob_put(text, value, plain);
		blob_put(text, ";;", 2);
	}
	blob_put(text, value, plain);
	blob_put(text, ";", 1);
}

void pmi_reply_add_number(struct pmi_reply *reply, const char *key,
			  uint32_t value)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%u", value);
	pmi_reply_add(reply, key, digits);
}

struct blob *pmi_reply_finish(struct pmi_reply *reply)
{
	struct blob *text = reply->text;
	char field[32];

	if (reply->wire == PMI_WIRE_1) {
		blob_put(text, "\n", 1);
	} else {
		snprintf(field, sizeof(field), "%*zu", LENGTH_WIDTH,
			 text->size - LENGTH_WIDTH);
		memcpy(text->data, field, LENGTH_WIDTH);
	}
	return text;
}

#include "server/pmi/request.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/number.h"

#define LENGTH_WIDTH 6

static void add_field(struct pmi_request *request, const char *key,
		      const char *value)
{
	if (request->field_count == PMI_FIELDS_MAX)
		return;
	request->fields[request->field_count].key = key;
	request->fields[request->field_count++].value = value;
}

/* Clients put these last, and do not all quote the spaces in them. */
static bool takes_rest_of_line(const char *key)
{
	return !strcmp(key, "value") || !strcmp(key, "message") ||
	       !strcmp(key, "error_msg");
}

static void split_line(char *line, struct pmi_request *request)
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
		add_field(request, key, value);
	}
}

static enum pmi_parse_result parse_line(struct pmi_input *input, char *start,
					size_t size,
					struct pmi_request *request)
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
	split_line(start, request);
	return PMI_PARSED;
}

static bool split_pairs(char *next, const char *end,
			struct pmi_request *request)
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
			if (*next == ';' && (++next == end || *next != ';'))
				break;
		}
		*out = '\0';
		add_field(request, key, value);
	}
	return true;
}

static enum pmi_parse_result parse_pairs(struct pmi_input *input, char *start,
					 size_t size,
					 struct pmi_request *request)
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
	    !split_pairs(start, start + length, request))
		return PMI_MALFORMED;
	return PMI_PARSED;
}

void pmi_input_add(struct pmi_input *input, struct reader bytes)
{
	struct blob *held = input->bytes;

	if (!held) {
		input->bytes = blob_create();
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
	char *start;

	if (!size)
		return PMI_NEED_MORE;
	start = (char *)input->bytes->data + input->consumed;
	request->field_count = 0;
	if (*start == ' ' || isdigit((unsigned char)*start)) {
		request->wire = PMI_WIRE_2;
		return parse_pairs(input, start, size, request);
	}
	request->wire = PMI_WIRE_1;
	return parse_line(input, start, size, request);
}

void pmi_input_clear(struct pmi_input *input)
{
	blob_drop(input->bytes);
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

#include "server/pmix/encoding.h"

#include <string.h>

enum {
	/* In the compact form, a ninth byte holds all that is left. */
	SEVEN_BIT_BYTES = 8,
	PARTS_MAX = 5,
	NESTING_MAX = 32,
};

/* A number has a width, or is written as another type. Others have parts. */
struct form {
	uint8_t width;
	bool is_signed;
	/* At full width that type is named first; for some, always. */
	pmix_data_type_t native;
	bool always_names_it;
	pmix_data_type_t parts[PARTS_MAX];
};

static const struct form forms[] = {
	[PMIX_BOOL] = { .width = 1 },
	[PMIX_BYTE] = { .width = 1 },
	[PMIX_INT8] = { .width = 1 },
	[PMIX_UINT8] = { .width = 1 },
	[PMIX_PERSIST] = { .width = 1 },
	[PMIX_POINTER] = { .width = 1 },
	[PMIX_SCOPE] = { .width = 1 },
	[PMIX_DATA_RANGE] = { .width = 1 },
	[PMIX_PROC_STATE] = { .width = 1 },
	[PMIX_ALLOC_DIRECTIVE] = { .width = 1 },
	[PMIX_INT16] = { .width = 2, .is_signed = true },
	[PMIX_UINT16] = { .width = 2 },
	[PMIX_DATA_TYPE] = { .width = 2 },
	[PMIX_INT32] = { .width = 4, .is_signed = true },
	[PMIX_STATUS] = { .width = 4, .is_signed = true },
	[PMIX_UINT32] = { .width = 4 },
	[PMIX_PROC_RANK] = { .width = 4 },
	[PMIX_INFO_DIRECTIVES] = { .width = 4 },
	[PMIX_INT64] = { .width = 8, .is_signed = true },
	[PMIX_UINT64] = { .width = 8 },
	[PMIX_TIME] = { .width = 8 },
	[PMIX_INT] = { .native = PMIX_INT32 },
	/* libpmix writes it with a sign. */
	[PMIX_UINT] = { .native = PMIX_INT32 },
	[PMIX_SIZE] = { .native = PMIX_UINT64 },
	[PMIX_PID] = { .native = PMIX_UINT32, .always_names_it = true },
	[PMIX_FLOAT] = { .parts = { PMIX_STRING } },
	[PMIX_DOUBLE] = { .parts = { PMIX_STRING } },
	[PMIX_TIMEVAL] = { .parts = { PMIX_INT64, PMIX_INT64 } },
	[PMIX_COMPRESSED_STRING] = { .parts = { PMIX_BYTE_OBJECT } },
	[PMIX_PROC] = { .parts = { PMIX_STRING, PMIX_PROC_RANK } },
	[PMIX_ENVAR] = { .parts = { PMIX_STRING, PMIX_STRING, PMIX_BYTE } },
	[PMIX_INFO] = { .parts = { PMIX_STRING, PMIX_INFO_DIRECTIVES,
				   PMIX_VALUE } },
	[PMIX_PROC_INFO] = { .parts = { PMIX_PROC, PMIX_STRING, PMIX_STRING,
					PMIX_PID, PMIX_PROC_STATE } },
};

static const struct form *form_of(int64_t type)
{
	return &forms[type < (int64_t)COUNT_OF(forms) ? type : PMIX_UNDEF];
}

static bool names_native(const struct form *form, bool full_width)
{
	return form->native && (full_width || form->always_names_it);
}

static uint64_t cut_to_width(uint64_t number, const struct form *form)
{
	return form->width < sizeof(number)
		       ? number & ((1ULL << 8 * form->width) - 1)
		       : number;
}

static uint8_t take_byte(struct body *body)
{
	const uint8_t *byte = take_bytes(&body->bytes, 1);

	return byte ? *byte : 0;
}

static int64_t take_full(struct body *body, const struct form *form)
{
	uint64_t number = take_byte(body);

	if (form->is_signed && number >= 0x80)
		number |= UINT64_MAX << 8;
	for (int i = 1; i < form->width; i++)
		number = number << 8 | take_byte(body);
	return (int64_t)number;
}

/* The lowest bit of a signed one says that the others are inverted. */
static int64_t take_compact(struct body *body, const struct form *form)
{
	uint64_t number = 0;
	uint8_t byte = 0x80;

	for (int i = 0; i <= SEVEN_BIT_BYTES && byte >= 0x80; i++) {
		byte = take_byte(body);
		number |= (uint64_t)(i < SEVEN_BIT_BYTES ? byte & 0x7f : byte)
			  << 7 * i;
	}
	if (form->is_signed)
		return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
	return (int64_t)cut_to_width(number, form);
}

int64_t take_number(struct body *body, pmix_data_type_t type)
{
	const struct form *form = form_of(type);

	if (form->native)
		form = form_of(names_native(form, body->full_width)
				       ? take_number(body, PMIX_DATA_TYPE)
				       : form->native);
	if (!form->width) {
		body->bytes.failed = true;
		return 0;
	}
	return body->full_width || form->width == 1 ? take_full(body, form)
						    : take_compact(body, form);
}

void put_number(const struct writer *writer, pmix_data_type_t type,
		int64_t number)
{
	const struct form *form = form_of(type);
	uint8_t bytes[SEVEN_BIT_BYTES + 1];
	uint64_t bits = number;
	size_t size = 0;

	if (names_native(form, writer->full_width))
		put_number(writer, PMIX_DATA_TYPE, form->native);
	if (form->native)
		form = form_of(form->native);
	if (writer->full_width || form->width == 1) {
		for (int i = form->width; i-- > 0;)
			bytes[size++] = bits >> 8 * i;
	} else {
		if (form->is_signed)
			bits = number < 0 ? ~bits << 1 | 1 : bits << 1;
		bits = cut_to_width(bits, form);
		for (; bits > 0x7f && size < SEVEN_BIT_BYTES; bits >>= 7)
			bytes[size++] = bits | 0x80;
		bytes[size++] = bits;
	}
	blob_put(writer->blob, bytes, size);
}

uint32_t take_length(struct body *body)
{
	int64_t length = take_number(body, PMIX_INT32);

	body->bytes.failed |= length < 0 || length > INT32_MAX;
	return body->bytes.failed ? 0 : length;
}

void put_length(const struct writer *writer, uint32_t length)
{
	put_number(writer, PMIX_INT32, length);
}

const char *take_text(struct body *body)
{
	uint32_t length = take_length(body);
	const char *text = take_bytes(&body->bytes, length);

	if (!text || !length)
		return "";
	body->bytes.failed |= text[length - 1];
	return body->bytes.failed ? "" : text;
}

void put_text(const struct writer *writer, const char *text)
{
	put_length(writer, strlen(text) + 1);
	blob_put_string(writer->blob, text);
}

static int64_t pass_number(struct body *body, const struct writer *writer,
			   pmix_data_type_t type)
{
	int64_t number = take_number(body, type);

	if (writer && !body->bytes.failed)
		put_number(writer, type, number);
	return number;
}

static void pass_bytes(struct body *body, const struct writer *writer,
		       pmix_data_type_t size_type)
{
	uint64_t size = pass_number(body, writer, size_type);
	const void *bytes = take_bytes(&body->bytes, size);

	if (writer && bytes)
		blob_put(writer->blob, bytes, size);
}

/* An array names their type only once. */
static void pass_natives(struct body *body, const struct writer *writer,
			 const struct form *form, uint64_t count)
{
	pmix_data_type_t type = names_native(form, body->full_width)
					? take_number(body, PMIX_DATA_TYPE)
					: form->native;

	body->bytes.failed |= !form_of(type)->width;
	if (writer && names_native(form, writer->full_width))
		put_number(writer, PMIX_DATA_TYPE, form->native);
	while (count-- && !body->bytes.failed) {
		int64_t number = take_number(body, type);

		if (writer)
			put_number(writer, form->native, number);
	}
}

static void pass(struct body *body, const struct writer *writer,
		 pmix_data_type_t type, int depth)
{
	const pmix_data_type_t *parts = form_of(type)->parts;
	uint64_t count = 1;

	if (depth > NESTING_MAX) {
		body->bytes.failed = true;
	} else if (type == PMIX_STRING || type == PMIX_BYTE_OBJECT) {
		pass_bytes(body, writer,
			   type == PMIX_STRING ? PMIX_INT32 : PMIX_SIZE);
	} else if (type == PMIX_VALUE || type == PMIX_DATA_ARRAY) {
		pmix_data_type_t inner =
			pass_number(body, writer, PMIX_DATA_TYPE);

		if (type == PMIX_DATA_ARRAY)
			count = pass_number(body, writer, PMIX_SIZE);
		/* Releases differ in whether an untyped array has a size. */
		body->bytes.failed |=
			type == PMIX_DATA_ARRAY && !inner && !body->full_width;
		if (count && form_of(inner)->native)
			pass_natives(body, writer, form_of(inner), count);
		else
			while (inner && count-- && !body->bytes.failed)
				pass(body, writer, inner, depth + 1);
	} else if (*parts) {
		for (int i = 0; i < PARTS_MAX && parts[i]; i++)
			pass(body, writer, parts[i], depth + 1);
	} else {
		pass_number(body, writer, type);
	}
}

void pass_value(struct body *body, const struct writer *writer)
{
	pass(body, writer, PMIX_VALUE, 0);
}

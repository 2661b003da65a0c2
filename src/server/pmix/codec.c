#include "server/pmix/codec.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void take_nspace(struct body *body, pmix_proc_t *proc)
{
	const char *name = take_text(body);

	memcpy(proc->nspace, name, strnlen(name, PMIX_MAX_NSLEN));
}

static void take_members(struct body *body, struct libpmix_request *request)
{
	take_length(body);
	take_number(body, PMIX_SIZE);
	request->proc_count = take_length(body);
	if (request->proc_count > body->bytes.size / 2) {
		body->bytes.failed = true;
		return;
	}
	request->procs = must_calloc(request->proc_count, sizeof(pmix_proc_t));
	for (size_t i = 0; i < request->proc_count; i++) {
		take_nspace(body, &request->procs[i]);
		request->procs[i].rank = take_number(body, PMIX_PROC_RANK);
	}
}

static void take_asked(struct body *body, struct libpmix_request *request)
{
	request->proc_count = 1;
	request->procs = must_calloc(1, sizeof(pmix_proc_t));
	take_length(body);
	take_nspace(body, request->procs);
	take_length(body);
	request->procs->rank = take_number(body, PMIX_PROC_RANK);
}

/*
 * A get's key ends the message, and is looked for from there, because the
 * directives before it may be of any of libpmix's many types.
 */
static const char *take_last_key(struct body *body)
{
	struct reader *bytes = &body->bytes;
	size_t room = 2 * sizeof(int32_t) + sizeof(pmix_key_t);

	for (size_t size = MIN(room, bytes->size); size; size--) {
		struct body tail = { reader_of(bytes->data + bytes->size - size,
					       size),
				     body->full_width };
		const char *key =
			take_length(&tail) == 1 ? take_text(&tail) : "";

		if (*key && !tail.bytes.size &&
		    key + strlen(key) + 1 == (const char *)tail.bytes.data) {
			bytes->size -= size;
			return key;
		}
	}
	return "";
}

/* A flag or a number, found by its key for the same reason; or 0. */
static uint64_t find_directive(struct body body, const char *key)
{
	const uint8_t *found =
		memmem(body.bytes.data, body.bytes.size, key, strlen(key) + 1);
	pmix_data_type_t type;
	int64_t value;

	if (!found)
		return 0;
	take_bytes(&body.bytes, found - body.bytes.data);
	take_string(&body.bytes);
	take_number(&body, PMIX_INFO_DIRECTIVES);
	type = take_number(&body, PMIX_DATA_TYPE);
	value = type == PMIX_UNDEF ? 1 : take_number(&body, type);
	return body.bytes.failed ? 0 : MAX(value, 0);
}

static void find_directives(struct body body, struct libpmix_request *request)
{
	uint64_t timeout_s = find_directive(body, PMIX_TIMEOUT);

	request->timeout_s = MIN(timeout_s, UINT32_MAX);
	request->collects = find_directive(body, PMIX_COLLECT_DATA);
	request->immediate = find_directive(body, PMIX_IMMEDIATE);
	request->refreshes = request->command == COMMAND_REFRESH ||
			     find_directive(body, PMIX_GET_REFRESH_CACHE);
	request->scope = find_directive(body, PMIX_DATA_SCOPE);
}

struct libpmix_request codec_read_request(struct reader bytes)
{
	/* Each starts with a length of 1. */
	struct body body = { bytes, .full_width = bytes.size && !*bytes.data };
	struct libpmix_request request = { .key = "" };

	take_length(&body);
	request.command = take_number(&body, PMIX_BYTE);
	switch (request.command) {
	case COMMAND_COMMIT:
		request.lists = body;
		return request;
	case COMMAND_FENCE:
	case COMMAND_CONNECT:
	case COMMAND_DISCONNECT:
		take_members(&body, &request);
		break;
	case COMMAND_GET:
	case COMMAND_REFRESH:
		take_asked(&body, &request);
		request.key = take_last_key(&body);
		break;
	default:
		body.bytes.failed = true;
	}
	if (body.bytes.failed || strlen(request.key) > PMIX_MAX_KEYLEN) {
		free(request.procs);
		return (struct libpmix_request){ .key = "" };
	}
	find_directives(body, &request);
	return request;
}

struct body codec_take_list(struct body *lists, pmix_scope_t *scope)
{
	struct body list = *lists;
	const void *bytes;
	uint64_t size;

	take_length(lists);
	*scope = take_number(lists, PMIX_BYTE);
	take_length(lists);
	/* The kind of buffer. */
	take_number(lists, PMIX_BYTE);
	size = take_number(lists, PMIX_SIZE);
	bytes = take_bytes(&lists->bytes, size);
	list.bytes = reader_of(bytes, bytes ? size : 0);
	return list;
}

const char *codec_take_key(struct body *list)
{
	const char *key;

	list->bytes.failed |= take_length(list) != 1;
	key = take_text(list);
	list->bytes.failed |= !*key || strlen(key) > PMIX_MAX_KEYLEN;
	return key;
}

bool codec_convert_pair(struct body *list, const struct writer *writer)
{
	size_t before = writer->blob->size;

	put_length(writer, 1);
	put_text(writer, codec_take_key(list));
	pass_value(list, writer);
	if (list->bytes.failed)
		writer->blob->size = before;
	return !list->bytes.failed;
}

void codec_put_status(const struct writer *reply, pmix_status_t status)
{
	put_length(reply, 1);
	put_number(reply, PMIX_STATUS, status);
}

static void put_owner(const struct writer *reply, const char *nspace,
		      uint32_t rank)
{
	put_length(reply, 1);
	put_text(reply, nspace);
	put_number(reply, PMIX_PROC_RANK, rank);
}

/* The owner is written twice, the first time to learn its size. */
void codec_put_owner(const struct writer *reply, const char *nspace,
		     uint32_t rank, size_t pairs_size)
{
	size_t start = reply->blob->size, size;

	put_owner(reply, nspace, rank);
	size = reply->blob->size - start + pairs_size;
	reply->blob->size = start;
	put_length(reply, 1);
	put_number(reply, PMIX_SIZE, (int64_t)size);
	put_owner(reply, nspace, rank);
}

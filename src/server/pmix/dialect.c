#include "server/pmix/dialect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/pmix/packing.h"

enum {
	FIRST_WITH_MEMBERS = RELEASE(4, 2, 4),
	FIRST_WITH_ID_FLAG = RELEASE(6, 0, 0),

	/* It follows the number of commands, which is 1. */
	COMMAND_OFFSET = 1,
	COMMAND_REGISTER_EVENTS = 13,
	COMMAND_QUERY = 15,
	COMMAND_LOG = 16,
	COMMAND_JOB_CONTROL = 18,
	COMMAND_PULL = 22,
	COMMAND_CONSTRUCT = 24,
	COMMAND_DESTRUCT = 28,
};

static bool names_a_group(const struct libpmix_request *request)
{
	const size_t prefix = strcspn(NAMESPACE_FORMAT, "%");

	for (size_t i = 0; i < request->proc_count; i++)
		if (strncmp(request->procs[i].nspace, NAMESPACE_FORMAT, prefix))
			return true;
	return false;
}

static bool has_key(struct reader body, const char *key)
{
	return body.data && memmem(body.data, body.size, key, strlen(key) + 1);
}

static bool asks_for_a_signal(struct reader body)
{
	return has_key(body, PMIX_JOB_CTRL_SIGNAL) ||
	       has_key(body, PMIX_JOB_CTRL_KILL) ||
	       has_key(body, PMIX_JOB_CTRL_TERMINATE) ||
	       has_key(body, PMIX_JOB_CTRL_PAUSE) ||
	       has_key(body, PMIX_JOB_CTRL_RESUME);
}

static enum call_kind classify_request(bool full_width, struct reader body,
				       const struct libpmix_request *request)
{
	if (request->command == COMMAND_COMMIT)
		return CALL_COMMIT;
	if (request->command == COMMAND_FENCE)
		return names_a_group(request) ? CALL_GROUP_FENCE : CALL_FENCE;
	if (request->command == COMMAND_CONNECT ||
	    request->command == COMMAND_DISCONNECT)
		return CALL_CONNECT;
	return !full_width && has_key(body, PMIX_GROUP_CONTEXT_ID)
		       ? CALL_GROUP_GET
		       : CALL_GET;
}

enum call_kind dialect_classify(bool full_width, struct reader body,
				const struct libpmix_request *request)
{
	if (request->command != COMMAND_OTHER)
		return classify_request(full_width, body, request);
	if (full_width || body.size <= COMMAND_OFFSET)
		return CALL_FOR_LIBPMIX;
	switch (body.data[COMMAND_OFFSET]) {
	case COMMAND_CONSTRUCT:
		return CALL_CONSTRUCT;
	case COMMAND_DESTRUCT:
		return CALL_DESTRUCT;
	case COMMAND_REGISTER_EVENTS:
		return CALL_LISTEN;
	case COMMAND_PULL:
		return CALL_PULL;
	case COMMAND_LOG:
		return CALL_LOG;
	case COMMAND_QUERY:
		return has_key(body, PMIX_QUERY_ATTRIBUTE_SUPPORT)
			       ? CALL_FOR_LIBPMIX
			       : CALL_QUERY;
	case COMMAND_JOB_CONTROL:
		return asks_for_a_signal(body) ? CALL_SIGNAL : CALL_FOR_LIBPMIX;
	default:
		return CALL_FOR_LIBPMIX;
	}
}

static struct blob *status_reply(pmix_status_t status)
{
	struct blob *reply = blob_create();

	codec_put_status(&(struct writer){ .blob = reply }, status);
	return reply;
}

static void take_asked(struct reader *body, struct call_content *content)
{
	char *nspace = NULL;

	content->procs = must_calloc(1, sizeof(pmix_proc_t));
	content->proc_count = 1;
	unpack(body, &nspace, 1, PMIX_STRING);
	PMIX_LOAD_NSPACE(content->procs->nspace, nspace);
	unpack(body, &content->procs->rank, 1, PMIX_PROC_RANK);
	free(nspace);
}

static bool unpack_content(enum call_kind kind, uint32_t release,
			   struct reader body, struct call_content *content)
{
	time_t ignored;

	take_bytes(&body, COMMAND_OFFSET + 1);
	if (kind == CALL_CONSTRUCT || kind == CALL_DESTRUCT)
		unpack(&body, &content->name, 1, PMIX_STRING);
	if (kind == CALL_GROUP_GET) {
		take_asked(&body, content);
	} else if (kind == CALL_QUERY) {
		content->queries =
			unpack_array(&body, &content->query_count,
				     sizeof(pmix_query_t), PMIX_QUERY);
	} else if (kind == CALL_LISTEN) {
		content->codes =
			unpack_array(&body, &content->code_count,
				     sizeof(pmix_status_t), PMIX_STATUS);
	} else if (kind == CALL_LOG) {
		unpack(&body, &ignored, 1, PMIX_TIME);
		content->entries = unpack_infos(&body, &content->entry_count);
	} else if (kind != CALL_DESTRUCT || release >= FIRST_WITH_MEMBERS) {
		content->procs = unpack_array(&body, &content->proc_count,
					      sizeof(pmix_proc_t), PMIX_PROC);
	}
	if (kind != CALL_QUERY && kind != CALL_LISTEN)
		content->directives =
			unpack_infos(&body, &content->directive_count);
	if (kind == CALL_PULL)
		unpack(&body, &content->channels, 1, PMIX_IOF_CHANNEL);
	if (kind == CALL_GROUP_GET && body.size)
		unpack(&body, &content->name, 1, PMIX_STRING);
	return !body.failed;
}

bool dialect_read(enum call_kind kind, uint32_t release, struct reader body,
		  struct libpmix_request *request, struct call_content *content)
{
	bool valid = true;
	uint64_t timeout_s;

	*content = (struct call_content){ 0 };
	if (kind <= CALL_CONNECT) {
		content->procs = request->procs;
		content->proc_count = request->proc_count;
	} else {
		free(request->procs);
		valid = unpack_content(kind, release, body, content);
		timeout_s =
			infos_number(content->directives,
				     content->directive_count, PMIX_TIMEOUT);
		request->timeout_s = MIN(timeout_s, UINT32_MAX);
	}
	if (!content->name)
		content->name = must_strdup(request->key);
	request->procs = NULL;
	request->key = NULL;
	return valid;
}

void dialect_clear(struct call_content *content)
{
	free(content->name);
	free(content->procs);
	infos_free(content->directives, content->directive_count);
	infos_free(content->entries, content->entry_count);
	for (size_t i = 0; i < content->query_count; i++)
		PMIX_QUERY_DESTRUCT(&content->queries[i]);
	free(content->queries);
	free(content->codes);
}

struct blob *dialect_info_reply(pmix_status_t status, const pmix_info_t *infos,
				size_t count)
{
	struct blob *reply = status_reply(status);

	pack_array(reply, infos, count, PMIX_INFO);
	return reply;
}

struct blob *dialect_construct_reply(uint32_t release,
				     const pmix_proc_t *members, size_t count,
				     size_t context_id)
{
	struct blob *reply = status_reply(PMIX_SUCCESS);
	bool has_id = context_id;

	if (release >= FIRST_WITH_MEMBERS)
		pack_array(reply, members, count, PMIX_PROC);
	if (release >= FIRST_WITH_ID_FLAG)
		pack(reply, &has_id, 1, PMIX_BOOL);
	/* The earliest report an id in any case. */
	if (has_id || release < FIRST_WITH_MEMBERS)
		pack(reply, &context_id, 1, PMIX_SIZE);
	return reply;
}

/* libpmix's key-value pair is a string and a value, under one count. */
static void pack_pair(struct blob *blob, const char *key,
		      const pmix_value_t *value)
{
	struct blob *alone = blob_create();

	pack(blob, &key, 1, PMIX_STRING);
	pack(alone, value, 1, PMIX_VALUE);
	if (alone->size)
		blob_put(blob, alone->data + 1, alone->size - 1);
	blob_drop(alone);
}

struct blob *dialect_get_reply(const pmix_proc_t *owner,
			       const pmix_info_t *entry, size_t context_id)
{
	struct blob *reply = status_reply(PMIX_SUCCESS);
	struct blob *data = blob_create();
	pmix_info_t qualified[] = {
		*entry,
		{ .key = PMIX_GROUP_CONTEXT_ID,
		  .flags = PMIX_INFO_QUALIFIER,
		  .value = { PMIX_SIZE, .data.size = context_id } },
	};
	pmix_data_array_t array = { PMIX_INFO, COUNT_OF(qualified), qualified };

	pack(data, owner, 1, PMIX_PROC);
	pack_pair(data, PMIX_QUALIFIED_VALUE,
		  &(pmix_value_t){ PMIX_DATA_ARRAY, .data.darray = &array });
	pack(reply, &(pmix_byte_object_t){ (char *)data->data, data->size }, 1,
	     PMIX_BYTE_OBJECT);
	blob_drop(data);
	return reply;
}

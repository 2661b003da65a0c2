#include "server/pmix/peek.h"

#include <stdlib.h>
#include <string.h>

#include "server/pmix/readahead.h"

enum {
	/* Past this, copying takes far longer than a round trip. */
	ANSWER_MAX = 256 * 1024
};

struct wish {
	struct blob *ranks;
	char *key;
	uint64_t version;
};

static const struct pmix_host *host;
static struct archive *archive;

static const struct layout *layout(void)
{
	return &host->server->job->layout;
}

static int by_node(const void *a, const void *b)
{
	uint32_t first = layout()->node_of[*(const uint32_t *)a];
	uint32_t second = layout()->node_of[*(const uint32_t *)b];

	return (first > second) - (first < second);
}

static void ask(void *context)
{
	struct wish *wish = context;
	uint32_t *rank = (uint32_t *)wish->ranks->data;
	size_t count = wish->ranks->size / sizeof(*rank);
	const uint32_t *end = rank + count;

	qsort(rank, count, sizeof(*rank), by_node);
	while (rank < end) {
		uint32_t node = layout()->node_of[*rank];
		struct blob *message = blob_create();

		blob_put_u32(message, MESSAGE_PEEK);
		blob_put_u64(message, wish->version);
		blob_put_u32(message, host->program);
		blob_put_string(message, wish->key);
		for (; rank < end && layout()->node_of[*rank] == node; rank++)
			blob_put_u32(message, *rank);
		server_send(host->server, node, message);
		blob_drop(message);
	}
	blob_drop(wish->ranks);
	free(wish->key);
	free(wish);
}

void peek_at(struct blob *ranks, const char *key, uint64_t version)
{
	struct wish *wish = must_calloc(1, sizeof(*wish));

	*wish = (struct wish){ ranks, must_strdup(key), version };
	upcall_post_work(ask, wish);
}

static bool is_on(uint32_t rank, uint32_t node)
{
	return rank < layout()->rank_count && layout()->node_of[rank] == node;
}

static bool answer(uint32_t node, uint64_t version, struct reader reader)
{
	uint32_t program = take_u32(&reader);
	const char *key = take_string(&reader);
	struct blob *message = blob_create();

	blob_put_u32(message, MESSAGE_PEEKED);
	blob_put_u64(message, version);
	reader.failed |= strlen(key) > PMIX_MAX_KEYLEN;
	while (reader.size && !reader.failed && message->size < ANSWER_MAX) {
		uint32_t rank = take_u32(&reader);
		struct blob *data = NULL;

		if (!is_on(rank, host->server->job->node))
			reader.failed = true;
		else if (program == host->program)
			data = archive_peek(archive, layout()->place_of[rank],
					    key);
		if (data && data->size < ANSWER_MAX) {
			blob_put_u32(message, rank);
			blob_put_u32(message, data->size);
			blob_put(message, data->data, data->size);
		}
		blob_drop(data);
	}
	if (!reader.failed)
		server_send(host->server, node, message);
	blob_drop(message);
	return !reader.failed;
}

static bool take_answer(uint32_t node, uint64_t version, struct reader reader)
{
	while (reader.size) {
		uint32_t rank = take_u32(&reader);
		uint32_t size = take_u32(&reader);
		const void *data = take_bytes(&reader, size);

		if (reader.failed || !is_on(rank, node))
			return false;
		readahead_shelve(version, rank, reader_of(data, size));
	}
	return !reader.failed;
}

static bool receive(void *owner, uint32_t node, struct blob *message)
{
	struct reader reader = blob_reader(message);
	uint32_t type = take_u32(&reader);
	uint64_t version = take_u64(&reader);

	return type == MESSAGE_PEEK ? answer(node, version, reader)
				    : take_answer(node, version, reader);
}

void peeks_open(const struct pmix_host *own_host, struct archive *own_archive)
{
	host = own_host;
	archive = own_archive;
	server_add_service(host->server,
			   &(struct front){ .first_message = MESSAGE_PEEK,
					    .last_message = MESSAGE_PEEKED,
					    .receive = receive });
}

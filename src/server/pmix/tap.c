#include "server/pmix/tap.h"

#include <stdlib.h>
#include <uthash.h>

#include "server/pmix/upcall.h"

struct overheard {
	struct call *call;
	UT_hash_handle hh;
};

struct tap {
	struct tap_setup setup;
	struct client *client;
	struct line *libpmix;
	/* By tag. */
	struct overheard *overheard;
};

/* There is one libpmix in a process. */
static struct diversion {
	call_handler *handle, *sending, *replied;
	bool (*is_ours)(const struct call *call);
	void *owner;
} diversions[CALL_FOR_LIBPMIX + 1];

void taps_divert(enum call_kind kind, call_handler *handle, void *owner)
{
	diversions[kind].handle = handle;
	diversions[kind].owner = owner;
}

void taps_limit(enum call_kind kind, bool (*is_ours)(const struct call *call))
{
	diversions[kind].is_ours = is_ours;
}

void taps_overhear(enum call_kind kind, call_handler *sending,
		   call_handler *replied)
{
	diversions[kind].sending = sending;
	diversions[kind].replied = replied;
}

static void drop_client(struct client *client)
{
	if (--client->references)
		return;
	free(client->sent);
	free(client->swept_key);
	free(client);
}

void call_drop(struct call *call)
{
	dialect_clear(&call->content);
	blob_drop(call->reply);
	drop_client(call->client);
	free(call);
}

bool call_is_of_a_rank(const struct call *call)
{
	return !call->client->is_nameless;
}

static struct line *begin_reply(const struct call *call)
{
	struct line *line = call->client->line;

	if (line)
		line_begin(line, (struct libpmix_header){ .tag = call->tag });
	return line;
}

struct line *call_begin_reply(const struct call *call, pmix_status_t status)
{
	struct line *line = begin_reply(call);
	struct blob *start = blob_create();

	codec_put_status(&(struct writer){ start, call->client->full_width },
			 status);
	if (line)
		line_put(line, blob_reader(start));
	blob_drop(start);
	return line;
}

void call_answer(struct call *call, struct blob *reply)
{
	struct line *line = begin_reply(call);

	if (line) {
		line_lend(line, (struct slice){ reply, 0, reply->size });
		line_send(line);
	}
	blob_drop(reply);
	call_drop(call);
}

void call_preempt(struct call *call, pmix_status_t status)
{
	struct line *line = call_begin_reply(call, status);

	if (line)
		line_send(line);
	call->is_withheld = true;
}

void call_finish(struct call *call, pmix_status_t status)
{
	call_preempt(call, status);
	call_drop(call);
}

/* NULL for one that is only libpmix's business. */
static struct call *read_call(struct client *client,
			      const struct line_message *message)
{
	struct libpmix_request request = codec_read_request(message->body);
	enum call_kind kind =
		dialect_classify(client->full_width, message->body, &request);
	struct call *call;

	if (!diversions[kind].handle && !diversions[kind].replied) {
		free(request.procs);
		return NULL;
	}
	call = must_calloc(1, sizeof(*call));
	*call = (struct call){ .kind = kind,
			       .client = client,
			       .task = client->task,
			       .release = client->release,
			       .request = request,
			       .body = message->body,
			       .tag = message->header.tag };
	client->references++;
	return call;
}

static void overhear(struct tap *tap, struct call *call)
{
	struct overheard *overheard = must_calloc(1, sizeof(*overheard));

	overheard->call = call;
	HASH_ADD_KEYPTR(hh, tap->overheard, &call->tag, sizeof(call->tag),
			overheard);
	if (diversions[call->kind].sending)
		diversions[call->kind].sending(NULL, call);
}

/* Returns whether libpmix is to get it. */
static bool dispatch(struct tap *tap, struct call *call)
{
	const struct diversion *diversion = &diversions[call->kind];

	if (!dialect_read(call->kind, call->release, call->body, &call->request,
			  &call->content)) {
		call_finish(call, PMIX_ERR_BAD_PARAM);
		return false;
	}
	if (diversion->replied) {
		overhear(tap, call);
		return true;
	}
	if (diversion->is_ours && !diversion->is_ours(call)) {
		call_drop(call);
		return true;
	}
	diversion->handle(diversion->owner, call);
	return false;
}

static void on_request(void *owner, const struct line_message *message)
{
	struct tap *tap = owner;
	struct call *call = read_call(tap->client, message);

	if (!call || dispatch(tap, call))
		line_forward(tap->libpmix, message);
}

static void on_client_gone(void *owner)
{
	struct tap *tap = owner;

	line_destroy(tap->client->line);
	tap->client->line = NULL;
	line_finish(tap->libpmix);
}

static void on_welcome(void *owner, struct reader bytes)
{
	struct tap *tap = owner;

	if (tap->client->line)
		line_send_bare(tap->client->line, bytes);
}

static void conclude(struct tap *tap, struct overheard *overheard)
{
	struct call *call = overheard->call;

	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(tap->overheard, overheard);
	free(overheard);
	diversions[call->kind].replied(NULL, call);
}

static void on_reply(void *owner, const struct line_message *message)
{
	struct tap *tap = owner;
	struct overheard *overheard;

	HASH_FIND(hh, tap->overheard, &message->header.tag,
		  sizeof(message->header.tag), overheard);
	if (overheard && overheard->call->is_withheld)
		overheard->call->reply =
			blob_from(message->body.data, message->body.size);
	else if (tap->client->line)
		line_forward(tap->client->line, message);
	if (!overheard)
		return;
	/* What libpmix asked of us before it replied comes first. */
	upcalls_drain();
	conclude(tap, overheard);
}

static void on_libpmix_gone(void *owner)
{
	struct tap *tap = owner;

	tap->setup.closed(tap->setup.owner);
}

struct tap *tap_create(const struct tap_setup *setup, int client_fd,
		       int libpmix_fd)
{
	struct tap *tap = must_calloc(1, sizeof(*tap));

	tap->setup = *setup;
	tap->client = must_calloc(1, sizeof(*tap->client));
	*tap->client = setup->client;
	tap->client->references = 1;
	tap->client->line =
		line_create(&(struct line_setup){ .loop = setup->loop,
						  .owner = tap,
						  .received = on_request,
						  .ended = on_client_gone },
			    client_fd);
	tap->libpmix = line_create(
		&(struct line_setup){ .loop = setup->loop,
				      .welcome_size = setup->welcome_size,
				      .owner = tap,
				      .welcomed = on_welcome,
				      .received = on_reply,
				      .ended = on_libpmix_gone },
		libpmix_fd);
	return tap;
}

void tap_destroy(struct tap *tap)
{
	struct overheard *overheard, *next;

	if (tap->client->line)
		line_destroy(tap->client->line);
	tap->client->line = NULL;
	line_destroy(tap->libpmix);
	HASH_ITER(hh, tap->overheard, overheard, next)
		conclude(tap, overheard);
	drop_client(tap->client);
	free(tap);
}

size_t tap_unread(const struct tap *tap)
{
	return tap->client->line ? line_unread(tap->client->line) : 0;
}

#include "server/pmix/archive.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "server/post.h"

enum {
	/* Past this, copying takes far longer than a round trip. */
	PEEKED_MAX = 256 * 1024
};

struct fetch {
	struct fetch *prev, *next;
	struct archive *archive;
	struct party asker;
	uint32_t id, program, rank, since;
	char *key;
	struct timer deadline;
};

struct volume {
	struct volume *next;
	uint32_t program;
	struct ledger *ledger;
};

struct archive {
	struct server *server;
	uint32_t program;
	/* The latest first. The running program's is made on first use. */
	struct volume *volumes;
	/* By task. */
	struct fetch **waiting;
};

static struct ledger *ledger_of(const struct archive *archive, uint32_t program)
{
	struct volume *volume;

	LL_SEARCH_SCALAR(archive->volumes, volume, program, program);
	return volume ? volume->ledger : NULL;
}

struct ledger *archive_ledger(struct archive *archive)
{
	const struct job *job = archive->server->job;
	struct volume *volume = archive->volumes;

	if (!volume || volume->program != archive->program) {
		volume = must_calloc(1, sizeof(*volume));
		volume->program = archive->program;
		volume->ledger = ledger_create(&job->layout, job->node);
		LL_PREPEND(archive->volumes, volume);
	}
	return volume->ledger;
}

const struct account *archive_far_account(struct archive *archive,
					  uint32_t rank)
{
	return ledger_account(archive_ledger(archive), rank, AUDIENCE_FAR);
}

static bool is_here(const struct archive *archive, uint32_t rank)
{
	const struct job *job = archive->server->job;

	return rank < job->layout.rank_count &&
	       job->layout.node_of[rank] == job->node;
}

static uint32_t task_of(const struct fetch *fetch)
{
	return fetch->archive->server->job->layout.place_of[fetch->rank];
}

static bool is_foreign(const struct archive *archive, struct party asker)
{
	return asker.step != archive->server->job->step_id;
}

static void drop_fetch(struct fetch *fetch)
{
	struct fetch **list = &fetch->archive->waiting[task_of(fetch)];

	/* NOLINTNEXTLINE(*.NullDereference): the last is the head's prev */
	DL_DELETE(*list, fetch);
	loop_cancel(fetch->archive->server->loop, &fetch->deadline);
	free(fetch->key);
	free(fetch);
}

static void answer(void *owner)
{
	struct fetch *fetch = owner;
	struct server *server = fetch->archive->server;
	const struct ledger *ledger = ledger_of(fetch->archive, fetch->program);
	struct blob *message = blob_create();

	blob_put_u32(message, MESSAGE_FETCHED);
	blob_put_u32(message, fetch->id);
	if (is_foreign(fetch->archive, fetch->asker)) {
		if (ledger)
			account_put_pairs(ledger_account(ledger, fetch->rank,
							 AUDIENCE_FAR),
					  message);
		post_send(server, fetch->asker, LETTER_FETCHED, message);
	} else {
		blob_put_u32(message, fetch->program);
		blob_put_u32(message, fetch->rank);
		if (ledger)
			ledger_state(ledger, fetch->rank, fetch->since,
				     message);
		server_send(server, fetch->asker.node, message);
		blob_drop(message);
	}
	drop_fetch(fetch);
}

/* A key that is only for this node's ranks is not waited for either. */
static bool has(const struct ledger *ledger, uint32_t rank, const char *key)
{
	return ledger &&
	       (account_has(ledger_account(ledger, rank, AUDIENCE_FAR), key) ||
		account_has(ledger_account(ledger, rank, AUDIENCE_NEAR), key));
}

static bool is_answerable(struct fetch *fetch)
{
	struct server *server = fetch->archive->server;
	const struct ledger *ledger = ledger_of(fetch->archive, fetch->program);
	const struct report *why;

	if (roster_is_past(server->roster, task_of(fetch), PROTOCOL_PMIX,
			   fetch->program)) {
		why = roster_why_absent(server->roster, task_of(fetch),
					PROTOCOL_PMIX, fetch->program);
		/* To ask a rank that has finalized is no failure. */
		return !why || why->kind != REPORT_FATAL ||
		       is_foreign(fetch->archive, fetch->asker) ||
		       server_report(server, why);
	}
	if (has(ledger, fetch->rank, fetch->key))
		return true;
	if (has(ledger, fetch->rank, "") && !timer_is_running(&fetch->deadline))
		loop_after(server->loop, &fetch->deadline,
			   LATE_KEY_PATIENCE_MS);
	return false;
}

void archive_note_commit(struct archive *archive, uint32_t task)
{
	struct fetch *fetch, *next;

	DL_FOREACH_SAFE(archive->waiting[task], fetch, next)
		if (is_answerable(fetch))
			answer(fetch);
}

static void review(void *owner)
{
	struct archive *archive = owner;

	for (uint32_t task = 0; task < archive->server->own->rank_count; task++)
		archive_note_commit(archive, task);
}

static bool take_fetch(struct archive *archive, struct party asker,
		       struct reader reader)
{
	struct fetch read = { .archive = archive, .asker = asker }, *fetch;
	uint32_t type = take_u32(&reader), timeout_s;
	const char *key;

	read.id = take_u32(&reader);
	read.program = take_u32(&reader);
	read.rank = take_u32(&reader);
	read.since = take_u32(&reader);
	timeout_s = take_u32(&reader);
	key = take_string(&reader);
	if (reader.failed || type != MESSAGE_FETCH ||
	    !is_here(archive, read.rank))
		return false;
	if (is_foreign(archive, asker))
		read.program = archive->program;
	fetch = must_calloc(1, sizeof(*fetch));
	*fetch = read;
	fetch->key = must_strdup(key);
	fetch->deadline = (struct timer){ .expired = answer, .owner = fetch };
	DL_APPEND(archive->waiting[task_of(fetch)], fetch);
	if (timeout_s)
		loop_after(archive->server->loop, &fetch->deadline,
			   timeout_s * 1000ULL);
	if (is_answerable(fetch))
		answer(fetch);
	return true;
}

/* Answers at once, for each rank. Without a key, it holds nothing back. */
static bool take_peek(struct archive *archive, uint32_t node,
		      struct reader reader)
{
	uint32_t program = take_u32(&reader);
	const char *key = take_string(&reader);
	const struct ledger *ledger = ledger_of(archive, program);
	struct blob *message = blob_create();

	blob_put_u32(message, MESSAGE_PEEKED);
	blob_put_u32(message, program);
	while (reader.size && !reader.failed) {
		uint32_t rank = take_u32(&reader), since = take_u32(&reader);
		bool has_news;

		reader.failed |= !is_here(archive, rank);
		has_news = !reader.failed && has(ledger, rank, key) &&
			   (!*key || message->size < PEEKED_MAX);
		blob_put_u32(message, rank);
		blob_put_u32(message, has_news);
		if (has_news)
			ledger_state(ledger, rank, since, message);
	}
	if (!reader.failed)
		server_send(archive->server, node, message);
	blob_drop(message);
	return !reader.failed;
}

static bool receive(void *owner, uint32_t node, struct blob *message)
{
	struct archive *archive = owner;
	struct party asker = { archive->server->job->step_id, node };
	struct reader reader = blob_reader(message);

	return take_u32(&reader) == MESSAGE_PEEK
		       ? take_peek(archive, node, reader)
		       : take_fetch(archive, asker, blob_reader(message));
}

static void on_letter(void *owner, const struct letter *letter)
{
	if (letter->type == LETTER_FETCH && is_foreign(owner, letter->from))
		take_fetch(owner, letter->from, letter->body);
}

void archive_close_program(struct archive *archive)
{
	ledger_drop_copies(archive_ledger(archive));
	archive->program++;
}

static void forget_before(struct archive *archive, uint64_t program)
{
	struct volume *volume, *next;

	LL_FOREACH_SAFE(archive->volumes, volume, next) {
		if (volume->program >= program)
			continue;
		LL_DELETE(archive->volumes, volume);
		ledger_destroy(volume->ledger);
		free(volume);
	}
}

void archive_forget_past(struct archive *archive)
{
	forget_before(archive, archive->program);
}

static void destroy(void *owner)
{
	struct archive *archive = owner;
	struct fetch *fetch, *next;

	for (uint32_t task = 0; task < archive->server->own->rank_count; task++)
		DL_FOREACH_SAFE(archive->waiting[task], fetch, next)
			drop_fetch(fetch);
	forget_before(archive, UINT64_MAX);
	free(archive->waiting);
	free(archive);
}

struct archive *archive_create(struct server *server)
{
	struct archive *archive = must_calloc(1, sizeof(*archive));

	archive->server = server;
	archive->program = 1;
	archive->waiting = must_calloc(server->own->rank_count, sizeof(void *));
	server_add_service(server,
			   &(struct front){ .owner = archive,
					    .review = review,
					    .first_message = MESSAGE_FETCH,
					    .last_message = MESSAGE_PEEK,
					    .receive = receive,
					    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = archive,
						     .letter = on_letter });
	return archive;
}

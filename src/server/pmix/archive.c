#include "server/pmix/archive.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/pmix/readahead.h"
#include "server/pmix/shelf.h"
#include "server/post.h"

enum {
	/*
	 * A rank's first commit is awaited for as long as it takes. A key that
	 * is not in it may never come, and without a PMIX_TIMEOUT gets this
	 * long.
	 */
	LATE_KEY_PATIENCE_MS = 5000,
	/* The tap tells of no later commit, so libpmix is asked. */
	POLL_MAX_MS = 32,
};

struct fetch {
	struct fetch *prev, *next;
	struct party asker;
	uint32_t id, program, task;
	char *key;
	/* Once it has the key. */
	struct blob *data;
	/* 0 while there is none. */
	uint64_t deadline;
};

struct past_program {
	struct past_program *next;
	uint32_t number;
	/* By task. */
	struct blob **data;
};

struct archive {
	struct server *server;
	uint32_t program;
	/* By task, in the running program. */
	bool *committed;
	struct past_program *past;
	struct fetch *waiting;
	struct timer poll;
	uint32_t poll_ms;
	/* By task: what saves waiting twice for libpmix's thread. */
	struct shelf shelf;
	uint64_t shelved_at;
};

static pmix_proc_t proc_of(const struct archive *archive, uint32_t task)
{
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, archive->server->name,
			 archive->server->own->ranks[task]);
	return proc;
}

struct copy {
	struct blob *into;
	sem_t done;
};

static void on_data(pmix_status_t status, char *data, size_t size,
		    void *context)
{
	struct copy *copy = context;

	if (status == PMIX_SUCCESS)
		blob_put(copy->into, data, size);
	sem_post(&copy->done);
}

/* libpmix answers at once for a rank that has committed. */
static void copy_committed(const struct archive *archive, uint32_t task,
			   struct blob *into)
{
	pmix_proc_t proc = proc_of(archive, task);
	struct copy copy = { .into = into };

	if (!archive->committed[task])
		return;
	sem_init(&copy.done, 0, 0);
	if (PMIx_server_dmodex_request(&proc, on_data, &copy) == PMIX_SUCCESS)
		while (sem_wait(&copy.done))
			continue;
	sem_destroy(&copy.done);
}

static bool has_key(const struct archive *archive, uint32_t task,
		    const char *key)
{
	pmix_proc_t proc = proc_of(archive, task);
	pmix_value_t *value = NULL;
	pmix_info_t optional = { 0 };
	pmix_status_t status;

	if (!*key)
		return true;
	PMIx_Info_load(&optional, PMIX_OPTIONAL, NULL, PMIX_BOOL);
	status = PMIx_Get(&proc, key, &optional, 1, &value);
	if (value)
		PMIX_VALUE_RELEASE(value);
	return status == PMIX_SUCCESS;
}

struct blob *archive_peek(struct archive *archive, uint32_t task,
			  const char *key)
{
	uint64_t changes = readahead_changes(), version;
	const struct blob *shelved;
	struct blob *data;

	if (archive->shelved_at != changes)
		shelf_clear(&archive->shelf);
	archive->shelved_at = changes;
	version = shelf_use(&archive->shelf, key);
	shelved = shelf_find(&archive->shelf, version, task);
	if (shelved && shelved->size)
		return blob_from(shelved->data, shelved->size);
	if (!archive->committed[task] || !has_key(archive, task, key))
		return NULL;
	data = blob_create();
	copy_committed(archive, task, data);
	shelf_put(&archive->shelf, version, task, blob_reader(data));
	return data;
}

static void drop_fetch(struct archive *archive, struct fetch *fetch)
{
	DL_DELETE(archive->waiting, fetch);
	free(fetch->key);
	blob_drop(fetch->data);
	free(fetch);
}

static bool is_foreign(const struct archive *archive, struct party asker)
{
	return asker.step != archive->server->job->step_id;
}

static void answer(struct archive *archive, struct fetch *fetch)
{
	struct blob *message = blob_create();
	struct past_program *past;

	blob_put_u32(message, MESSAGE_FETCHED);
	blob_put_u32(message, fetch->id);
	LL_SEARCH_SCALAR(archive->past, past, number, fetch->program);
	if (fetch->data)
		blob_put(message, fetch->data->data, fetch->data->size);
	else if (fetch->program == archive->program)
		copy_committed(archive, fetch->task, message);
	else if (past)
		blob_put(message, past->data[fetch->task]->data,
			 past->data[fetch->task]->size);
	if (is_foreign(archive, fetch->asker))
		post_send(archive->server, fetch->asker, LETTER_FETCHED,
			  blob_hold(message));
	else
		server_send(archive->server, fetch->asker.node, message);
	blob_drop(message);
	drop_fetch(archive, fetch);
}

static bool is_answerable(struct archive *archive, struct fetch *fetch)
{
	struct server *server = archive->server;
	const struct report *why;

	if (roster_is_past(server->roster, fetch->task, PROTOCOL_PMIX,
			   fetch->program)) {
		why = roster_why_absent(server->roster, fetch->task,
					PROTOCOL_PMIX, fetch->program);
		/* To ask a rank that has finalized is no failure. */
		return !why || why->kind != REPORT_FATAL ||
		       is_foreign(archive, fetch->asker) ||
		       server_report(server, why);
	}
	if (fetch->deadline && fetch->deadline <= now_ms())
		return true;
	if (fetch->program != archive->program ||
	    !archive->committed[fetch->task])
		return false;
	if (!fetch->deadline)
		fetch->deadline = now_ms() + LATE_KEY_PATIENCE_MS;
	fetch->data = archive_peek(archive, fetch->task, fetch->key);
	return fetch->data;
}

static void review_fetch(struct archive *archive, struct fetch *fetch)
{
	if (is_answerable(archive, fetch))
		answer(archive, fetch);
	else if (fetch->deadline && !timer_is_running(&archive->poll))
		loop_after(archive->server->loop, &archive->poll,
			   archive->poll_ms);
}

void archive_review(struct archive *archive)
{
	struct fetch *fetch, *next;

	DL_FOREACH_SAFE(archive->waiting, fetch, next)
		review_fetch(archive, fetch);
}

static void on_poll(void *owner)
{
	struct archive *archive = owner;

	archive->poll_ms = MIN(2 * archive->poll_ms, POLL_MAX_MS);
	archive_review(archive);
}

static bool take_fetch(struct archive *archive, struct party asker,
		       struct reader reader)
{
	const struct job *job = archive->server->job;
	uint32_t type = take_u32(&reader);
	uint32_t id = take_u32(&reader);
	uint32_t program = take_u32(&reader);
	uint32_t rank = take_u32(&reader);
	uint32_t timeout_s = take_u32(&reader);
	const char *key = take_string(&reader);
	struct fetch *fetch;

	if (reader.failed || type != MESSAGE_FETCH ||
	    strlen(key) > PMIX_MAX_KEYLEN || rank >= job->layout.rank_count ||
	    job->layout.node_of[rank] != job->node)
		return false;
	fetch = must_calloc(1, sizeof(*fetch));
	*fetch = (struct fetch){
		.asker = asker,
		.id = id,
		.program =
			is_foreign(archive, asker) ? archive->program : program,
		.task = job->layout.place_of[rank],
		.key = must_strdup(key),
		.deadline = timeout_s ? now_ms() + timeout_s * 1000ULL : 0,
	};
	DL_APPEND(archive->waiting, fetch);
	archive->poll_ms = 1;
	review_fetch(archive, fetch);
	return true;
}

bool archive_take_fetch(struct archive *archive, uint32_t node,
			struct blob *message)
{
	struct party asker = { archive->server->job->step_id, node };

	return take_fetch(archive, asker, blob_reader(message));
}

static void on_letter(void *owner, const struct letter *letter)
{
	if (letter->type == LETTER_FETCH && is_foreign(owner, letter->from))
		take_fetch(owner, letter->from, letter->body);
}

void archive_note_commit(struct archive *archive, uint32_t task)
{
	struct fetch *fetch, *next;

	archive->committed[task] = true;
	DL_FOREACH_SAFE(archive->waiting, fetch, next)
		if (fetch->task == task)
			review_fetch(archive, fetch);
}

void archive_close_program(struct archive *archive)
{
	uint32_t task_count = archive->server->own->rank_count;
	struct past_program *past = must_calloc(1, sizeof(*past));

	shelf_clear(&archive->shelf);
	past->number = archive->program++;
	past->data = must_calloc(task_count, sizeof(void *));
	for (uint32_t task = 0; task < task_count; task++) {
		past->data[task] = blob_create();
		copy_committed(archive, task, past->data[task]);
		archive->committed[task] = false;
	}
	LL_PREPEND(archive->past, past);
}

void archive_forget_past(struct archive *archive)
{
	uint32_t task_count = archive->server->own->rank_count;
	struct past_program *past, *next;

	LL_FOREACH_SAFE(archive->past, past, next) {
		for (uint32_t task = 0; task < task_count; task++)
			blob_drop(past->data[task]);
		free(past->data);
		free(past);
	}
	archive->past = NULL;
}

struct archive *archive_create(struct server *server)
{
	struct archive *archive = must_calloc(1, sizeof(*archive));

	archive->server = server;
	archive->program = 1;
	archive->committed = must_calloc(server->own->rank_count,
					 sizeof(*archive->committed));
	archive->poll = (struct timer){ .expired = on_poll, .owner = archive };
	post_listen(server, &(struct post_listener){ .owner = archive,
						     .letter = on_letter });
	return archive;
}

void archive_destroy(struct archive *archive)
{
	while (archive->waiting)
		drop_fetch(archive, archive->waiting);
	archive_forget_past(archive);
	loop_cancel(archive->server->loop, &archive->poll);
	shelf_clear(&archive->shelf);
	free(archive->committed);
	free(archive);
}

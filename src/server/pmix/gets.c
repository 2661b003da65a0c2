#include "server/pmix/gets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/pmix/answers.h"
#include "server/pmix/archive.h"
#include "server/pmix/peeks.h"

enum {
	/* What is fetched in vain is at most this multiple of what was wanted.
	 */
	PEEK_GROWTH = 4,
	/* A get that shares a fetch waits so much less for a late key. */
	SHARING_MS = 100,
};

struct get {
	/* Among those of one rank, and among all. */
	struct get *prev, *next, *earlier, *later;
	struct call *call;
	uint32_t rank, offer;
	/* The peek that it waits for, and the fetch; 0 for none. */
	uint32_t peek, fetch;
	/* When it fails, or 0; and until when others may share its fetch. */
	uint64_t deadline, shared_until;
};

/* There is one libpmix in a process. */
static struct {
	const struct pmix_host *host;
	struct server *server;
	struct peeks *peeks;
	/* By the rank that is asked. */
	struct get **waiting;
	struct get *all;
	uint32_t last_fetch;
} gets;

static uint32_t node_of(uint32_t rank)
{
	return gets.server->job->layout.node_of[rank];
}

static bool is_near(uint32_t rank)
{
	return node_of(rank) == gets.server->job->node;
}

static const char *key_of(const struct get *get)
{
	return get->call->content.name;
}

static const struct account *far_account(uint32_t rank)
{
	return archive_far_account(gets.host->archive, rank);
}

/* A neighbour's value for other nodes is given only if it is asked for so. */
static const struct account *account_for(const struct get *get)
{
	const struct account *usual = answers_account(gets.host, get->rank);
	pmix_scope_t scope = get->call->request.scope;

	if (scope == PMIX_REMOTE ||
	    (scope == PMIX_GLOBAL && !account_has(usual, key_of(get))))
		return far_account(get->rank);
	return usual;
}

/* After a refresh the client looks in its own store, which has reserved keys.
 */
static bool can_succeed(const struct get *get)
{
	const struct libpmix_request *request = &get->call->request;

	return request->command == COMMAND_REFRESH ||
	       (request->refreshes && PMIX_CHECK_RESERVED_KEY(key_of(get))) ||
	       account_has(account_for(get), key_of(get));
}

static void finish(struct get *get, pmix_status_t status)
{
	DL_DELETE(gets.waiting[get->rank], get);
	DL_DELETE2(gets.all, get, earlier, later);
	if (status == PMIX_SUCCESS)
		answers_send(gets.host, get->call, get->rank, account_for(get),
			     get->offer);
	else
		call_finish(get->call, status);
	free(get);
}

static bool is_overdue(const struct get *get)
{
	return get->deadline && get->deadline <= now_ms();
}

static void give_up(struct get *get)
{
	finish(get, get->call->request.timeout_s && is_overdue(get)
			    ? PMIX_ERR_TIMEOUT
			    : PMIX_ERR_NOT_FOUND);
}

static void await_neighbour(struct get *get)
{
	struct server *server = gets.server;
	uint32_t task = server->job->layout.place_of[get->rank];
	const struct report *why = roster_why_absent(
		server->roster, task, PROTOCOL_PMIX, gets.host->program);

	if (!why) {
		if (!get->deadline &&
		    roster_program(server->roster, task, PROTOCOL_PMIX) >=
			    gets.host->program)
			get->deadline = now_ms() + LATE_KEY_PATIENCE_MS;
	} else if (why->kind == REPORT_FATAL) {
		if (server_report(server, why))
			finish(get, PMIX_ERR_UNREACH);
	} else {
		finish(get, why->cause == CAUSE_SURVIVED ? PMIX_ERR_UNREACH
							 : PMIX_ERR_NOT_FOUND);
	}
}

/* Ranks of a node often want the same value at the same time. */
static uint32_t find_fetch(const struct get *get)
{
	const struct get *other;

	DL_FOREACH(gets.waiting[get->rank], other)
		if (other->shared_until > now_ms() && !get->deadline &&
		    !strcmp(key_of(other), key_of(get)))
			return other->fetch;
	return 0;
}

static void fetch(struct get *get)
{
	struct blob *message;

	get->fetch = get->fetch ? 0 : find_fetch(get);
	if (get->fetch)
		return;
	get->shared_until = get->deadline ? 0 : now_ms() + SHARING_MS;
	get->fetch = gets.last_fetch = gets.last_fetch % UINT32_MAX + 1;
	message = blob_create();
	blob_put_u32(message, MESSAGE_FETCH);
	blob_put_u32(message, get->fetch);
	blob_put_u32(message, gets.host->program);
	blob_put_u32(message, get->rank);
	blob_put_u32(message, far_account(get->rank)->commit);
	blob_put_u32(message, get->call->request.timeout_s);
	blob_put_string(message, key_of(get));
	server_send(gets.server, node_of(get->rank), message);
	blob_drop(message);
}

static void review(struct get *get)
{
	if (!peeks_is_answered(gets.peeks, get->rank, get->peek))
		return;
	if (can_succeed(get))
		finish(get, PMIX_SUCCESS);
	else if (get->call->request.immediate ||
		 (is_near(get->rank) &&
		  account_has(far_account(get->rank), key_of(get))))
		finish(get, PMIX_ERR_NOT_FOUND);
	else if (is_near(get->rank))
		await_neighbour(get);
	else if (!get->fetch)
		fetch(get);
}

void gets_review_rank(uint32_t rank)
{
	struct get *get, *next;

	DL_FOREACH_SAFE(gets.waiting[rank], get, next)
		review(get);
}

/* Programs written for PMI-1 ask for a key without naming its rank. */
static uint32_t find_owner(const char *key)
{
	for (uint32_t rank = 0; rank < gets.server->job->layout.rank_count;
	     rank++)
		if (account_had(answers_account(gets.host, rank), key))
			return rank;
	return PMIX_RANK_UNDEF;
}

static uint32_t choose_peek(const struct get *get)
{
	const struct libpmix_request *request = &get->call->request;

	if (is_near(get->rank))
		return 0;
	if (request->refreshes ||
	    (request->immediate && !account_is_sound(far_account(get->rank))))
		return peeks_refresh(gets.peeks, get->rank);
	return can_succeed(get) ? 0 : peeks_latest(gets.peeks, get->rank);
}

static void on_get(void *owner, struct call *call)
{
	bool names_rank = call->content.procs->rank != PMIX_RANK_UNDEF;
	uint32_t rank = names_rank ? call->content.procs->rank
				   : find_owner(call->content.name);
	struct get *get;

	if (rank == PMIX_RANK_UNDEF) {
		call_finish(call, PMIX_ERR_NOT_FOUND);
		return;
	}
	get = must_calloc(1, sizeof(*get));
	get->call = call;
	get->rank = rank;
	get->offer = names_rank ? answers_plan(gets.host, call) : 0;
	get->peek = choose_peek(get);
	if (call->request.timeout_s)
		get->deadline = now_ms() + call->request.timeout_s * 1000ULL;
	DL_APPEND(gets.waiting[rank], get);
	DL_APPEND2(gets.all, get, earlier, later);
	peeks_ahead(gets.peeks, rank,
		    MIN(get->offer, PEEK_GROWTH * call->client->sweep.asked),
		    key_of(get));
	review(get);
	if (gets.all)
		server_start_ticking(gets.server);
}

/* libpmix has the keys that the server gives, which start with "pmix". */
static bool is_ours(const struct call *call)
{
	const pmix_proc_t *asked = call->content.procs;
	const char *key = call->content.name;
	bool is_reserved = PMIX_CHECK_RESERVED_KEY(key);

	if (strcmp(asked->nspace, gets.server->name) != 0)
		return false;
	if (asked->rank == PMIX_RANK_UNDEF)
		return *key && !is_reserved;
	if (asked->rank >= gets.server->job->layout.rank_count)
		return false;
	return !is_reserved ||
	       (call_is_of_a_rank(call) &&
		(!call->request.immediate || call->request.refreshes)) ||
	       account_had(answers_account(gets.host, asked->rank), key);
}

static bool take_fetched(uint32_t node, struct blob *message,
			 struct reader reader)
{
	uint32_t id = take_u32(&reader);
	uint32_t program = take_u32(&reader);
	uint32_t rank = take_u32(&reader);
	bool has_statement = reader.size;
	struct get *get, *next;

	if (reader.failed || rank >= gets.server->job->layout.rank_count ||
	    node_of(rank) != node || is_near(rank))
		return false;
	if (program != gets.host->program)
		return true;
	if (has_statement &&
	    !ledger_take_statement(archive_ledger(gets.host->archive), rank,
				   message, &reader))
		return false;
	DL_FOREACH_SAFE(gets.waiting[rank], get, next) {
		if (get->fetch != id)
			continue;
		if (can_succeed(get))
			finish(get, PMIX_SUCCESS);
		/* A fence has overtaken the answer, with news of a change. */
		else if (has_statement && !account_is_sound(far_account(rank)))
			fetch(get);
		else
			give_up(get);
	}
	return true;
}

static bool receive(void *owner, uint32_t node, struct blob *message)
{
	struct reader reader = blob_reader(message);

	if (take_u32(&reader) == MESSAGE_FETCHED)
		return take_fetched(node, message, reader);
	return peeks_take_answer(gets.peeks, node, message, gets_review_rank);
}

/* Where a peek goes unanswered, the copy that is here has to do. */
static void await_node(struct get *get)
{
	const struct report *why =
		server_await(gets.server, node_of(get->rank));

	if (why && !get->fetch) {
		get->peek = 0;
		review(get);
	} else if (why && server_report(gets.server, why)) {
		finish(get, PMIX_ERR_UNREACH);
	}
}

static bool tick(void *owner)
{
	struct get *get, *next;

	DL_FOREACH_SAFE2(gets.all, get, next, later)
	{
		if (is_overdue(get) || !get->call->client->line)
			give_up(get);
		else if (is_near(get->rank))
			review(get);
		else
			await_node(get);
	}
	return gets.all;
}

void gets_note_fence(void)
{
	peeks_renew(gets.peeks);
}

void gets_cancel_all(void)
{
	while (gets.all)
		finish(gets.all, PMIX_ERR_UNREACH);
	peeks_destroy(gets.peeks);
	gets.peeks = peeks_create(gets.host);
}

static void destroy(void *owner)
{
	peeks_destroy(gets.peeks);
	free(gets.waiting);
}

void gets_open(const struct pmix_host *host)
{
	gets.host = host;
	gets.server = host->server;
	gets.peeks = peeks_create(host);
	gets.waiting = must_calloc(host->server->job->layout.rank_count,
				   sizeof(void *));
	server_add_service(host->server,
			   &(struct front){ .tick = tick,
					    .first_message = MESSAGE_FETCHED,
					    .last_message = MESSAGE_PEEKED,
					    .receive = receive,
					    .destroy = destroy });
	taps_divert(CALL_GET, on_get, NULL);
	taps_limit(CALL_GET, is_ours);
}

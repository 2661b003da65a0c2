#include "server/pmix/entrants.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/pmix/tap.h"

enum {
	/* A member may have left after it entered, and then libpmix goes on. */
	FINALIZED_PATIENCE_MS = 3000,
	DEAD_PATIENCE_MS = 300,
};

struct entrant {
	struct entrant *prev, *next;
	struct call *call;
	/* Those of this step. */
	struct rankset members;
	uint64_t since_ms;
};

/* There is one libpmix in a process. */
static const struct pmix_host *host;
static struct entrant *entrants;

static struct rankset own_members(const pmix_proc_t *procs, size_t count)
{
	uint32_t rank_count = host->server->job->layout.rank_count, found = 0;
	uint32_t *ranks = must_calloc(count, sizeof(*ranks));
	struct rankset members;
	bool everyone = false;

	for (size_t i = 0; i < count; i++) {
		if (strcmp(procs[i].nspace, host->server->name) != 0)
			continue;
		everyone |= procs[i].rank == PMIX_RANK_WILDCARD;
		if (procs[i].rank < rank_count)
			ranks[found++] = procs[i].rank;
	}
	members = everyone ? rankset_of_all(rank_count)
			   : rankset_of(ranks, found);
	free(ranks);
	return members;
}

uint64_t entrants_timed_since(const pmix_proc_t *procs, size_t count)
{
	struct rankset members = own_members(procs, count);
	const struct entrant *entrant;
	uint64_t since_ms = now_ms();

	DL_FOREACH(entrants, entrant)
		if (entrant->call->request.timeout_s &&
		    rankset_equals(&entrant->members, &members))
			since_ms = MIN(since_ms, entrant->since_ms);
	rankset_clear(&members);
	return since_ms;
}

/*
 * libpmix tells its host only the first local member's timeout, yet restarts
 * its own timer with each one's, and must not be answered once that has run
 * out.
 */
static void hide_later_timeout(const struct entrant *later)
{
	struct call *call = later->call;
	char *key = memmem(call->body.data, call->body.size, PMIX_TIMEOUT,
			   sizeof(PMIX_TIMEOUT));
	const struct entrant *entrant;

	DL_FOREACH(entrants, entrant) {
		if (key && entrant->call->request.command == COMMAND_CONNECT &&
		    rankset_equals(&entrant->members, &later->members)) {
			*key = '_';
			call->request.timeout_s = 0;
		}
	}
}

static void on_sending(void *owner, struct call *call)
{
	struct entrant *entrant = must_calloc(1, sizeof(*entrant));

	entrant->call = call;
	entrant->members =
		own_members(call->content.procs, call->content.proc_count);
	entrant->since_ms = now_ms();
	if (call->request.command == COMMAND_CONNECT)
		hide_later_timeout(entrant);
	DL_APPEND(entrants, entrant);
	server_start_ticking(host->server);
}

static void drop(struct entrant *entrant)
{
	DL_DELETE(entrants, entrant);
	rankset_clear(&entrant->members);
	free(entrant);
}

static void on_replied(void *owner, struct call *call)
{
	struct entrant *entrant;

	DL_SEARCH_SCALAR(entrants, entrant, call, call);
	if (entrant)
		drop(entrant);
	call_drop(call);
}

/* Returns whether it is to be looked at again. */
static bool check(struct entrant *entrant)
{
	struct server *server = host->server;
	struct call *call = entrant->call;
	const struct report *why = roster_find_absent(
		server->roster, &(struct subject){ PROTOCOL_PMIX, host->program,
						   0, entrant->members });
	uint64_t waited_ms = now_ms() - entrant->since_ms;
	struct report failure;

	if (why && why->cause == CAUSE_SURVIVED) {
		if (waited_ms < DEAD_PATIENCE_MS)
			return true;
		call_preempt(call, PMIX_ERR_UNREACH);
		drop(entrant);
		return false;
	}
	if (!why || (why->kind != REPORT_FATAL && call->request.timeout_s))
		return false;
	if (why->kind != REPORT_FATAL && waited_ms < FINALIZED_PATIENCE_MS)
		return true;
	/* libpmix would keep the request, and match it with a later one. */
	failure = *why;
	failure.kind = REPORT_FATAL;
	if (server_report(server, &failure) && call->client->line)
		line_finish(call->client->line);
	return true;
}

static bool tick(void *owner)
{
	struct entrant *entrant, *next;
	bool again = false;

	DL_FOREACH_SAFE(entrants, entrant, next)
		again |= check(entrant);
	return again;
}

void entrants_open(const struct pmix_host *own_host)
{
	host = own_host;
	server_add_service(host->server, &(struct front){ .tick = tick });
	taps_overhear(CALL_CONNECT, on_sending, on_replied);
}

#include "server/pmix/requests.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

#include "server/pmix/tap.h"

enum {
	/* For the roster to hear of a member that libpmix has lost. */
	LOSS_PATIENCE_MS = 1000
};

struct request {
	uint32_t id, program;
	struct requests *requests;
	struct upcall *upcall;
	/* 0 for none. */
	uint64_t deadline;
	uint64_t begun_us;
	/* NULL for a fetch, and for a fence that has lost a local member. */
	struct collective *fence;
	UT_hash_handle hh;
};

static struct request *add(struct requests *requests, struct upcall *upcall,
			   uint32_t program)
{
	struct request *request = must_calloc(1, sizeof(*request));

	request->id = requests->next_id++;
	request->program = program;
	request->begun_us = now_us();
	request->requests = requests;
	request->upcall = upcall;
	if (upcall->timeout_s)
		request->deadline = now_ms() + upcall->timeout_s * 1000ULL;
	HASH_ADD(hh, requests->waiting, id, sizeof(request->id), request);
	return request;
}

/* Returns the upcall, for the caller to finish. */
static struct upcall *retire(struct requests *requests, struct request *request)
{
	struct upcall *upcall = request->upcall;

	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(requests->waiting, request);
	free(request);
	return upcall;
}

static void fail(struct requests *requests, struct request *request,
		 pmix_status_t status)
{
	if (request->fence)
		collective_abandon(request->fence);
	upcall_finish(retire(requests, request), status);
}

static void on_fence_done(void *waiter, const struct outcome *outcome)
{
	struct request *request = waiter;
	struct requests *requests = request->requests;
	struct upcall *upcall;

	server_fence_ended(requests->server, outcome, request->begun_us);
	upcall = retire(requests, request);
	if (outcome->failure) {
		upcall_finish(upcall, PMIX_ERR_UNREACH);
		return;
	}
	if (rankset_size(&upcall->members) ==
	    requests->server->job->layout.rank_count)
		requests->world_fenced(requests->owner);
	taps_pass_fence(&upcall->members);
	upcall_finish_with(upcall, outcome->storage, outcome->data);
}

static bool has_local_member(const struct server *server,
			     const struct subject *subject)
{
	for (uint32_t task = 0; task < server->own->rank_count; task++)
		if (rankset_has(&subject->members, server->own->ranks[task]))
			return true;
	return false;
}

static bool has_lost_member(const struct server *server,
			    const struct subject *subject)
{
	for (uint32_t task = 0; task < server->own->rank_count; task++)
		if (rankset_has(&subject->members, server->own->ranks[task]) &&
		    roster_is_past(server->roster, task, PROTOCOL_PMIX,
				   subject->program))
			return true;
	return false;
}

static struct subject subject_of(const struct request *fence)
{
	return (struct subject){ .kind = PROTOCOL_PMIX,
				 .program = fence->program,
				 .members = fence->upcall->members };
}

/* libpmix's own timer has run since the first local member entered. */
static void count_from_entry(void *owner, const struct tapped_request *entry)
{
	struct request *fence = owner;
	const struct upcall *upcall = fence->upcall;

	if (entry->is_fence && entry->has_timeout &&
	    rankset_equals(&entry->members, &upcall->members))
		fence->deadline =
			MIN(fence->deadline,
			    entry->since_ms + upcall->timeout_s * 1000ULL);
}

void requests_fence(struct requests *requests, struct upcall *upcall,
		    uint32_t program)
{
	struct server *server = requests->server;
	struct request *request = add(requests, upcall, program);
	struct subject subject = subject_of(request);
	struct collective *fence;

	if (!has_local_member(server, &subject)) {
		fail(requests, request, PMIX_ERR_BAD_PARAM);
		return;
	}
	if (request->deadline)
		taps_visit(count_from_entry, request);
	/*
	 * libpmix goes on without a member that it has lost: the tick says who.
	 */
	if (upcall->lost_member || has_lost_member(server, &subject)) {
		server_start_ticking(server);
		return;
	}
	fence = server_enter(server, &subject, upcall->data, on_fence_done,
			     request);
	if (!fence)
		return;
	request->fence = fence;
	/* It has been copied, and may be large. */
	free(upcall->own_data);
	upcall->own_data = NULL;
}

static uint32_t node_of(const struct request *fetch)
{
	return fetch->requests->server->job->layout
		.node_of[fetch->upcall->rank];
}

void requests_fetch(struct requests *requests, struct upcall *upcall,
		    uint32_t program)
{
	struct request *request = add(requests, upcall, program);
	struct blob *message;

	if (node_of(request) == requests->server->job->node) {
		fail(requests, request, PMIX_ERR_NOT_FOUND);
		return;
	}
	message = blob_create();
	blob_put_u32(message, MESSAGE_FETCH);
	blob_put_u32(message, request->id);
	blob_put_u32(message, program);
	blob_put_u32(message, upcall->rank);
	blob_put_u32(message, upcall->timeout_s);
	blob_put_string(message, upcall->text);
	server_send(requests->server, node_of(request), message);
	blob_drop(message);
	server_start_ticking(requests->server);
}

bool requests_take_answer(struct requests *requests, struct blob *message)
{
	struct reader reader = blob_reader(message);
	struct request *request;
	uint32_t id;

	take_u32(&reader);
	id = take_u32(&reader);
	if (reader.failed)
		return false;
	HASH_FIND(hh, requests->waiting, &id, sizeof(id), request);
	if (!request || request->upcall->kind != UPCALL_FETCH)
		return true;
	if (request->deadline && request->deadline <= now_ms())
		fail(requests, request, PMIX_ERR_TIMEOUT);
	else if (!reader.size)
		fail(requests, request, PMIX_ERR_NOT_FOUND);
	else
		upcall_finish_with(retire(requests, request), message, reader);
	return true;
}

/* The collectives look after a fence that has been entered. */
static const struct report *why_in_vain(const struct request *request,
					struct report *room)
{
	struct server *server = request->requests->server;
	struct subject subject = subject_of(request);

	if (request->upcall->kind == UPCALL_FETCH)
		return server_await(server, node_of(request));
	if (request->fence)
		return NULL;
	if (has_lost_member(server, &subject) ||
	    now_us() - request->begun_us < LOSS_PATIENCE_MS * 1000)
		return roster_find_absent(server->roster, &subject);
	*room = report_make(
		REPORT_NOTICE, 1,
		"a rank's child on %s left PMIx during a fence, which libpmix then cannot complete",
		server->own->name);
	return room;
}

bool requests_tick(struct requests *requests)
{
	struct request *request, *next;
	uint64_t now = now_ms();
	struct report room;

	HASH_ITER(hh, requests->waiting, request, next) {
		const struct report *why = why_in_vain(request, &room);

		if (why && server_report(requests->server, why))
			fail(requests, request, PMIX_ERR_UNREACH);
		else if (request->deadline && request->deadline <= now)
			fail(requests, request, PMIX_ERR_TIMEOUT);
	}
	return requests->waiting;
}

void requests_cancel_all(struct requests *requests)
{
	struct request *request, *next;

	HASH_ITER(hh, requests->waiting, request, next)
		fail(requests, request, PMIX_ERR_UNREACH);
}

#include "server/pmi/service.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "server/pmi/mapping.h"
#include "server/pmi/store.h"

enum {
	KIND_BARRIER = PROTOCOL_PMI,
	KIND_RING = PROTOCOL_PMI | 1 << 8,
	/* One for each thread of a rank, and far more. */
	WAITS_MAX = 1024,
};

struct waiter {
	struct waiter *next;
	struct pmi_caller caller;
	char *token;
	/* The attribute's key, or what is offered to a ring's neighbours. */
	char *words[2];
};

struct barrier {
	struct barrier *prev, *next;
	struct program *program;
	struct subject subject;
	struct waiter *waiters;
	/* By task. */
	bool *arrived;
	uint32_t missing;
	uint64_t begun_ms, entered_us;
};

struct program {
	struct program *next;
	struct pmi_service *service;
	uint32_t number;
	struct store store, node_attributes;
	/* By task: keys and values that not all nodes have been sent. */
	struct blob **unshared;
	size_t unshared_size;
	struct barrier *barriers;
	struct waiter *attribute_waiters;
	/* NULL unless its ranks are kept apart. */
	char *mapping_apart;
};

struct pmi_service {
	struct server *server;
	struct program *programs;
	/* By task. */
	uint32_t *wait_counts;
	char *mapping;
	size_t mapping_length_max;
	char *universe_size;
};

static struct waiter *add_waiter(struct pmi_service *service,
				 struct waiter **list,
				 const struct pmi_caller *caller)
{
	struct waiter *waiter = must_calloc(1, sizeof(*waiter));

	waiter->caller = *caller;
	if (caller->token)
		waiter->caller.token = waiter->token =
			must_strdup(caller->token);
	service->wait_counts[caller->task]++;
	LL_PREPEND(*list, waiter);
	return waiter;
}

static void answer_now(const struct pmi_caller *caller,
		       struct pmi_answer answer)
{
	caller->answer(caller->owner, caller, &answer);
}

static void free_waiter(struct waiter *waiter)
{
	free(waiter->token);
	free(waiter->words[0]);
	free(waiter->words[1]);
	free(waiter);
}

/* The task's next program must not get the answers to this one's questions. */
static void release(struct program *program, struct waiter **list,
		    struct waiter *waiter, struct pmi_answer answer)
{
	struct pmi_service *service = program->service;
	uint32_t task = waiter->caller.task;

	LL_DELETE(*list, waiter);
	service->wait_counts[task]--;
	if (!roster_is_past(service->server->roster, task, PROTOCOL_PMI,
			    program->number))
		answer_now(&waiter->caller, answer);
	free_waiter(waiter);
}

static bool refuse_if_greedy(const struct pmi_service *service,
			     const struct pmi_caller *caller)
{
	if (service->wait_counts[caller->task] < WAITS_MAX)
		return false;
	answer_now(caller, (struct pmi_answer){ .problem = "too_many_waits" });
	return true;
}

static void add_local_ranks(struct program *program)
{
	const struct layout_node *own = program->service->server->own;
	struct blob *text = blob_create();

	blob_print(text, "%u", own->rank_count);
	store_put(&program->node_attributes, "localRanksCount",
		  blob_text(text));
	text->size = 0;
	for (uint32_t task = 0; task < own->rank_count; task++)
		blob_print(text, "%s%u", task ? "," : "", own->ranks[task]);
	if (text->size <= PMI_VALUE_MAX)
		store_put(&program->node_attributes, "localRanks",
			  blob_text(text));
	blob_drop(text);
}

static void add_preputs(struct program *program, const struct spawn *spawn)
{
	for (uint32_t i = 0; spawn && i < spawn->preputs.count; i += 2)
		store_put(&program->store, spawn->preputs.each[i],
			  spawn->preputs.each[i + 1]);
}

static struct program *program_of(struct pmi_service *service, uint32_t task)
{
	const struct server *server = service->server;
	uint32_t number = roster_program(server->roster, task, PROTOCOL_PMI);
	struct program *program;

	LL_SEARCH_SCALAR(service->programs, program, number, number);
	if (program)
		return program;
	program = must_calloc(1, sizeof(*program));
	program->service = service;
	program->number = number;
	program->unshared =
		must_calloc(server->own->rank_count, sizeof(void *));
	add_local_ranks(program);
	add_preputs(program, server->job->spawn);
	LL_PREPEND(service->programs, program);
	return program;
}

static const char *check_pair(const char *key, const char *value, size_t held)
{
	if (strlen(key) > PMI_KEY_MAX)
		return "key_too_long";
	if (strlen(value) > PMI_VALUE_MAX)
		return "value_too_long";
	return held > EXCHANGE_MAX ? "store_is_full" : NULL;
}

const char *pmi_put(struct pmi_service *service, uint32_t task, const char *key,
		    const char *value)
{
	struct program *program = program_of(service, task);
	const char *problem = check_pair(
		key, value, MAX(program->store.size, program->unshared_size));
	struct blob **unshared = &program->unshared[task];

	if (problem)
		return problem;
	store_put(&program->store, key, value);
	if (!*unshared)
		*unshared = blob_create();
	program->unshared_size -= (*unshared)->size;
	blob_put_string(*unshared, key);
	blob_put_string(*unshared, value);
	program->unshared_size += (*unshared)->size;
	return NULL;
}

const char *pmi_get(struct pmi_service *service, uint32_t task, const char *key)
{
	return store_get(&program_of(service, task)->store, key);
}

const char *pmi_job_attribute(struct pmi_service *service, uint32_t task,
			      const char *name, size_t length_max)
{
	if (!strcmp(name, "universeSize"))
		return service->universe_size;
	if (!strcmp(name, "PMI_hwloc_xmlfile") &&
	    service->server->topology_file)
		return service->server->topology_file(service->server->job);
	if (strcmp(name, "PMI_process_mapping"))
		return NULL;
	if (program_of(service, task)->mapping_apart)
		return program_of(service, task)->mapping_apart;
	if (service->mapping_length_max != length_max) {
		free(service->mapping);
		service->mapping = pmi_process_mapping(
			&service->server->job->layout, length_max);
		service->mapping_length_max = length_max;
	}
	return service->mapping;
}

/* All nodes must agree on it, which several commands would not ensure. */
void pmi_service_keep_apart(struct pmi_service *service, uint32_t task)
{
	const struct server *server = service->server;
	struct program *program = program_of(service, task);

	if (!program->mapping_apart && server->apps.count == 1)
		program->mapping_apart = must_format(
			"(vector,(0,%u,1))", server->job->layout.rank_count);
}

const char *pmi_put_node_attribute(struct pmi_service *service, uint32_t task,
				   const char *key, const char *value)
{
	struct program *program = program_of(service, task);
	const char *problem =
		check_pair(key, value, program->node_attributes.size);
	struct waiter *waiter, *next;

	if (problem)
		return problem;
	store_put(&program->node_attributes, key, value);
	LL_FOREACH_SAFE(program->attribute_waiters, waiter, next)
		if (!strcmp(waiter->words[0], key))
			release(program, &program->attribute_waiters, waiter,
				(struct pmi_answer){ .values = { value } });
	return NULL;
}

/* Waiting is in vain when a rank has gone and all that remain wait too. */
static void review_attribute_waiters(struct program *program)
{
	struct pmi_service *service = program->service;
	struct server *server = service->server;
	const struct report *why = NULL;

	if (!program->attribute_waiters)
		return;
	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		if (!roster_is_past(server->roster, task, PROTOCOL_PMI,
				    program->number)) {
			if (!service->wait_counts[task])
				return;
		} else if (!why) {
			why = roster_why_absent(server->roster, task,
						PROTOCOL_PMI, program->number);
		}
	}
	if (!why || !server_report(server, why))
		return;
	while (program->attribute_waiters)
		release(program, &program->attribute_waiters,
			program->attribute_waiters,
			(struct pmi_answer){ .problem = "rank_is_gone" });
}

void pmi_get_node_attribute(struct pmi_service *service,
			    const struct pmi_caller *caller, const char *key,
			    bool wait)
{
	struct program *program = program_of(service, caller->task);
	const char *value = store_get(&program->node_attributes, key);

	if (value || !wait) {
		answer_now(caller, (struct pmi_answer){ .values = { value } });
	} else if (!refuse_if_greedy(service, caller)) {
		add_waiter(service, &program->attribute_waiters, caller)
			->words[0] = must_strdup(key);
		review_attribute_waiters(program);
	}
}

static void destroy_barrier(struct barrier *barrier)
{
	struct waiter *waiter, *next;

	LL_FOREACH_SAFE(barrier->waiters, waiter, next)
		free_waiter(waiter);
	DL_DELETE(barrier->program->barriers, barrier);
	rankset_clear(&barrier->subject.members);
	free(barrier->arrived);
	free(barrier);
}

static void end_barrier(struct barrier *barrier, const char *problem)
{
	while (barrier->waiters)
		release(barrier->program, &barrier->waiters, barrier->waiters,
			(struct pmi_answer){ .problem = problem });
	destroy_barrier(barrier);
}

static void store_all(struct program *program, struct reader data)
{
	while (data.size) {
		const char *key = take_string(&data);
		const char *value = take_string(&data);

		store_put(&program->store, key, value);
	}
}

/* The data is each rank's number, and its offers to the left and the right. */
static void answer_ring(struct barrier *barrier, struct reader data)
{
	const struct server *server = barrier->program->service->server;
	uint32_t count = server->job->layout.rank_count;
	const char *(*offers)[2] = must_calloc(count, sizeof(*offers));

	while (data.size) {
		uint32_t rank = take_u32(&data) % count;

		offers[rank][0] = take_string(&data);
		offers[rank][1] = take_string(&data);
	}
	while (barrier->waiters) {
		uint32_t rank =
			server->own->ranks[barrier->waiters->caller.task];
		const char *left = offers[(rank + count - 1) % count][1];
		const char *right = offers[(rank + 1) % count][0];

		release(barrier->program, &barrier->waiters, barrier->waiters,
			(struct pmi_answer){
				.problem = left && right ? NULL : "ring_broken",
				.values = { left, right } });
	}
	free(offers);
}

static void on_collective_done(void *waiter, const struct outcome *outcome)
{
	struct barrier *barrier = waiter;

	server_fence_ended(barrier->program->service->server, outcome,
			   barrier->entered_us);
	if (!outcome->failure && barrier->subject.kind == KIND_RING)
		answer_ring(barrier, outcome->data);
	else if (!outcome->failure)
		store_all(barrier->program, outcome->data);
	end_barrier(barrier, outcome->failure ? "barrier_failed" : NULL);
}

/* After a group's barrier, the other ranks have still to be told. */
static void contribute_puts(struct barrier *barrier, uint32_t task,
			    struct blob *data)
{
	struct program *program = barrier->program;
	struct blob *unshared = program->unshared[task];

	if (!unshared)
		return;
	blob_put(data, unshared->data, unshared->size);
	if (rankset_size(&barrier->subject.members) <
	    program->service->server->job->layout.rank_count)
		return;
	program->unshared_size -= unshared->size;
	program->unshared[task] = NULL;
	blob_drop(unshared);
}

static void enter_collective(struct barrier *barrier)
{
	struct server *server = barrier->program->service->server;
	struct blob *data = blob_create();
	struct waiter *waiter;

	LL_FOREACH(barrier->waiters, waiter) {
		if (barrier->subject.kind == KIND_BARRIER) {
			contribute_puts(barrier, waiter->caller.task, data);
			continue;
		}
		blob_put_u32(data, server->own->ranks[waiter->caller.task]);
		blob_put_string(data, waiter->words[0]);
		blob_put_string(data, waiter->words[1]);
	}
	barrier->entered_us = now_us();
	server_enter(server, &barrier->subject, blob_reader(data),
		     on_collective_done, barrier);
	blob_drop(data);
}

static void review_barrier(struct barrier *barrier)
{
	struct server *server = barrier->program->service->server;
	const struct report *why =
		roster_find_absent(server->roster, &barrier->subject);

	if (why && server_report(server, why))
		end_barrier(barrier, "rank_is_gone");
}

/* Takes over the subject's members. */
static struct barrier *barrier_for(struct program *program, uint32_t task,
				   struct subject subject)
{
	const struct layout_node *own = program->service->server->own;
	struct barrier *barrier;

	subject.program = program->number;
	DL_FOREACH(program->barriers, barrier) {
		if (!barrier->arrived[task] &&
		    subject_equals(&barrier->subject, &subject)) {
			rankset_clear(&subject.members);
			return barrier;
		}
	}
	barrier = must_calloc(1, sizeof(*barrier));
	barrier->program = program;
	barrier->subject = subject;
	barrier->arrived = must_calloc(own->rank_count, sizeof(bool));
	for (uint32_t i = 0; i < own->rank_count; i++)
		barrier->missing +=
			rankset_has(&subject.members, own->ranks[i]);
	barrier->begun_ms = now_ms();
	server_fence_begun(program->service->server, PROTOCOL_PMI,
			   program->number);
	DL_APPEND(program->barriers, barrier);
	return barrier;
}

static void arrive(struct pmi_service *service, const struct pmi_caller *caller,
		   struct subject subject, const char *const *offers)
{
	struct barrier *barrier;
	struct waiter *waiter;

	if (refuse_if_greedy(service, caller)) {
		rankset_clear(&subject.members);
		return;
	}
	barrier = barrier_for(program_of(service, caller->task), caller->task,
			      subject);
	waiter = add_waiter(service, &barrier->waiters, caller);
	for (size_t i = 0; offers && i < COUNT_OF(waiter->words); i++)
		waiter->words[i] = must_strdup(offers[i]);
	barrier->arrived[caller->task] = true;
	if (!--barrier->missing)
		enter_collective(barrier);
	else if (!waiter->next)
		review_barrier(barrier);
}

void pmi_barrier(struct pmi_service *service, const struct pmi_caller *caller,
		 struct rankset members, uint32_t tag)
{
	if (rankset_has(&members, service->server->own->ranks[caller->task])) {
		arrive(service, caller,
		       (struct subject){ KIND_BARRIER, 0, tag, members }, NULL);
		return;
	}
	rankset_clear(&members);
	answer_now(caller, (struct pmi_answer){ .problem = "invalid_group" });
}

void pmi_ring(struct pmi_service *service, const struct pmi_caller *caller,
	      const char *to_left, const char *to_right)
{
	uint32_t rank_count = service->server->job->layout.rank_count;
	const char *offers[] = { to_left, to_right };

	if (MAX(strlen(to_left), strlen(to_right)) > PMI_VALUE_MAX)
		answer_now(caller,
			   (struct pmi_answer){ .problem = "value_too_long" });
	else
		arrive(service, caller,
		       (struct subject){ KIND_RING, 0, 0,
					 rankset_of_all(rank_count) },
		       offers);
}

static void destroy_program(struct pmi_service *service,
			    struct program *program)
{
	struct barrier *barrier, *later;
	struct waiter *waiter, *next;

	LL_DELETE(service->programs, program);
	LL_FOREACH_SAFE(program->barriers, barrier, later)
		destroy_barrier(barrier);
	LL_FOREACH_SAFE(program->attribute_waiters, waiter, next)
		free_waiter(waiter);
	for (uint32_t task = 0; task < service->server->own->rank_count; task++)
		blob_drop(program->unshared[task]);
	free(program->unshared);
	free(program->mapping_apart);
	store_clear(&program->store);
	store_clear(&program->node_attributes);
	free(program);
}

void pmi_service_review(struct pmi_service *service)
{
	struct program *program, *next_program;
	struct barrier *barrier, *next;

	LL_FOREACH_SAFE(service->programs, program, next_program) {
		DL_FOREACH_SAFE(program->barriers, barrier, next)
			if (barrier->missing)
				review_barrier(barrier);
		review_attribute_waiters(program);
		if (!program->barriers && !program->attribute_waiters &&
		    roster_all_are_past(service->server->roster, PROTOCOL_PMI,
					program->number))
			destroy_program(service, program);
	}
}

void pmi_service_list_waits(const struct pmi_service *service,
			    struct waits *waits)
{
	const uint32_t *ranks = service->server->own->ranks;
	const struct program *program;
	const struct barrier *barrier;
	const struct waiter *waiter;

	LL_FOREACH(service->programs, program)
		DL_FOREACH(program->barriers, barrier)
			LL_FOREACH(barrier->waiters, waiter)
				waits_add(waits, &barrier->subject,
					  ranks[waiter->caller.task],
					  barrier->begun_ms);
}

struct pmi_service *pmi_service_create(struct server *server)
{
	struct pmi_service *service = must_calloc(1, sizeof(*service));

	service->server = server;
	service->wait_counts =
		must_calloc(server->own->rank_count, sizeof(uint32_t));
	service->universe_size = must_format("%u", server->job->universe_size);
	return service;
}

void pmi_service_destroy(struct pmi_service *service)
{
	while (service->programs)
		destroy_program(service, service->programs);
	free(service->wait_counts);
	free(service->mapping);
	free(service->universe_size);
	free(service);
}

#include "server/spawn/spawner.h"

#include <stdlib.h>
#include <utlist.h>

#include "server/post.h"

enum {
	/* Each unanswered one is an srun on the hub's host. */
	UNANSWERED_MAX = 1024
};

struct request {
	struct request *prev, *next;
	uint32_t id, program;
	struct spawn_caller caller;
	bool answered;
};

struct spawner {
	struct server *server;
	spawn_examiner *examine;
	/* The unanswered, and in a spared step those whose caller runs. */
	struct request *requests;
	uint32_t last_id, unanswered;
	/* By task, until the hub knows how a spawned step has started here. */
	bool *found_program;
};

static void drop(struct spawner *spawner, struct request *request)
{
	DL_DELETE(spawner->requests, request);
	free(request);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct spawner *spawner = owner;
	const struct job *job = spawner->server->job;
	struct reader body = letter->body;
	uint32_t id = take_u32(&body);
	uint32_t result = take_u32(&body);
	uint32_t step = take_u32(&body);
	struct spawn_caller caller;
	struct request *request;
	char *name;

	if (letter->type != LETTER_SPAWNED || result >= SPAWN_RESULT_COUNT)
		return;
	DL_SEARCH_SCALAR(spawner->requests, request, id, id);
	if (!request || request->answered)
		return;
	caller = request->caller;
	request->answered = true;
	spawner->unanswered--;
	if (result != SPAWN_OK || !job->spared)
		drop(spawner, request);
	name = must_format(NAMESPACE_FORMAT, job->job_id, step);
	if (caller.done)
		caller.done(caller.waiter, result,
			    result == SPAWN_OK ? name : NULL);
	free(name);
	server_review_soon(spawner->server);
}

/* A spared step outlives its programs, so its hub is told how each ended. */
static void review_caller(struct spawner *spawner, struct request *request)
{
	struct server *server = spawner->server;
	uint32_t task = request->caller.task;
	enum standing standing = roster_standing(server->roster, task);
	struct blob *body;

	if (!request->answered ||
	    !roster_is_past(server->roster, task, request->caller.protocol,
			    request->program))
		return;
	body = blob_create();
	blob_put_u32(body, request->id);
	blob_put_u32(body,
		     standing == STANDING_DEAD || standing == STANDING_ABORTED);
	post_send(server, post_own_hub(server), LETTER_CALLER_LEFT, body);
	drop(spawner, request);
}

static void end_start(struct spawner *spawner, const struct report *failure)
{
	struct server *server = spawner->server;

	free(spawner->found_program);
	spawner->found_program = NULL;
	post_send(server, post_own_hub(server), LETTER_STARTED,
		  failure ? report_encode(failure) : NULL);
}

static void review_start(struct spawner *spawner)
{
	struct roster *roster = spawner->server->roster;
	bool all_have_started = true;

	for (uint32_t task = 0; task < spawner->server->own->rank_count;
	     task++) {
		const struct report *why;

		if (spawner->found_program[task] ||
		    roster_program(roster, task, PROTOCOL_PMI) ||
		    roster_program(roster, task, PROTOCOL_PMIX))
			continue;
		why = roster_why_absent(roster, task, PROTOCOL_PMI, 1);
		if (why) {
			end_start(spawner, why);
			return;
		}
		all_have_started = false;
	}
	if (all_have_started)
		end_start(spawner, NULL);
}

static void review(void *owner)
{
	struct spawner *spawner = owner;
	struct request *request, *next;

	DL_FOREACH_SAFE(spawner->requests, request, next)
		review_caller(spawner, request);
	if (spawner->found_program)
		review_start(spawner);
}

void spawner_hear_task(struct server *server, uint32_t task,
		       const char *problem)
{
	struct spawner *spawner = server->spawner;
	struct report failure;

	if (!spawner || !spawner->found_program)
		return;
	if (problem) {
		failure = report_make(REPORT_FATAL, 1, "rank %u on %s %s",
				      server->own->ranks[task],
				      server->own->name, problem);
		end_start(spawner, &failure);
	} else {
		spawner->found_program[task] = true;
		server_review_soon(server);
	}
}

static void destroy(void *owner)
{
	struct spawner *spawner = owner;

	while (spawner->requests)
		drop(spawner, spawner->requests);
	free(spawner->found_program);
	free(spawner);
}

void spawner_open(struct server *server, spawn_examiner *examine)
{
	struct spawner *spawner = must_calloc(1, sizeof(*spawner));

	spawner->server = server;
	spawner->examine = examine;
	if (server->job->spawn)
		spawner->found_program =
			must_calloc(server->own->rank_count, sizeof(bool));
	server->spawner = spawner;
	server_add_service(server, &(struct front){ .owner = spawner,
						    .review = review,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = spawner,
						     .letter = on_letter });
}

static void refuse(struct server *server, const struct spawn_caller *caller,
		   const char *problem)
{
	struct report why = report_make(
		REPORT_NOTICE, 1, "rank %u on %s cannot spawn: %s",
		server->own->ranks[caller->task], server->own->name, problem);

	server_report(server, &why);
	caller->done(caller->waiter, SPAWN_INVALID, NULL);
}

void spawner_ask(struct server *server, const struct spawn_caller *caller,
		 struct spawn *spawn)
{
	const char *problem = spawn_check(spawn);
	struct blob *body = blob_create();
	struct spawner *spawner;
	struct request *request;

	if (!server->spawner)
		spawner_open(server, NULL);
	spawner = server->spawner;
	spawn->parent_step = server->job->step_id;
	spawn->parent_rank = server->own->ranks[caller->task];
	spawn->parent_survives = server->job->surviving;
	if (!spawn->home)
		spawn_set(&spawn->home, server->job->working_dir);
	if (spawner->examine && !problem)
		problem = spawner->examine(server->job, caller->task, spawn);
	blob_put_u32(body, ++spawner->last_id);
	spawn_encode(spawn, body);
	spawn_clear(spawn);
	if (body->size > SPAWN_SIZE_MAX)
		problem = SPAWN_TOO_LARGE;
	else if (spawner->unanswered == UNANSWERED_MAX)
		problem = "1,024 spawns from this node are still under way";
	if (problem) {
		blob_drop(body);
		refuse(server, caller, problem);
		return;
	}
	request = must_calloc(1, sizeof(*request));
	request->id = spawner->last_id;
	request->caller = *caller;
	request->program =
		roster_program(server->roster, caller->task, caller->protocol);
	DL_APPEND(spawner->requests, request);
	spawner->unanswered++;
	post_send(server, post_own_hub(server), LETTER_SPAWN, body);
}

void spawner_forget(struct server *server, const void *waiter)
{
	struct request *request;

	if (!server->spawner)
		return;
	DL_FOREACH(server->spawner->requests, request)
		if (request->caller.waiter == waiter)
			request->caller.done = NULL;
}

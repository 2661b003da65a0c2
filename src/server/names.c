#include "server/names.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "server/post.h"

struct name_request {
	uint32_t id;
	struct name_client client;
	/* Of the client, when it asked. */
	uint32_t program;
	bool is_waiting;
	/* Other than NAME_OK for one that never went to the hub. */
	enum name_result refusal;
	UT_hash_handle hh;
};

/* A task's latest program that has published; 0 once the hub knows it ended. */
struct publisher {
	enum protocol protocol;
	uint32_t program;
};

struct names {
	struct server *server;
	struct name_request *requests;
	uint32_t next_id;
	/* By task. */
	struct publisher *publishers;
};

static struct name_request *find(const struct names *names, uint32_t id)
{
	struct name_request *request;

	HASH_FIND(hh, names->requests, &id, sizeof(id), request);
	return request;
}

static void finish(struct names *names, struct name_request *request,
		   enum name_result result, const struct name *found)
{
	struct name_client client = request->client;

	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(names->requests, request);
	free(request);
	if (client.done)
		client.done(client.waiter, result, found);
}

static void tell_hub(struct server *server, enum letter_type type,
		     uint32_t number)
{
	struct blob *body = blob_create();

	blob_put_u32(body, number);
	post_send(server, post_own_hub(server), type, body);
}

static void call_off(struct name_request *request)
{
	if (request && request->is_waiting) {
		request->is_waiting = false;
		tell_hub(request->client.server, LETTER_CALL_OFF, request->id);
	}
}

void names_call_off(struct server *server, uint32_t request)
{
	call_off(find(server->names, request));
}

void names_forget(struct server *server, const void *waiter)
{
	if (!server->names)
		return;
	for (struct name_request *each = server->names->requests; each;
	     each = each->hh.next) {
		if (each->client.waiter == waiter) {
			each->client.done = NULL;
			call_off(each);
		}
	}
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct reader body = letter->body;
	struct name_request *request = find(owner, take_u32(&body));
	uint32_t result = take_u32(&body);
	struct name found;

	if (letter->type != LETTER_NAME_RESULT || !request || body.failed ||
	    result >= NAME_RESULT_COUNT)
		return;
	found = name_decode(&body);
	finish(owner, request, result, body.failed ? NULL : &found);
}

static void tell_if_left(struct names *names, uint32_t task)
{
	struct server *server = names->server;
	struct publisher *publisher = &names->publishers[task];

	if (publisher->program &&
	    roster_is_past(server->roster, task, publisher->protocol,
			   publisher->program)) {
		publisher->program = 0;
		tell_hub(server, LETTER_RANK_LEFT, server->own->ranks[task]);
	}
}

static void review(void *owner)
{
	struct names *names = owner;
	struct server *server = names->server;
	struct name_request *request, *next;

	for (uint32_t task = 0; task < server->own->rank_count; task++)
		tell_if_left(names, task);
	HASH_ITER(hh, names->requests, request, next) {
		if (request->refusal)
			finish(names, request, request->refusal, NULL);
		else if (roster_is_past(server->roster, request->client.task,
					request->client.protocol,
					request->program))
			call_off(request);
	}
}

static void destroy(void *owner)
{
	struct names *names = owner;
	struct name_request *request, *next;

	HASH_ITER(hh, names->requests, request, next) {
		request->client.done = NULL;
		finish(names, request, NAME_NOT_FOUND, NULL);
	}
	names->server->names = NULL;
	free(names->publishers);
	free(names);
}

static struct names *names_of(struct server *server)
{
	struct names *names = server->names;

	if (names)
		return names;
	names = server->names = must_calloc(1, sizeof(*names));
	names->server = server;
	names->publishers = must_calloc(server->own->rank_count,
					sizeof(*names->publishers));
	server_add_service(server, &(struct front){ .owner = names,
						    .review = review,
						    .destroy = destroy });
	post_listen(server, &(struct post_listener){ .owner = names,
						     .letter = on_letter });
	return names;
}

static struct name_request *add_request(const struct name_client *client)
{
	struct names *names = names_of(client->server);
	struct name_request *request = must_calloc(1, sizeof(*request));

	request->id = names->next_id++;
	request->client = *client;
	request->program = roster_program(client->server->roster, client->task,
					  client->protocol);
	HASH_ADD(hh, names->requests, id, sizeof(request->id), request);
	tell_if_left(names, client->task);
	return request;
}

static uint32_t refuse(const struct name_client *client, enum name_result why)
{
	struct name_request *request = add_request(client);

	request->refusal = why;
	server_review_soon(client->server);
	return request->id;
}

static bool is_valid_key(const char *key)
{
	return *key && strlen(key) <= NAME_KEY_MAX;
}

static void sign(struct label *label, const struct name_client *client)
{
	label->step = client->server->job->step_id;
	label->rank = client->server->own->ranks[client->task];
	label->host = client->server->own->name;
}

static struct blob *start_letter(const struct name_request *request)
{
	struct blob *body = blob_create();

	blob_put_u32(body, request->id);
	return body;
}

static uint32_t submit(const struct name_request *request,
		       enum letter_type type, struct blob *body)
{
	struct server *server = request->client.server;

	post_send(server, post_own_hub(server), type, body);
	return request->id;
}

uint32_t names_publish(const struct name_client *client, struct name name)
{
	struct name_request *request;
	struct blob *body;

	if (!is_valid_key(name.label.key) || name.value.size > NAME_VALUE_MAX)
		return refuse(client, NAME_TOO_LARGE);
	request = add_request(client);
	client->server->names->publishers[client->task] =
		(struct publisher){ client->protocol, request->program };
	sign(&name.label, client);
	body = start_letter(request);
	name_encode(&name, body);
	return submit(request, LETTER_PUBLISH, body);
}

uint32_t names_lookup(const struct name_client *client, struct search search)
{
	struct name_request *request;
	struct blob *body;

	if (!is_valid_key(search.label.key))
		return refuse(client, NAME_NOT_FOUND);
	request = add_request(client);
	request->is_waiting = search.kind == SEARCH_WAITING;
	sign(&search.label, client);
	body = start_letter(request);
	search_encode(&search, body);
	return submit(request, LETTER_LOOKUP, body);
}

uint32_t names_unpublish(const struct name_client *client, const char *key)
{
	struct name_request *request = add_request(client);
	struct blob *body = start_letter(request);

	blob_put_u32(body, client->server->own->ranks[client->task]);
	blob_put_string(body, key);
	return submit(request, LETTER_UNPUBLISH, body);
}

struct name name_of_text(const char *key, const char *text)
{
	return (struct name){ .label.key = key,
			      .is_text = true,
			      .value = reader_of(text, strlen(text) + 1) };
}

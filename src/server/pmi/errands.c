/* The commands that the job's services answer: names and spawning. */
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/number.h"
#include "server/names.h"
#include "server/pmi/session.h"
#include "server/spawn/spawner.h"

enum {
	/* One for each thread of a rank, and far more. */
	ERRANDS_MAX = 1024,
};

struct pmi_errand {
	struct pmi_errand *prev, *next;
	struct pmi_session *session;
	uint32_t program;
	enum pmi_wire wire;
	const char *command;
	/* NULL if the request had none. */
	char *thread;
};

static uint32_t program_of(const struct pmi_session *session)
{
	return roster_program(session->server->roster, session->task,
			      PROTOCOL_PMI);
}

/* NULL if the request has been refused. */
static struct pmi_errand *start_errand(struct pmi_session *session,
				       const struct pmi_request *request,
				       const char *command, const char *problem)
{
	const char *thread = pmi_field(request, "thrid");
	struct pmi_errand *errand;

	if (session->errand_count == ERRANDS_MAX)
		problem = "too_many_waits";
	if (problem) {
		pmi_session_send(session,
				 pmi_reply_to(request, command, problem));
		return NULL;
	}
	errand = must_calloc(1, sizeof(*errand));
	*errand = (struct pmi_errand){
		.session = session,
		.program = program_of(session),
		.wire = request->wire,
		.command = command,
		.thread = thread ? must_strdup(thread) : NULL,
	};
	DL_APPEND(session->errands, errand);
	session->errand_count++;
	return errand;
}

static void free_errand(struct pmi_session *session, struct pmi_errand *errand)
{
	DL_DELETE(session->errands, errand);
	session->errand_count--;
	free(errand->thread);
	free(errand);
}

static struct pmi_reply start_reply(const struct pmi_errand *errand,
				    const char *problem)
{
	struct pmi_reply reply =
		pmi_reply_start(errand->wire, errand->command, problem);

	if (errand->thread)
		pmi_reply_add(&reply, "thrid", errand->thread);
	return reply;
}

/* The task's next program must not get the answers to this one's questions. */
static void end_errand(struct pmi_errand *errand, struct pmi_reply reply)
{
	struct pmi_session *session = errand->session;

	if (roster_is_past(session->server->roster, session->task, PROTOCOL_PMI,
			   errand->program))
		blob_drop(reply.text);
	else
		pmi_session_send(session, reply);
	free_errand(session, errand);
}

void pmi_forget_errands(struct pmi_session *session)
{
	while (session->errands) {
		names_forget(session->server, session->errands);
		spawner_forget(session->server, session->errands);
		free_errand(session, session->errands);
	}
}

/* What PMIx has published may not fit this wire, or a client's buffer. */
static const char *check_port(enum pmi_wire wire, const struct name *found)
{
	const char *port = (const char *)found->value.data;

	if (!found->is_text || (wire == PMI_WIRE_1 && strpbrk(port, " \t\n")))
		return "port_is_not_text";
	return strlen(port) < (wire == PMI_WIRE_1 ? PMI1_VALUE_MAX
						  : PMI_VALUE_MAX)
		       ? NULL
		       : "value_too_long";
}

static void answer_name(void *waiter, enum name_result result,
			const struct name *found)
{
	static const char *const problems[NAME_RESULT_COUNT] = {
		[NAME_NOT_FOUND] = "service_not_found",
		[NAME_DUPLICATE] = "service_already_published",
		[NAME_TOO_LARGE] = "value_too_long",
		[NAME_NO_ROOM] = "too_many_names",
	};
	struct pmi_errand *errand = waiter;
	const char *problem =
		found ? check_port(errand->wire, found) : problems[result];
	struct pmi_reply reply = start_reply(errand, problem);

	if (found && !problem) {
		const char *port = (const char *)found->value.data;

		/* MPICH's PMI-2 client reads the one, and Slurm's the other. */
		if (errand->wire == PMI_WIRE_2) {
			pmi_reply_add(&reply, "found", "TRUE");
			pmi_reply_add(&reply, "value", port);
		}
		pmi_reply_add(&reply, "port", port);
	}
	end_errand(errand, reply);
}

static const char *service_in(const struct pmi_request *request)
{
	return pmi_field_or(
		request, request->wire == PMI_WIRE_1 ? "service" : "name", "");
}

/* Its waiter is NULL if the request has been refused. */
static struct name_client start_naming(struct pmi_session *session,
				       const struct pmi_request *request,
				       const char *command, const char *problem)
{
	if (!*service_in(request))
		problem = "service_missing";
	return (struct name_client){
		.server = session->server,
		.task = session->task,
		.protocol = PROTOCOL_PMI,
		.done = answer_name,
		.waiter = start_errand(session, request, command, problem),
	};
}

void pmi_run_publish(struct pmi_session *session,
		     const struct pmi_request *request, const char *reply)
{
	const char *port = pmi_field(request, "port");
	struct name_client client = start_naming(session, request, reply,
						 port ? NULL : "port_missing");

	if (client.waiter)
		names_publish(&client, name_of_text(service_in(request), port));
}

void pmi_run_unpublish(struct pmi_session *session,
		       const struct pmi_request *request, const char *reply)
{
	struct name_client client = start_naming(session, request, reply, NULL);

	if (client.waiter)
		names_unpublish(&client, service_in(request));
}

void pmi_run_lookup(struct pmi_session *session,
		    const struct pmi_request *request, const char *reply)
{
	struct name_client client = start_naming(session, request, reply, NULL);

	if (client.waiter)
		names_lookup(&client, (struct search){ .label.key = service_in(
							       request) });
}

/* Whether the key is one of the two wires' names, and then a number. */
static bool is_item(const char *key, const char *one, const char *other)
{
	size_t length = strcspn(key, "0123456789");

	return key[length] &&
	       ((length == strlen(one) && !memcmp(key, one, length)) ||
		(length == strlen(other) && !memcmp(key, other, length)));
}

/* Or another word that says nothing new of a program. */
static bool is_count(const char *key)
{
	static const char *const keys[] = {
		"argc",	      "argcnt",	     "info_num", "infokeycount", "mcmd",
		"preput_num", "spawnssofar", "thrid",	 "totspawns"
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

static void take_info(struct spawn_app *app, const char *key, const char *value)
{
	if (!strcmp(key, "host") || !strcmp(key, "hosts"))
		spawn_set(&app->hosts, value);
	else if (!strcmp(key, "hostfile"))
		spawn_set(&app->host_file, value);
	else if (!strcmp(key, "wdir"))
		spawn_set(&app->wdir, value);
	else if (!strcmp(key, "path"))
		spawn_set(&app->path, value);
	else if (!strcmp(key, "env"))
		spawn_app_setenv_lines(app, value);
}

/* Every client sends a list's items in order, and a key before its value. */
static void read_spawn(struct spawn *spawn, const struct pmi_request *request)
{
	struct spawn_app *app = NULL;
	const char *info_key = "";
	bool is_garbled = false;
	uint32_t count, stated = 0, found = 0;

	for (size_t i = 0; i < request->field_count; i++) {
		const char *key = request->fields[i].key;
		const char *value = request->fields[i].value;

		if ((!strcmp(key, "argcnt") || !strcmp(key, "argc")) &&
		    parse_u32(value, &count))
			stated += count;
		found += is_item(key, "arg", "argv");
		if (!strcmp(key, "mcmd") || !strcmp(key, "subcmd"))
			app = spawn_add_app(spawn);
		if (is_item(key, "preput_key_", "ppkey") ||
		    is_item(key, "preput_val_", "ppval"))
			texts_add(&spawn->preputs, value);
		else if (!app)
			continue;
		else if (!strcmp(key, "nprocs") || !strcmp(key, "maxprocs"))
			parse_u32(value, &app->count);
		else if (!strcmp(key, "execname") || !strcmp(key, "subcmd") ||
			 is_item(key, "arg", "argv"))
			texts_add(&app->argv, value);
		else if (is_item(key, "info_key_", "infokey"))
			info_key = value;
		else if (is_item(key, "info_val_", "infoval"))
			take_info(app, info_key, value);
		else if (!is_count(key))
			is_garbled = true;
	}
	/* Clients do not escape what looks like their wire's own words. */
	if (is_garbled || stated != found)
		spawn->flaw =
			"its MPI library has garbled an argument, as with a semicolon or a line break";
}

static void answer_spawn(void *waiter, enum spawn_result result,
			 const char *name)
{
	static const char *const problems[SPAWN_RESULT_COUNT] = {
		[SPAWN_INVALID] = "invalid_spawn",
		[SPAWN_IMPOSSIBLE] = "cannot_place_children",
		[SPAWN_FAILED] = "cannot_start_children",
	};
	struct pmi_errand *errand = waiter;
	struct pmi_reply reply = start_reply(errand, problems[result]);

	if (name && errand->wire == PMI_WIRE_2)
		pmi_reply_add(&reply, "jobid", name);
	end_errand(errand, reply);
}

void pmi_run_spawn(struct pmi_session *session,
		   const struct pmi_request *request, const char *reply)
{
	struct spawn_caller caller = { .task = session->task,
				       .protocol = PROTOCOL_PMI,
				       .done = answer_spawn };
	uint32_t total = 0, so_far = 0;

	parse_u32(pmi_field(request, "totspawns"), &total);
	parse_u32(pmi_field(request, "spawnssofar"), &so_far);
	if (so_far <= 1) {
		spawn_clear(&session->spawn);
		session->spawn_size = 0;
	}
	for (size_t i = 0; i < request->field_count; i++)
		session->spawn_size += strlen(request->fields[i].key) +
				       strlen(request->fields[i].value);
	if (session->spawn_size <= SPAWN_SIZE_MAX)
		read_spawn(&session->spawn, request);
	else
		session->spawn.flaw = SPAWN_TOO_LARGE;
	if (so_far < total)
		return;
	caller.waiter = start_errand(session, request, reply, NULL);
	if (caller.waiter)
		spawner_ask(session->server, &caller, &session->spawn);
	spawn_clear(&session->spawn);
}

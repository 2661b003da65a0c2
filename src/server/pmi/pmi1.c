/* The commands of PMI-1.1 and 1.2. */
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "common/offer.h"
#include "server/pmi/session.h"
#include "server/spawn/spawner.h"

enum {
	NAME_MAX_LENGTH = 64,
	/* What is advertised, so that a whole put fits in a client's line. */
	KEY_MAX_LENGTH = 64,
};

/* In a step that ends, the rank waits: told of an error, it might run alone. */
static void refuse(struct pmi_session *session,
		   const struct pmi_request *request, const char *command,
		   enum offer spoken)
{
	struct server *server = session->server;
	struct report why = report_not_offered(server->own->name, spoken,
					       server->job->withheld);

	if (server_report(server, &why))
		pmi_session_send(session,
				 pmi_reply_to(request, command, "not_offered"));
}

/* A PMI-2 client, too, starts with this line. */
static void run_init(struct pmi_session *session,
		     const struct pmi_request *request, const char *command)
{
	struct roster *roster = session->server->roster;
	uint32_t version = 0;
	struct pmi_reply reply;
	enum offer spoken;
	bool known;

	parse_u32(pmi_field(request, "pmi_version"), &version);
	known = version == 1 || version == 2;
	spoken = version == 1 ? OFFER_PMI1 : OFFER_PMI2;
	if (known && (session->server->job->withheld & spoken)) {
		refuse(session, request, command, spoken);
		return;
	}
	/*
	 * MPICH says it again for each MPI session, and finalizes only at exit.
	 */
	if (known && !roster_is_active(roster, session->task, PROTOCOL_PMI))
		roster_init(roster, session->task, PROTOCOL_PMI);
	reply = pmi_reply_to(request, command,
			     known ? NULL : "unknown_version");
	pmi_reply_add_number(&reply, "pmi_version", version == 1 ? 1 : 2);
	/* MPICH 5 says 1.1, and uses the group barrier if it hears 1.2. */
	pmi_reply_add_number(&reply, "pmi_subversion", version == 1 ? 2 : 0);
	pmi_session_send(session, reply);
}

static void run_get_maxes(struct pmi_session *session,
			  const struct pmi_request *request,
			  const char *command)
{
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add_number(&reply, "kvsname_max", NAME_MAX_LENGTH);
	pmi_reply_add_number(&reply, "keylen_max", KEY_MAX_LENGTH);
	pmi_reply_add_number(&reply, "vallen_max", PMI1_VALUE_MAX);
	pmi_session_send(session, reply);
}

static void run_get_appnum(struct pmi_session *session,
			   const struct pmi_request *request,
			   const char *command)
{
	const struct server *server = session->server;
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add_number(
		&reply, "appnum",
		server->apps.app_of[server->own->ranks[session->task]]);
	pmi_session_send(session, reply);
}

static void run_get_universe_size(struct pmi_session *session,
				  const struct pmi_request *request,
				  const char *command)
{
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add(&reply, "size",
		      pmi_job_attribute(session->service, session->task,
					"universeSize", PMI1_VALUE_MAX));
	pmi_session_send(session, reply);
}

static void run_get_my_kvsname(struct pmi_session *session,
			       const struct pmi_request *request,
			       const char *command)
{
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add(&reply, "kvsname", session->server->name);
	pmi_session_send(session, reply);
}

static void run_get(struct pmi_session *session,
		    const struct pmi_request *request, const char *command)
{
	const char *key = pmi_field_or(request, "key", "");
	const char *value = pmi_get(session->service, session->task, key);
	const char *problem = NULL;
	struct pmi_reply reply;

	/* vallen_max counts the terminator. */
	if (!value && !strncmp(key, "PMI_", strlen("PMI_")))
		value = pmi_job_attribute(session->service, session->task, key,
					  PMI1_VALUE_MAX - 1);
	if (!value)
		problem = "key_not_found";
	else if (strchr(value, '\n'))
		problem = "value_has_a_newline";
	reply = pmi_reply_to(request, command, problem);
	if (!problem)
		pmi_reply_add(&reply, "value", value);
	pmi_session_send(session, reply);
}

static void answer_barrier(void *owner, const struct pmi_caller *caller,
			   const struct pmi_answer *answer)
{
	struct pmi_reply reply =
		pmi_reply_start(PMI_WIRE_1, "barrier_out", answer->problem);

	if (caller->token)
		pmi_reply_add(&reply, "tag", caller->token);
	pmi_session_send(owner, reply);
}

/* Reads "WORLD", "NODE" or "1,5,6", up to a colon. Empty when malformed. */
static struct rankset read_group(const struct server *server, const char *text)
{
	uint32_t rank_count = server->job->layout.rank_count;
	size_t length = strcspn(text, ":");
	const char *end = text + length;
	struct rankset members = { 0 };
	bool valid = true;
	size_t count = 0;
	uint32_t *ranks;

	if (!strncmp(text, "WORLD", strlen("WORLD")))
		return rankset_of_all(rank_count);
	ranks = must_calloc(length + server->own->rank_count, sizeof(*ranks));
	if (!strncmp(text, "NODE", strlen("NODE"))) {
		count = server->own->rank_count;
		memcpy(ranks, server->own->ranks, count * sizeof(*ranks));
		text = end;
	}
	while (text < end && valid) {
		valid = scan_u32(&text, &ranks[count]) &&
			ranks[count++] < rank_count;
		text += *text == ',';
	}
	if (valid)
		members = rankset_of(ranks, count);
	free(ranks);
	return members;
}

static void run_barrier(struct pmi_session *session,
			const struct pmi_request *request, const char *command)
{
	const char *group = pmi_field_or(request, "group", "WORLD");
	const char *colon = strchr(group, ':');
	struct pmi_caller caller = { .task = session->task,
				     .answer = answer_barrier,
				     .owner = session };
	uint32_t tag = 0;

	if (colon) {
		caller.token = colon + 1;
		tag = (uint32_t)strtol(caller.token, NULL, 10);
	}
	pmi_barrier(session->service, &caller,
		    read_group(session->server, group), tag);
}

/* Our own, from the plugin in a spawned task, before its program runs. */
static void run_newborn(struct pmi_session *session,
			const struct pmi_request *request, const char *command)
{
	spawner_hear_task(session->server, session->task,
			  pmi_field(request, "error_msg"));
	pmi_session_send(session, pmi_reply_to(request, command, NULL));
}

const struct pmi_command pmi1_commands[] = {
	{ "get", "get_result", run_get, false },
	{ "put", "put_result", pmi_run_put, false },
	{ "barrier_in", "barrier_out", run_barrier, false },
	{ "init", "response_to_init", run_init, true },
	{ "get_maxes", "maxes", run_get_maxes, false },
	{ "get_appnum", "appnum", run_get_appnum, false },
	{ "get_universe_size", "universe_size", run_get_universe_size, false },
	{ "get_my_kvsname", "my_kvsname", run_get_my_kvsname, false },
	{ "finalize", "finalize_ack", pmi_run_finalize, false },
	{ "abort", NULL, pmi_run_abort, true },
	{ "publish_name", "publish_result", pmi_run_publish, false },
	{ "unpublish_name", "unpublish_result", pmi_run_unpublish, false },
	{ "lookup_name", "lookup_result", pmi_run_lookup, false },
	{ "spawn", "spawn_result", pmi_run_spawn, false },
	{ "newborn", "newborn_ack", run_newborn, true },
	{ NULL, "unknown_command", NULL, false },
};

#include "server/pmi/session.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* It is echoed, and a reply's length must fit in six digits. */
	THREAD_ID_MAX = 64
};

struct pmi_reply pmi_reply_to(const struct pmi_request *request,
			      const char *command, const char *problem)
{
	struct pmi_reply reply =
		pmi_reply_start(request->wire, command, problem);
	const char *thread = pmi_field(request, "thrid");

	if (thread)
		pmi_reply_add(&reply, "thrid", thread);
	return reply;
}

void pmi_session_send(struct pmi_session *session, struct pmi_reply reply)
{
	struct blob *bytes = pmi_reply_finish(&reply);

	session->write(session->owner, blob_reader(bytes));
	blob_drop(bytes);
}

void pmi_run_put(struct pmi_session *session, const struct pmi_request *request,
		 const char *reply)
{
	const char *key = pmi_field(request, "key");
	const char *value = pmi_field(request, "value");
	const char *problem = key && value ? pmi_put(session->service,
						     session->task, key, value)
					   : "key_or_value_missing";

	pmi_session_send(session, pmi_reply_to(request, reply, problem));
}

void pmi_run_finalize(struct pmi_session *session,
		      const struct pmi_request *request, const char *reply)
{
	roster_finalize(session->server->roster, session->task, PROTOCOL_PMI);
	pmi_session_send(session, pmi_reply_to(request, reply, NULL));
}

/* Neither wire answers an abort. */
void pmi_run_abort(struct pmi_session *session,
		   const struct pmi_request *request, const char *reply)
{
	const char *code = pmi_field_or(request, "exitcode", "1");
	const char *message = pmi_field_or(request, "error_msg", "");

	message = pmi_field_or(request, "msg", message);
	message = pmi_field_or(request, "message", message);
	/* MPICH always says just this. */
	if (!strcmp(message, "abort"))
		message = "";
	roster_abort(session->server->roster, session->task, PROTOCOL_PMI,
		     (int)strtol(code, NULL, 10), message);
	if (session->aborted)
		session->aborted(session->owner);
}

/* False when the request names no command. */
static bool run(struct pmi_session *session, const struct pmi_request *request)
{
	const struct pmi_command *command =
		request->wire == PMI_WIRE_1 ? pmi1_commands : pmi2_commands;
	const char *name = pmi_field(request, "cmd");
	const char *problem = NULL;

	if (request->wire == PMI_WIRE_1 && !request->field_count)
		return true;
	if (request->wire == PMI_WIRE_1 &&
	    !strcmp(request->fields[0].key, "mcmd"))
		name = request->fields[0].value;
	if (!name || strlen(pmi_field_or(request, "thrid", "")) > THREAD_ID_MAX)
		return false;
	while (command->name && strcmp(command->name, name))
		command++;
	if (!command->run)
		problem = "not_supported";
	else if (!command->before_init &&
		 !roster_is_active(session->server->roster, session->task,
				   PROTOCOL_PMI))
		problem = "not_initialized";
	if (problem)
		pmi_session_send(session, pmi_reply_to(request, command->reply,
						       problem));
	else
		command->run(session, request, command->reply);
	return true;
}

bool pmi_session_feed(struct pmi_session *session, struct reader bytes)
{
	struct server *server = session->server;
	enum pmi_parse_result result;
	struct pmi_request request;
	struct report complaint;

	pmi_input_add(&session->input, bytes);
	do {
		result = pmi_input_next(&session->input, &request);
	} while (result == PMI_PARSED && run(session, &request));
	if (result == PMI_NEED_MORE)
		return true;
	complaint = report_make(
		roster_is_active(server->roster, session->task, PROTOCOL_PMI)
			? REPORT_FATAL
			: REPORT_NOTICE,
		1, "rank %u on %s wrote %s to PMI_FD",
		server->own->ranks[session->task], server->own->name,
		result == PMI_TOO_LONG ? "a request over the limit of 16 MiB"
				       : "something other than PMI");
	server_report(server, &complaint);
	return false;
}

void pmi_session_clear(struct pmi_session *session)
{
	pmi_forget_errands(session);
	spawn_clear(&session->spawn);
	pmi_input_clear(&session->input);
}

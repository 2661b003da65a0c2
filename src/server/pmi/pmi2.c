/* The commands of PMI-2, with Slurm's ring. */
#include <stdlib.h>
#include <strings.h>

#include "server/pmi/session.h"

static uint32_t rank_of(const struct pmi_session *session)
{
	return session->server->own->ranks[session->task];
}

static void run_fullinit(struct pmi_session *session,
			 const struct pmi_request *request, const char *command)
{
	const struct server *server = session->server;
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add_number(&reply, "pmi-version", 2);
	pmi_reply_add_number(&reply, "pmi-subversion", 0);
	pmi_reply_add_number(&reply, "rank", rank_of(session));
	pmi_reply_add_number(&reply, "size", server->job->layout.rank_count);
	pmi_reply_add_number(&reply, "appnum",
			     server->apps.app_of[rank_of(session)]);
	if (server->job->spawn) {
		char *parent =
			must_format(NAMESPACE_FORMAT, server->job->job_id,
				    server->job->spawn->parent_step);

		pmi_reply_add(&reply, "spawner-jobid", parent);
		free(parent);
	}
	pmi_reply_add(&reply, "debugged", "FALSE");
	pmi_reply_add(&reply, "pmiverbose", "FALSE");
	pmi_session_send(session, reply);
}

static void run_job_getid(struct pmi_session *session,
			  const struct pmi_request *request,
			  const char *command)
{
	struct pmi_reply reply = pmi_reply_to(request, command, NULL);

	pmi_reply_add(&reply, "jobid", session->server->name);
	pmi_session_send(session, reply);
}

static void send_found(struct pmi_session *session, struct pmi_reply reply,
		       const char *value)
{
	pmi_reply_add(&reply, "found", value ? "TRUE" : "FALSE");
	if (value)
		pmi_reply_add(&reply, "value", value);
	pmi_session_send(session, reply);
}

static void run_get(struct pmi_session *session,
		    const struct pmi_request *request, const char *command)
{
	send_found(session, pmi_reply_to(request, command, NULL),
		   pmi_get(session->service, session->task,
			   pmi_field_or(request, "key", "")));
}

/* A client's buffer of PMI_VALUE_MAX also holds the terminator. */
static void run_get_job_attribute(struct pmi_session *session,
				  const struct pmi_request *request,
				  const char *command)
{
	send_found(session, pmi_reply_to(request, command, NULL),
		   pmi_job_attribute(session->service, session->task,
				     pmi_field_or(request, "key", ""),
				     PMI_VALUE_MAX - 1));
}

static void run_put_node_attribute(struct pmi_session *session,
				   const struct pmi_request *request,
				   const char *command)
{
	const char *problem =
		pmi_put_node_attribute(session->service, session->task,
				       pmi_field_or(request, "key", ""),
				       pmi_field_or(request, "value", ""));

	pmi_session_send(session, pmi_reply_to(request, command, problem));
}

static struct pmi_caller caller_of(struct pmi_session *session,
				   const struct pmi_request *request,
				   pmi_answer_fn *answer)
{
	return (struct pmi_caller){ .task = session->task,
				    .token = pmi_field(request, "thrid"),
				    .answer = answer,
				    .owner = session };
}

static struct pmi_reply start_late_reply(const struct pmi_caller *caller,
					 const char *command,
					 const struct pmi_answer *answer)
{
	struct pmi_reply reply =
		pmi_reply_start(PMI_WIRE_2, command, answer->problem);

	if (caller->token)
		pmi_reply_add(&reply, "thrid", caller->token);
	return reply;
}

static void answer_node_attribute(void *owner, const struct pmi_caller *caller,
				  const struct pmi_answer *answer)
{
	send_found(
		owner,
		start_late_reply(caller, "info-getnodeattr-response", answer),
		answer->values[0]);
}

static void run_get_node_attribute(struct pmi_session *session,
				   const struct pmi_request *request,
				   const char *command)
{
	struct pmi_caller caller =
		caller_of(session, request, answer_node_attribute);

	pmi_get_node_attribute(
		session->service, &caller, pmi_field_or(request, "key", ""),
		!strcasecmp(pmi_field_or(request, "wait", ""), "TRUE"));
}

static void answer_fence(void *owner, const struct pmi_caller *caller,
			 const struct pmi_answer *answer)
{
	pmi_session_send(
		owner, start_late_reply(caller, "kvs-fence-response", answer));
}

static void run_fence(struct pmi_session *session,
		      const struct pmi_request *request, const char *command)
{
	struct pmi_caller caller = caller_of(session, request, answer_fence);

	pmi_barrier(session->service, &caller,
		    rankset_of_all(session->server->job->layout.rank_count), 0);
}

static void answer_ring(void *owner, const struct pmi_caller *caller,
			const struct pmi_answer *answer)
{
	struct pmi_reply reply =
		start_late_reply(caller, "ring-response", answer);

	if (!answer->problem) {
		pmi_reply_add_number(&reply, "ring-count", rank_of(owner));
		pmi_reply_add(&reply, "ring-left", answer->values[0]);
		pmi_reply_add(&reply, "ring-right", answer->values[1]);
	}
	pmi_session_send(owner, reply);
}

static void run_ring(struct pmi_session *session,
		     const struct pmi_request *request, const char *command)
{
	struct pmi_caller caller = caller_of(session, request, answer_ring);

	pmi_ring(session->service, &caller,
		 pmi_field_or(request, "ring-left", ""),
		 pmi_field_or(request, "ring-right", ""));
}

const struct pmi_command pmi2_commands[] = {
	{ "kvs-get", "kvs-get-response", run_get, false },
	{ "kvs-put", "kvs-put-response", pmi_run_put, false },
	{ "kvs-fence", "kvs-fence-response", run_fence, false },
	{ "fullinit", "fullinit-response", run_fullinit, false },
	{ "job-getid", "job-getid-response", run_job_getid, false },
	{ "info-getjobattr", "info-getjobattr-response", run_get_job_attribute,
	  false },
	{ "info-putnodeattr", "info-putnodeattr-response",
	  run_put_node_attribute, false },
	{ "info-getnodeattr", "info-getnodeattr-response",
	  run_get_node_attribute, false },
	{ "ring", "ring-response", run_ring, false },
	{ "finalize", "finalize-response", pmi_run_finalize, false },
	{ "abort", NULL, pmi_run_abort, true },
	{ "spawn", "spawn-response", pmi_run_spawn, false },
	{ "job-connect", "job-connect-response", NULL, false },
	{ "job-disconnect", "job-disconnect-response", NULL, false },
	{ "name-publish", "name-publish-response", pmi_run_publish, false },
	{ "name-unpublish", "name-unpublish-response", pmi_run_unpublish,
	  false },
	{ "name-lookup", "name-lookup-response", pmi_run_lookup, false },
	{ NULL, "unknown-response", NULL, false },
};

/* One task's conversation on PMI_FD: bytes in, bytes out, no I/O. */
#ifndef WIREUP_PMI_SESSION_H
#define WIREUP_PMI_SESSION_H

#include "server/pmi/request.h"
#include "server/pmi/service.h"

/* The owner fills in the first six fields and zeroes the rest. */
struct pmi_session {
	struct server *server;
	struct pmi_service *service;
	uint32_t task;
	void (*write)(void *owner, struct reader bytes);
	/* May be NULL. */
	void (*aborted)(void *owner);
	void *owner;

	struct pmi_input input;
	/* So far: PMI-1 sends a request for each of its programs. */
	struct spawn spawn;
	size_t spawn_size;
	/* Requests that the job's services have yet to answer. */
	struct pmi_errand *errands;
	uint32_t errand_count;
};

/*
 * False when the bytes are not PMI, which it reports: the channel must close.
 */
bool pmi_session_feed(struct pmi_session *session, struct reader bytes);
void pmi_session_clear(struct pmi_session *session);

/* What follows is for the two sets of commands. */

struct pmi_command {
	const char *name;
	/* The reply's command. */
	const char *reply;
	/* NULL for a command that is known and not supported. */
	void (*run)(struct pmi_session *session,
		    const struct pmi_request *request, const char *reply);
	bool before_init;
};

/* Each ends with a command without a name. */
extern const struct pmi_command pmi1_commands[];
extern const struct pmi_command pmi2_commands[];

/* Starts a reply that carries the request's thread id, if it has one. */
struct pmi_reply pmi_reply_to(const struct pmi_request *request,
			      const char *command, const char *problem);
void pmi_session_send(struct pmi_session *session, struct pmi_reply reply);

/* The commands that are alike on both wires. */
void pmi_run_put(struct pmi_session *session, const struct pmi_request *request,
		 const char *reply);
void pmi_run_finalize(struct pmi_session *session,
		      const struct pmi_request *request, const char *reply);
void pmi_run_abort(struct pmi_session *session,
		   const struct pmi_request *request, const char *reply);
/* These are answered later, and are in errands.c. */
void pmi_run_publish(struct pmi_session *session,
		     const struct pmi_request *request, const char *reply);
void pmi_run_unpublish(struct pmi_session *session,
		       const struct pmi_request *request, const char *reply);
void pmi_run_lookup(struct pmi_session *session,
		    const struct pmi_request *request, const char *reply);
void pmi_run_spawn(struct pmi_session *session,
		   const struct pmi_request *request, const char *reply);
void pmi_forget_errands(struct pmi_session *session);

#endif

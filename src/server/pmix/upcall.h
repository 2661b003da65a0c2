/*
 * What libpmix asks of its host. It asks on its own thread, which only copies
 * each request into a mailbox for the server's.
 */
#ifndef WIREUP_PMIX_UPCALL_H
#define WIREUP_PMIX_UPCALL_H

#include "server/pmix/release.h"
#include "server/server.h"

enum upcall_kind {
	UPCALL_FINALIZE,
	UPCALL_ABORT,
	UPCALL_FENCE,
	UPCALL_FETCH,
	/* From the tap: libpmix has stored a connection's first commit. */
	UPCALL_COMMIT,
	/* From the tap: a rank has sent a fence, or a get to a neighbour. */
	UPCALL_ENTERING,
	UPCALL_ASKING,
	/* Runs by itself: see upcall_post_work(). */
	UPCALL_WORK,
};

/* Ranks are valid in the step. */
struct upcall {
	struct upcall *prev, *next;
	enum upcall_kind kind;
	uint32_t rank;
	/* An abort's. */
	int code;
	/* An abort's message, or the key that a fetch needs; never NULL. */
	char *text;
	/* Empty when one of them is not in the step. */
	struct rankset members;
	bool lost_member;
	struct reader data;
	/* 0 for none. */
	uint32_t timeout_s;

	pmix_op_cbfunc_t done;
	pmix_modex_cbfunc_t done_with_data;
	void (*work)(void *context);
	void *context;
	char *own_data;
};

/* What a service's PMIx front is opened with, just before libpmix starts. */
struct pmix_host {
	struct server *server;
	/* For it to fill in its callbacks. */
	pmix_server_module_t *module;
	/* The one that libpmix serves; 0 until it has started. */
	uint32_t program;
};

/* There is one libpmix in a process, and so one mailbox. */
pmix_server_module_t *
upcalls_open(const struct server *server,
	     void (*handle)(void *owner, struct upcall *upcall), void *owner);
/* Handles all that has been posted. */
void upcalls_drain(void);
/* After libpmix has stopped. */
void upcalls_close(void);

/* These four are for libpmix's thread. */
/* The server's thread runs it, in its turn, unless libpmix is stopped first. */
void upcall_post_work(void (*work)(void *context), void *context);
void upcall_post_commit(uint32_t rank);
void upcall_post_waiting(bool in_fence);
/* Those of this step. Empty when one of them is not in the job. */
struct rankset upcall_members(const pmix_proc_t *procs, size_t count);

/* Each answers libpmix, and frees the upcall. */
void upcall_finish(struct upcall *upcall, pmix_status_t status);
void upcall_finish_with(struct upcall *upcall, struct blob *storage,
			struct reader data);

#endif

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
	/* Its message; never NULL. */
	char *text;

	pmix_op_cbfunc_t done;
	void (*work)(void *context);
	void *context;
};

/* What a service's PMIx front is opened with, just before libpmix starts. */
struct pmix_host {
	struct server *server;
	struct archive *archive;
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

/*
 * For libpmix's thread. The server's runs it, in its turn, unless libpmix is
 * stopped first.
 */
void upcall_post_work(void (*work)(void *context), void *context);

/* Answers libpmix, and frees the upcall. */
void upcall_finish(struct upcall *upcall, pmix_status_t status);

#endif

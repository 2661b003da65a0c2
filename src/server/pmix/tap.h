/*
 * Stands between a client and libpmix, which gets a socket pair in place of the
 * client's connection. The server answers some requests itself, overhears some,
 * and passes on the rest.
 */
#ifndef WIREUP_PMIX_TAP_H
#define WIREUP_PMIX_TAP_H

#include "server/pmix/dialect.h"
#include "server/pmix/line.h"
#include "server/pmix/sweep.h"
#include "server/server.h"

struct tap;

/* It lasts as long as its calls do. */
struct client {
	/* NULL once it has gone. */
	struct line *line;
	/* A tool that has no rank's name counts as task 0's. */
	uint32_t task;
	bool is_nameless;
	/* Of its libpmix. */
	uint32_t release;
	bool full_width;
	/* For answers.c: by rank, the last commit that it has been sent. */
	uint32_t *sent;
	uint32_t sent_in_program;
	struct sweep sweep;
	char *swept_key;
	uint32_t references;
};

/* A request. It lasts until it is answered or dropped. */
struct call {
	enum call_kind kind;
	struct client *client;
	/* The client's. */
	uint32_t task, release;
	/* Its processes and its key are in the content. */
	struct libpmix_request request;
	struct call_content content;
	/* Only until the handler returns. */
	struct reader body;
	/* Of one that is overheard: the client is not sent libpmix's reply. */
	bool is_withheld;
	/* That reply, or NULL if the client has gone. */
	struct blob *reply;
	uint32_t tag;
};

struct tap_setup {
	struct loop *loop;
	struct client client;
	/* How much libpmix says before its first message. */
	size_t welcome_size;
	void *owner;
	/* libpmix has read all that the client sent, and has hung up. */
	void (*closed)(void *owner);
};

/* Takes over the client's socket, and our end of libpmix's. */
struct tap *tap_create(const struct tap_setup *setup, int client_fd,
		       int libpmix_fd);
void tap_destroy(struct tap *tap);
/* The bytes that wait for the client. */
size_t tap_unread(const struct tap *tap);

typedef void call_handler(void *owner, struct call *call);

/* Before libpmix starts. Handlers get only calls that are well formed. */
void taps_divert(enum call_kind kind, call_handler *handle, void *owner);
/* Leaves to libpmix those of a diverted kind that `is_ours` turns down. */
void taps_limit(enum call_kind kind, bool (*is_ours)(const struct call *call));
/*
 * libpmix gets these, after `sending` has seen and may have changed the body.
 * `replied` comes after its reply, or when the client has gone.
 */
void taps_overhear(enum call_kind kind, call_handler *sending,
		   call_handler *replied);

bool call_is_of_a_rank(const struct call *call);
/* Returns the line, for the rest of the reply; or NULL if the client has gone.
 */
struct line *call_begin_reply(const struct call *call, pmix_status_t status);
/* Takes over the reply, and drops the call. */
void call_answer(struct call *call, struct blob *reply);
void call_finish(struct call *call, pmix_status_t status);
void call_drop(struct call *call);
/* Fails one that is overheard, and that libpmix has not answered. */
void call_preempt(struct call *call, pmix_status_t status);

#endif

/*
 * The fences and gets that local ranks have sent and libpmix has not answered.
 * libpmix tells its host of a fence only once all local members are in it, and
 * of a get between local ranks never, so it would hide that a rank waits for a
 * dead neighbour. The tap watches its reads and writes. It corrects a reply
 * that calls a failed fence a success, as libpmix 4.2.9 to 6.1 do for all but
 * the first of its local ranks. And it lets the server answer a request in
 * libpmix's place, whose own reply it then drops.
 */
#ifndef WIREUP_PMIX_TAP_H
#define WIREUP_PMIX_TAP_H

#include "server/pmix/dialect.h"
#include "server/server.h"

struct tap;

struct tapped_request {
	uint32_t task;
	bool is_fence;
	/* For a get, the one rank that is asked. */
	struct rankset members;
	bool has_timeout;
	uint64_t since_ms;
	/* A fence that libpmix has passed on, with all local members in it. */
	bool is_with_host;
};

/* A request that libpmix never acts on. It lasts until it is answered. */
struct call {
	enum call_kind kind;
	uint32_t task;
	/* Of the rank's libpmix. */
	uint32_t release;
	struct call_content content;
	/* For CALL_PULL: libpmix's, or NULL if the rank has gone. */
	struct blob *reply;

	struct blob *body;
	uint64_t connection;
	uint32_t tag;
};

typedef void call_handler(void *owner, struct call *call);

/* On libpmix's thread: whether each member on this node has an open fence. */
bool taps_all_are_in_fence(const struct rankset *members);

/* On the server's thread, as all below. */
void taps_open(const struct server *server);
/* Before libpmix gets the descriptor. */
struct tap *tap_attach(int fd, uint32_t task);
/* With a descriptor that lasts until tap_detach(), for the server's answers. */
void tap_introduce(struct tap *tap, int own_fd, uint32_t release);
void tap_detach(struct tap *tap);

/* Before libpmix starts. It gets only calls that are well formed. */
void taps_divert(enum call_kind kind, call_handler *handle, void *owner);
/* Takes over the reply. */
void call_answer(struct call *call, struct blob *reply);
/* For one that was only overheard, and is handled after libpmix's reply. */
void call_drop(struct call *call);
/* The status must be from 0 to -64. */
void call_finish(struct call *call, pmix_status_t status);

/* Before libpmix is told that a fence has succeeded. */
void taps_pass_fence(const struct rankset *members);

/* While it is on, each new request brings an upcall. */
void taps_notify(bool on);
/* libpmix's thread is held up meanwhile, so `visit` must not wait for it. */
void taps_visit(void (*visit)(void *owner,
			      const struct tapped_request *request),
		void *owner);
/* From `visit`: answers PMIX_ERR_UNREACH. */
void tapped_request_refuse(const struct tapped_request *request);

#endif

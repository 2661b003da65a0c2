/*
 * The fences and gets that local ranks have sent and libpmix has not answered.
 * libpmix tells its host of a fence only once all local members are in it, and
 * of a get between local ranks never, so it would hide that a rank waits for a
 * dead neighbour. The tap watches its reads and writes. It changes only a reply
 * that calls a failed fence a success, as libpmix 4.2.9 to 6.1 do for all but
 * the first of its local ranks.
 */
#ifndef WIREUP_PMIX_TAP_H
#define WIREUP_PMIX_TAP_H

#include "server/server.h"

struct tap;

struct tapped_request {
	uint32_t task;
	bool is_fence;
	/* For a get, the one rank that is asked. */
	struct rankset members;
	bool has_timeout;
	uint64_t since_ms;
};

/* On libpmix's thread: whether each member on this node has an open fence. */
bool taps_all_are_in_fence(const struct rankset *members);

/* On the server's thread, as all below. */
void taps_open(const struct server *server);
/* Before libpmix gets the descriptor. */
struct tap *tap_attach(int fd, uint32_t task);
void tap_detach(struct tap *tap);

/* Before libpmix is told that a fence has succeeded. */
void taps_pass_fence(const struct rankset *members);

/* While it is on, each new request brings an upcall. */
void taps_notify(bool on);
/* libpmix's thread is held up meanwhile, so `visit` must not wait for it. */
void taps_visit(void (*visit)(void *owner,
			      const struct tapped_request *request),
		void *owner);

#endif

/*
 * Stands between the PMIx port and libpmix. A connection passes when the kernel
 * says that it is the job's user's, its greeting has arrived whole and names a
 * local rank, and the owner admits that rank. The user's tools pass unasked.
 */
#ifndef WIREUP_PMIX_GATE_H
#define WIREUP_PMIX_GATE_H

#include "server/pmix/release.h"
#include "server/server.h"

struct gate;

struct gate_setup {
	struct server *server;
	void *owner;
	/* Once, before the user's first connection is accepted. */
	void (*first_call)(void *owner);
	/* False holds the connection, until gate_reconsider(). */
	bool (*admit)(void *owner, uint32_t task,
		      enum libpmix_encoding encoding);
	/* libpmix is done with a connection that was admitted. */
	void (*closed)(void *owner, uint32_t task);
	/* Before that, if it has no other, not even a tool's. */
	void (*deserted)(void *owner);
};

/* Takes over the listener. */
struct gate *gate_create(const struct gate_setup *setup, int listener);
void gate_destroy(struct gate *gate);
/* Asks again about each connection that is held. */
void gate_reconsider(struct gate *gate);
/* The most bytes that wait for a client of the tasks that are marked. */
size_t gate_most_unread(const struct gate *gate, const bool *tasks);

#endif

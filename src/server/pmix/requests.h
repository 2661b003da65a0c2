/*
 * The fences and fetches of this node's PMIx ranks that wait for other nodes.
 */
#ifndef WIREUP_PMIX_REQUESTS_H
#define WIREUP_PMIX_REQUESTS_H

#include "server/pmix/upcall.h"

/* The owner fills in the first three fields and zeroes the rest. */
struct requests {
	struct server *server;
	/* A fence of all ranks has completed. */
	void (*world_fenced)(void *owner);
	void *owner;

	struct request *waiting;
	uint32_t next_id;
};

/* Each takes over the upcall. */
void requests_fence(struct requests *requests, struct upcall *upcall,
		    uint32_t program);
void requests_fetch(struct requests *requests, struct upcall *upcall,
		    uint32_t program);

/* Takes a MESSAGE_FETCHED. False when it is malformed. */
bool requests_take_answer(struct requests *requests, struct blob *message);
/* Fails those that are overdue or in vain. Returns whether any is left. */
bool requests_tick(struct requests *requests);
void requests_cancel_all(struct requests *requests);

#endif

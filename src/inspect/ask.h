/*
 * Reaches a running step from outside. The inquiry goes through slurmd, which
 * vouches for the user, to any of the step's nodes and from there to its hub.
 * The hub calls back, and proves a secret that came with the inquiry.
 */
#ifndef WIREUP_ASK_H
#define WIREUP_ASK_H

#include "common/blob.h"
#include "glue/release.h"

/* Asks a step's hub to call this host. */
struct inquiry {
	const char *socket_path;
	const uint8_t *secret;
	uint16_t port;
	/* NULL for a census. */
	struct blob *purpose;
};

/* Blocks. Returns whether any of the nodes took it. */
bool inquiry_deliver(const struct inquiry *inquiry, host_list_t to);

/* Returns the socket of the hub's call; or -1, with why not. */
int ask_for_call(uint32_t job_id, uint32_t step_id, const char *nodes,
		 struct blob *purpose, const char **problem);
/* A census; or NULL, with why not. */
struct blob *ask_step(uint32_t job_id, uint32_t step_id, const char *nodes,
		      const char **problem);

#endif

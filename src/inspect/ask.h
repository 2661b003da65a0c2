/*
 * Gets a census of a running step. The inquiry goes through slurmd, which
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

/* NULL, with why not, if there is no answer. */
struct blob *ask_step(uint32_t job_id, uint32_t step_id, const char *nodes,
		      const char **problem);

#endif

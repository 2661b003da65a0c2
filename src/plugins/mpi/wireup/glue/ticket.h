/*
 * How the hub's port and the step's secret reach the nodes: as a variable of
 * the launch message, which each node removes before any task starts.
 */
#ifndef WIREUP_TICKET_H
#define WIREUP_TICKET_H

#include <errno.h>

#include "common/wire.h"

enum {
	/* In place of an errno: the secret would not stay secret. */
	TICKET_WITHHELD = ENOTSUP,
	/* Likewise: no srun stays to hold a hub. */
	TICKET_ASYNC = ESRCH,
};

#define TICKET_WITHHELD_TEXT                                                   \
	"srun --container needs Slurm 23.02 or later for MPI"

struct ticket {
	/* 0 when the hub could not start, with the cause as an errno. */
	uint32_t hub_port;
	uint32_t hub_error;
	uint32_t tracing;
	/* srun's standard input is /dev/null. */
	uint32_t null_input;
	uint8_t secret[SECRET_SIZE];
	/* The ranks that the allocation has room for; 0 if unknown. */
	uint32_t universe_size;
	/* The request that spawned the step, or NULL. Root does not read it. */
	char *spawn_text;
};

/* In srun. Takes the protocol version of the step's oldest slurmd. */
bool ticket_would_leak(uint16_t slurm_protocol);
void ticket_put(const struct ticket *ticket, char ***env);
/*
 * Removes it from `env`. False when it is missing or malformed. The caller
 * frees `spawn_text` either way.
 */
bool ticket_take(struct ticket *ticket, char **env);

#endif

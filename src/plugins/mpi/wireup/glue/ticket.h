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

struct ticket {
	/* 0 when the hub could not start, with the cause as an errno. */
	uint32_t hub_port;
	uint32_t hub_error;
	uint32_t tracing;
	uint8_t secret[SECRET_SIZE];
};

void ticket_put(const struct ticket *ticket, char ***env);
/* Removes it from `env`. False when it is missing or malformed. */
bool ticket_take(struct ticket *ticket, char **env);

#endif

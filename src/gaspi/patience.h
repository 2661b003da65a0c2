/*
 * A connectionless provider puts a first message off for ever, and does not
 * tell a firewall from a stopped peer. This is the limit that it lacks.
 */
#ifndef WIREUP_GASPI_PATIENCE_H
#define WIREUP_GASPI_PATIENCE_H

#include "gaspi/engine.h"

struct patience {
	int64_t spent, last_try;
};

/* After each try in vain. In the end it loses the rank. Needs the lock. */
void patience_spend(struct patience *patience, unsigned int rank);

/* Whether this rank runs under a debugger, so that others should wait on. */
bool patience_is_owed(void);

#endif

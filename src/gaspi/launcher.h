/* The step, through libwireup. Once progress runs, all this needs the lock. */
#ifndef WIREUP_GASPI_LAUNCHER_H
#define WIREUP_GASPI_LAUNCHER_H

#include <wireup.h>

#include "gaspi/engine.h"

extern struct wireup *launcher;

/* Fills in who and where we are. */
gaspi_return_t launcher_join(void);
/* Collective: agrees on the secret, and hands out the sockets' names. */
gaspi_return_t launcher_exchange(uint64_t socket_name, int timeout);
uint64_t launcher_socket_of(unsigned int rank);
bool launcher_is_debugged(unsigned int rank);
/* Turns a result of libwireup's into GASPI's, and prints a failure. */
gaspi_return_t launcher_check(int result, gaspi_return_t failure);

/* For when wireup_fd is readable. */
void launcher_serve(void);

/*
 * Each starts its work, which launcher_serve carries on, and returns
 * GASPI_TIMEOUT until that has ended. The barrier is for one use.
 */
gaspi_return_t launcher_kill(unsigned int rank);
gaspi_return_t launcher_barrier(void);

void launcher_leave(void);

#endif

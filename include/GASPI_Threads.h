/*
 * A team of threads within one rank, for programs written for GPI-2. Set its
 * size, start the other members, and have every member register.
 */
#ifndef WIREUP_GASPI_THREADS_H
#define WIREUP_GASPI_THREADS_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The processors that the caller may run on. */
gaspi_return_t gaspi_threads_get_num_cores(gaspi_int *count);

/* A team of count threads, the caller included. */
gaspi_return_t gaspi_threads_init_user(unsigned int count);
/* A team with a thread for each processor. */
gaspi_return_t gaspi_threads_init(gaspi_int *count);
gaspi_return_t gaspi_threads_get_total(gaspi_int *count);
/* Dissolves the team. Its threads run on. */
gaspi_return_t gaspi_threads_term(void);

/* Starts a detached thread. */
gaspi_return_t gaspi_threads_run(void *(*function)(void *), void *argument);
/* Makes the caller a member. Ids count from 0, in the order of the calls. */
gaspi_return_t gaspi_threads_register(gaspi_int *id);
/* Gives -1 to a thread that is no member. */
gaspi_return_t gaspi_threads_get_tid(gaspi_int *id);

/* A barrier of the team. */
void gaspi_threads_sync(void);
/* A barrier of the teams of all ranks in a group. */
gaspi_return_t gaspi_threads_sync_all(gaspi_group_t group,
				      gaspi_timeout_t timeout);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

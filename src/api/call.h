/* A request to the launcher that is answered later, on libpmix's thread. */
#ifndef WIREUP_API_CALL_H
#define WIREUP_API_CALL_H

#include <pmix.h>
#include <stdatomic.h>
#include <stdbool.h>

/*
 * A call cannot be cancelled, and it outlives the step if an MPI library keeps
 * libpmix running. So it holds its own arguments, and its last owner frees it.
 */
struct call {
	atomic_int owners;
	atomic_bool ended;
	pmix_status_t status; /* valid once it has ended */
	int fd;
	pmix_info_t flag;
	size_t proc_count;
	pmix_proc_t procs[];
};

/* The eventfd is written to when the call ends. NULL after an error. */
struct call *call_create(int eventfd, size_t proc_count);

/* Takes what the non-blocking PMIx function has returned. */
void call_started(struct call *call, pmix_status_t status);

/* The PMIx callback, whose argument is the call. */
void call_end(pmix_status_t status, void *argument);

bool call_has_ended(const struct call *call);

/* Takes NULL too. */
void call_release(struct call *call);

/* Reports a status as "cannot ACTION: ...". */
int call_error(const char *action, pmix_status_t status);

#endif

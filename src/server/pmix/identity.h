/*
 * libpmix refuses a client that states another uid or gid than the job's, as
 * one in a user namespace does. The gate has had the kernel's word on who
 * calls, so libpmix reads each greeting with the job's ids put in.
 */
#ifndef WIREUP_PMIX_IDENTITY_H
#define WIREUP_PMIX_IDENTITY_H

#include <stdint.h>
#include <sys/types.h>

/* The credential of libpmix's "native" security module. */
struct identity {
	uid_t uid;
	gid_t gid;
};

/* Rewrites what follows a greeting's header, unless it is of another form. */
void identity_restate(uint8_t *body, size_t size, struct identity identity);

#endif

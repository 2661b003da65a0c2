/* The namespaces of the job's other steps in libpmix, and gets from them. */
#ifndef WIREUP_PMIX_FOREIGN_H
#define WIREUP_PMIX_FOREIGN_H

#include "server/pmix/upcall.h"

/* Takes over the gets that name another namespace. */
void foreign_open(const struct pmix_host *host);
/* Tells libpmix of a step whose layout is known, unless it has been told. */
void foreign_register(uint32_t step);
/* Appends what a rank here gives a fence of several steps. */
void foreign_contribute(uint32_t rank, bool collects, struct blob *data);
/* Keeps what that has collected, for later gets. Holds the storage. */
void foreign_keep(struct blob *storage, struct reader collected);
/* As a program ends: the next may meet other programs under those names. */
void foreign_forget_all(void);

#endif

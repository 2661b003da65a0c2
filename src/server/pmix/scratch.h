/* A program's private folder, in which MPI libraries keep their files. */
#ifndef WIREUP_PMIX_SCRATCH_H
#define WIREUP_PMIX_SCRATCH_H

#include "server/server.h"

/* With a folder for each local rank. Exits if it cannot. */
char *scratch_create(const struct server *server);
/* The caller frees it. */
char *scratch_of_rank(const char *scratch, uint32_t rank);
/* Removes all that is in it, and frees the name. */
void scratch_destroy(char *scratch);

#endif

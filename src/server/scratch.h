/* Private folders, in which MPI libraries keep their files. */
#ifndef WIREUP_SCRATCH_H
#define WIREUP_SCRATCH_H

#include "common/job.h"

/* Makes the step's, unless we have. One that was there before is an error. */
bool scratch_create_top(const struct job *job);
/* Makes a program's, with one for each local rank. Exits if it cannot. */
char *scratch_create(const struct job *job, uint32_t program);
/* The caller frees it. */
char *scratch_of_rank(const char *scratch, uint32_t rank);
/* With all that is in it. */
void scratch_remove(const char *folder);

#endif

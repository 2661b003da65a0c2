/* What the actor's two files for libpmix share. */
#ifndef ACTOR_PMIX_H
#define ACTOR_PMIX_H

#include <pmix.h>

extern pmix_proc_t self;

const char *problem_of(pmix_status_t status);
pmix_proc_t proc_of(pmix_rank_t rank);
/* Returns how many directives that was: 0 or 1. */
size_t add_timeout(pmix_info_t *info);

const char *use_service(const char *action, const char *argument);

#endif

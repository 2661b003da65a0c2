/* The ranks that have died while the step goes on, and killing one. */
#ifndef WIREUP_API_DEATHS_H
#define WIREUP_API_DEATHS_H

#include <pmix.h>
#include <stdbool.h>

struct deaths;

/* The eventfd is written to for each death, and for each answer to a kill. */
int deaths_watch(const pmix_proc_t *self, int size, int eventfd,
		 struct deaths **result);
void deaths_destroy(struct deaths *deaths);

int deaths_count(const struct deaths *deaths);
bool deaths_include(const struct deaths *deaths, int rank);

/* The next rank that the caller has not been told of, or -1. */
int deaths_take(struct deaths *deaths);

/* A death or an answer has come since deaths_take last returned -1. */
bool deaths_have_news(const struct deaths *deaths);

/* Starts or continues to kill a rank: -EAGAIN until the launcher answers. */
int deaths_kill(struct deaths *deaths, int rank);

#endif

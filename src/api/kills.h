/* Requests to the launcher to kill a rank. */
#ifndef WIREUP_API_KILLS_H
#define WIREUP_API_KILLS_H

#include <pmix.h>
#include <stdbool.h>

struct kills {
	struct kill *pending;
};

/*
 * Starts or continues a request, and returns -EAGAIN until the launcher has
 * answered. The eventfd is written to when it does.
 */
int kills_request(struct kills *kills, const pmix_proc_t *victim, int eventfd);

bool kills_include(const struct kills *kills, int rank);

/* An answer has come since the last kills_acknowledge. */
bool kills_have_news(const struct kills *kills);
void kills_acknowledge(struct kills *kills);

void kills_clear(struct kills *kills);

#endif

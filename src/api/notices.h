/* What the launcher says of other ranks: who has died, and who gave us up. */
#ifndef WIREUP_API_NOTICES_H
#define WIREUP_API_NOTICES_H

#include <pmix.h>
#include <stdbool.h>

enum notice {
	NOTICE_DEATH,
	NOTICE_FAREWELL,
	NOTICE_KINDS,
};

struct notices;

/*
 * A farewell reaches the other rank's handle of the same number. The eventfd
 * is written to for each notice that comes.
 */
int notices_watch(const pmix_proc_t *self, int size, unsigned int handle,
		  int eventfd, struct notices **result);
void notices_destroy(struct notices *notices);

int notices_count(const struct notices *notices, enum notice kind);
bool notices_include(const struct notices *notices, enum notice kind, int rank);

/* The next rank that the caller has not been told of, or -1. */
int notices_take(struct notices *notices, enum notice kind);
bool notices_have_news(const struct notices *notices);

/* Does nothing if the rank is dead, or either of the two has said it before. */
int notices_send_farewell(struct notices *notices, int rank);

#endif

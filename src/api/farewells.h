/* Tells a rank through the launcher that we have given it up, and hears it. */
#ifndef WIREUP_API_FAREWELLS_H
#define WIREUP_API_FAREWELLS_H

#include <pmix.h>
#include <stdbool.h>

struct farewells;

/*
 * A farewell reaches the other rank's handle of the same number. The eventfd
 * is written to for each that comes.
 */
int farewells_watch(const pmix_proc_t *self, int size, unsigned int handle,
		    int eventfd, struct farewells **result);
void farewells_destroy(struct farewells *farewells);

/* Does nothing if either of the two has said it before. */
int farewells_send(struct farewells *farewells, int rank);

/* The next rank that has given us up, or -1. */
int farewells_take(struct farewells *farewells);
bool farewells_have_news(const struct farewells *farewells);

#endif

/*
 * The libraries that a program would get, found by the loader's rules. ldd is
 * no help here: it can run code of the file that it is given.
 */
#ifndef WIREUP_LIBRARIES_H
#define WIREUP_LIBRARIES_H

#include "doctor/binary.h"

struct library {
	struct library *prev, *next;
	/* As it was asked for. */
	char *name;
	/* NULL if it was not found. */
	struct binary *binary;
	/* Who first needed it; NULL for the program. */
	const struct library *needer;
};

struct libraries {
	/* The program, and then the rest in the order of loading. */
	struct library *list;
	bool follows_environment;
	/* What "ldconfig -p" prints. */
	char *cache;
};

/* Takes over `program`. LD_PRELOAD and LD_LIBRARY_PATH count if asked for. */
struct libraries libraries_of(struct binary *program, bool follow_environment);
/*
 * Adds one as dlopen() would, if `caller` called it. NULL if it is not found.
 */
const struct binary *libraries_open(struct libraries *libraries,
				    const struct library *caller,
				    const char *name);
/* The first that is not found, or NULL. */
const struct library *libraries_missing(const struct libraries *libraries);
/* The first that has the name, or NULL. */
const struct binary *libraries_named(const struct libraries *libraries,
				     const char *name);
/* The first for which the test holds, or NULL. */
const struct library *libraries_first(const struct libraries *libraries,
				      bool (*test)(const struct binary *binary,
						   const char *text),
				      const char *text);
void libraries_clear(struct libraries *libraries);

#endif

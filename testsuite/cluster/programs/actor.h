/* What the actor needs of each protocol. A call returns an error's name, or
 * NULL. */
#ifndef ACTOR_H
#define ACTOR_H

#include <stdbool.h>
#include <stddef.h>

struct world {
	unsigned rank, size;
	/* For PMIx calls; 0 for none. */
	int timeout_s;
};

struct protocol {
	const char *name;
	const char *(*init)(struct world *world);
	const char *(*finalize)(void);
	void (*abort)(int code, const char *message);
	const char *(*put)(const char *key, const char *value);
	/* `ranks` is NULL for all. Only PMIx can leave the data out. */
	const char *(*fence)(const unsigned *ranks, size_t count, bool data);
	/* The caller frees the value. */
	const char *(*get)(unsigned rank, const char *key, char **value);
	/* Actions of this protocol alone; "unknown action" for any other. */
	const char *(*special)(const char *action, const char *argument);
};

extern const struct protocol pmix_protocol, pmi1_protocol, pmi2_protocol;

/* Reads a list such as "0,2-5". Returns how many; the caller frees them. */
size_t read_ranks(const char *text, unsigned **ranks);

#endif

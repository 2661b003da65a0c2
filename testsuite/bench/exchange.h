/* What exchange.c needs of a protocol. A call that fails ends the rank. */
#ifndef BENCH_EXCHANGE_H
#define BENCH_EXCHANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct protocol {
	const char *name;
	void (*init)(unsigned *rank, unsigned *size);
	void (*put)(unsigned round, const uint8_t *value, size_t size);
	void (*fence)(bool collect);
	/* Gets what a rank put in that round, and compares it. */
	bool (*has)(unsigned rank, unsigned round, const uint8_t *value,
		    size_t size);
	void (*finalize)(void);
	/* PMIx only: constructs a group of all ranks, or fences that list. */
	void (*meet)(unsigned size, bool as_group);
};

/* Those of this program. The last has no name. */
extern const struct protocol protocols[];

#endif

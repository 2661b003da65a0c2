#ifndef WIREUP_PORT_RANGE_H
#define WIREUP_PORT_RANGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	RESERVED_RANGES_MAX = 32
};

/* Zeroed means any port. */
struct port_range {
	uint16_t low, high;
};

/* Where one kind of listener of one step goes. */
struct port_plan {
	struct port_range range;
	/* The key that sets the range, for messages. */
	const char *key;
	/* Parts of the range that Slurm has set aside for the step. */
	struct port_range reserved[RESERVED_RANGES_MAX];
	uint32_t reserved_count;
};

/* Reads "LOW-HIGH". */
bool port_range_parse(const char *text, struct port_range *range);
/* The range of slurm.conf's MpiParams, which may be NULL; zeroed if none. */
struct port_range port_range_of_mpi_params(const char *params);
/* "LOW-HIGH", which the caller frees; NULL for a zeroed range. */
char *port_range_print(struct port_range range);
bool port_range_has(struct port_range range, uint32_t port);
/* The part of SrunPortRange for ranks: the rest stays free for sruns. */
struct port_range port_range_for_ranks(struct port_range srun_ports);

/*
 * Takes a list such as "12000-12003,12007", which may be NULL. It is the user's
 * word, so it is read only as far as it keeps to the plan's range.
 */
void port_plan_reserve(struct port_plan *plan, const char *list);
/* In words, for a message. The caller frees them. */
char *port_plan_describe(const struct port_plan *plan);
/* Its ranges, the reserved ones first, with commas. The caller frees them. */
char *port_plan_print(const struct port_plan *plan);

#endif

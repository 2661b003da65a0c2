/* Slurm, by way of its commands. */
#ifndef WIREUP_SLURM_H
#define WIREUP_SLURM_H

#include "doctor/child.h"

enum {
	RELEASE_SIZE = 16
};

/* The path of one of Slurm's programs, which the caller frees; or NULL. */
char *slurm_find(const char *program);
/* Takes the program's name and its arguments, ended by NULL. */
struct answer slurm_ask(const char *program, ...) __attribute__((sentinel));

/* Every node's NodeAddr, and one node's out of those. The caller frees both. */
char *slurm_list_addresses(void);
char *slurm_address_of(const char *addresses, const char *node);

/*
 * Copies a release such as 24.11.5 from the start of the text, less any -0rc1.
 */
bool release_scan(const char *text, char release[RELEASE_SIZE]);

/* Zeroed is empty. */
struct host_names {
	char **each;
	uint32_t count;
};

void host_names_add(struct host_names *names, const char *name);
/* From Slurm's notation. Returns what went wrong, for the caller to free. */
char *host_names_expand(struct host_names *names, const char *list);
/* In Slurm's notation and in their order. The caller frees it. */
char *host_names_join(const struct host_names *names);
/* For people: sorted, and cut if it is long. The caller frees it. */
char *host_names_print(const struct host_names *names);
void host_names_clear(struct host_names *names);

/*
 * Starts a step of the job with one task on each node, in their order, beside
 * any other steps. Each line of a task's starts with its number and ": ".
 */
struct child *slurm_start_step(const char *job, const struct host_names *nodes,
			       const char *mpi, const char *const *command);

#endif

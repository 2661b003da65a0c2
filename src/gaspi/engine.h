/*
 * What all parts of the library share. One lock guards the peers, their ops and
 * the fabric. Atomic fields may be read without it, which is how transfers
 * within a node go: see transfer.c.
 */
#ifndef WIREUP_GASPI_ENGINE_H
#define WIREUP_GASPI_ENGINE_H

#include <GASPI_types.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/alloc.h"
#include "gaspi/bell.h"

#define SECRET_SIZE 16
#define CACHE_LINE 64

/* The start of a rank's arena, by which its neighbours wake it. */
struct doorstep {
	_Alignas(CACHE_LINE) struct bell bell; /* all waits but passive ones */
	_Alignas(CACHE_LINE) atomic_uint mail; /* counts changes to rings */
	atomic_bool wants_knock;	       /* the progress thread sleeps */
	/* Reads as false once a dead rank's arena has been emptied. */
	_Alignas(CACHE_LINE) atomic_bool is_inhabited;
};

struct engine {
	atomic_bool running; /* from gaspi_proc_init to gaspi_proc_term */
	gaspi_config_t config;
	unsigned int rank, size;
	const int *node_ranks; /* ascending */
	unsigned int node_size;
	uint8_t secret[SECRET_SIZE]; /* known to the step's ranks alone */
	struct doorstep *doorstep;
	/* How to reach ranks of this node, and of others. */
	const struct carrier *near, *far;
	const struct device_paths *device_paths; /* NULL leaves only packets */
	atomic_uint news;			 /* counts announcements */
};

extern struct engine engine;

void engine_lock(void);
/* Also fails while another thread waits its turn, which pollers would take. */
bool engine_try_lock(void);
void engine_unlock(void);

/* Has the waiting threads look again. */
void engine_announce(void);

/* The rank's place among this node's, or -1. */
int engine_node_index(unsigned int rank);
bool engine_is_secret(const uint8_t *candidate);

/* A return code cannot name a cause: this does, on standard error. */
void engine_complain(const char *format, ...) PRINTF_LIKE(1, 2);

static inline gaspi_return_t check_running(void)
{
	return engine.running ? GASPI_SUCCESS : GASPI_ERR_NOINIT;
}

static inline gaspi_return_t check_rank(gaspi_rank_t rank)
{
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	return rank < engine.size ? GASPI_SUCCESS : GASPI_ERR_INV_RANK;
}

/* For a call that stores its result at `out`. */
static inline gaspi_return_t check_output(const void *out)
{
	if (!engine.running)
		return GASPI_ERR_NOINIT;
	return out ? GASPI_SUCCESS : GASPI_ERR_NULLPTR;
}

#endif

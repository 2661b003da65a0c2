/*
 * What the libwireup test programs share. Each is a table of scenarios, picked
 * by its first argument. FI_PROVIDER picks the provider, and CONNECTIONLESS=1
 * its type of endpoint.
 */
#ifndef FABRIC_RANK_H
#define FABRIC_RANK_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rdma/fi_endpoint.h>

#include "wireup.h"

#define TIMEOUT 20000

#define REQUIRE(condition)                                                     \
	((condition) ? (void)0 : rank_abort(#condition, __FILE__, __LINE__))

/* The call returns this code, and the error says this. */
#define REQUIRE_ERROR(call, code, text)                                        \
	REQUIRE((call) == (code) && strstr(wireup_error(), text))

/* A connectionless provider takes nothing until it has reached the peer. */
#define POST(rank, call)                                                       \
	do {                                                                   \
		double start_ = wall_ms();                                     \
		ssize_t rc_;                                                   \
                                                                               \
		while ((rc_ = (call)) == -FI_EAGAIN &&                         \
		       wall_ms() - start_ < TIMEOUT)                           \
			rank_drive(rank);                                      \
		REQUIRE(!rc_);                                                 \
	} while (0)

struct rank {
	struct wireup *wireup;
	int number;
	int size;
	struct fid_cq *cq;
};

struct scenario {
	const char *name;
	/* With a NULL start, the rank listens when run is called. */
	void (*start)(struct rank *rank);
	void (*run)(struct rank *rank);
};

/* Joins, runs a scenario, closes, and prints "rank N passed". */
int rank_main(int argc, char **argv, const struct scenario *scenarios);

_Noreturn void rank_abort(const char *condition, const char *file, int line);

/* A start, or a run, that is empty. */
void do_nothing(struct rank *rank);

/* The parts of rank_main. */
void rank_join(struct rank *rank);
void rank_bind_queue(struct rank *rank, enum fi_wait_obj wait);
void rank_open_provider(struct rank *rank);
void rank_open(struct rank *rank);
void rank_listen(struct rank *rank);
void rank_leave(struct rank *rank);

/* The type of endpoint to put in hints. */
enum fi_ep_type endpoint_type(void);

/* Lets the provider work for a moment. */
void rank_drive(struct rank *rank);

void rank_barrier(struct rank *rank);
struct wireup_peer rank_connect(struct rank *rank, int peer);
void rank_expect_event(struct rank *rank, enum wireup_event_type type,
		       int peer);
void rank_expect_no_event(struct rank *rank);

/* Waits for this many completions. */
void rank_complete(struct rank *rank, int count);

/* Trades one checked message with each of these connected peers. */
void rank_greet(struct rank *rank, const int *peers, int count);

/* Connects to both neighbours, and greets them. */
void rank_greet_ring(struct rank *rank);

/* Every rank but this one. The caller frees the list. */
int *rank_others(const struct rank *rank);

/* This process's TCP connections, but for PMIx's, which is on loopback. */
int count_connections(void);

/* Prints where this process listens, as "rank N listens on HOST PORT". */
void print_listener(const struct rank *rank);

/* Ranks share their folder, and so can meet outside the library. */
void make_file(const char *name);
void await_file(const char *name);

double wall_ms(void);
double cpu_ms(void);

#endif

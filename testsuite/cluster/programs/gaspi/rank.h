/*
 * A GASPI program that runs the scenarios named by its arguments, one after
 * another, and then prints "rank N passed".
 */
#ifndef GASPI_TEST_RANK_H
#define GASPI_TEST_RANK_H

#include <GASPI_Ext.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALL GASPI_GROUP_ALL
#define BLOCK GASPI_BLOCK
#define MIB (1024 * 1024UL)

#define REQUIRE(condition)                                                     \
	((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition, 0))
#define GIVES(expected, call)                                                  \
	check_at(__FILE__, __LINE__, #call, call, expected)
#define OK(call) GIVES(GASPI_SUCCESS, call)

/* Repeats a call for as long as it times out. */
#define INSIST(call)                                                           \
	do {                                                                   \
		gaspi_return_t rc_;                                            \
                                                                               \
		while ((rc_ = (call)) == GASPI_TIMEOUT)                        \
			usleep(50);                                            \
		OK(rc_);                                                       \
	} while (0)

struct scenario {
	const char *name;
	void (*run)(void);
};

/* Each ends with an empty entry. */
extern const struct scenario transfer_scenarios[], message_scenarios[],
	collective_scenarios[], check_scenarios[], life_scenarios[],
	loss_scenarios[], gpu_scenarios[];

extern gaspi_rank_t me, ranks, left, right;

_Noreturn void fail_at(const char *file, int line, const char *text, int got);
void check_at(const char *file, int line, const char *call, gaspi_return_t got,
	      gaspi_return_t expected);

void barrier(void);
/* Collective. A bound one is in the heap, where neighbours cannot map it. */
void *make_segment(gaspi_segment_id_t id, size_t size, bool bound);
/* Collective. */
void drop_segment(gaspi_segment_id_t id);
/* Waits for it, resets it, and returns its value. */
gaspi_notification_t take_notification(gaspi_segment_id_t segment,
				       gaspi_notification_id_t id);
/* A group of all ranks but one, not yet committed. */
gaspi_group_t group_without(int absent);
/* Waits for a file of that name. */
void await_go(void);
void in_threads(int count, void *(*run)(void *index));

void fill(void *memory, size_t size, unsigned int seed);
bool is_filled(const void *memory, size_t size, unsigned int seed);
double wall_ms(void);

#endif

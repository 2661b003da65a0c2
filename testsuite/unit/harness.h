/* Tests that register themselves with libcheck, and seeded randomness. */
#ifndef WIREUP_UNIT_HARNESS_H
#define WIREUP_UNIT_HARNESS_H

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "common/blob.h"

/*
 * Runs its body once for each of `seeds` seeds, and names the one that fails.
 */
#define SEEDED_TEST(name, seeds)                                               \
	static void name##_body(void);                                         \
	START_TEST(name)                                                       \
	{                                                                      \
		run_seeds(_i, name##_body, seeds);                             \
	}                                                                      \
	END_TEST                                                               \
	__attribute__((constructor)) static void name##_register(void)         \
	{                                                                      \
		register_test(name);                                           \
	}                                                                      \
	static void name##_body(void)

#define TEST(name) SEEDED_TEST(name, 1)

/* ck_assert() makes a system call even when it passes: this suits loops. */
#define EXPECT(condition)                                                      \
	do {                                                                   \
		if (!(condition))                                              \
			ck_abort_msg("expected %s", #condition);               \
	} while (0)

#define EXPECT_CONTAINS(text, part)                                            \
	ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

void register_test(const TTest *test);
void run_seeds(int test, void (*body)(void), uint32_t seeds);

/* For a test that replays one schedule many times. */
void random_restart(uint64_t state);
uint32_t random_below(uint32_t bound);
bool one_in(uint32_t odds);
/* From 0 to `most`, with every order of magnitude about as likely. */
size_t random_size(size_t most);
struct blob *random_blob(size_t size);
/* Takes the next bytes as one read might: at least one, if any is left. */
struct reader take_random_piece(struct reader *bytes);

bool same_bytes(struct reader a, struct reader b);

#endif

/* Atomics and passive messages. */
#include "rank.h"

#define THREADS 2
#define UPDATES 100
#define MESSAGES 1500
#define LONGEST 65535

/* Thread 0 never waits, so each of its calls is resumed many times. */
static void *update_rank_0(void *index)
{
	gaspi_timeout_t timeout = *(int *)index ? BLOCK : GASPI_TEST;
	gaspi_atomic_value_t old, guess = 0;

	for (int i = 0; i < UPDATES; i++)
		INSIST(gaspi_atomic_fetch_add(0, 0, 0, 1, &old, timeout));
	for (int done = 0; done < UPDATES / 4; guess = old) {
		INSIST(gaspi_atomic_compare_swap(0, 0, 0, guess, guess + 1,
						 &old, timeout));
		done += old == guess;
	}
	return NULL;
}

static void atomics(void)
{
	for (int bound = 0; bound < 2; bound++) {
		uint64_t *word = make_segment(0, sizeof(*word), bound);

		in_threads(THREADS, update_rank_0);
		barrier();
		REQUIRE(me ||
			*word == ranks * THREADS * (UPDATES + UPDATES / 4U));
		drop_segment(0);
	}
}

static size_t size_of(int number)
{
	return number % 100 == 99 ? LONGEST : 1 + number % 50;
}

static void receive_from_all(char *memory)
{
	int *counts = calloc(ranks, sizeof(*counts));

	for (int i = 0; i < (ranks - 1) * MESSAGES; i++) {
		gaspi_rank_t sender;
		int number;

		OK(gaspi_passive_receive(0, 0, &sender, LONGEST, BLOCK));
		number = counts[sender]++;
		REQUIRE(is_filled(memory, size_of(number), sender + number));
	}
	free(counts);
}

static void passive(void)
{
	char *memory = make_segment(0, LONGEST, false);

	for (int i = 0; me && i < MESSAGES; i++) {
		fill(memory, size_of(i), me + i);
		OK(gaspi_passive_send(0, 0, 0, size_of(i), BLOCK));
	}
	if (me == 0)
		receive_from_all(memory);
	drop_segment(0);
}

/* A receiver that does not receive stops its sender, and loses nothing. */
static void passive_limit(void)
{
	char *memory = make_segment(0, LONGEST, false);
	gaspi_return_t rc;
	gaspi_rank_t sender;
	int sent = 0;

	while (!(rc = gaspi_passive_send(0, 0, right, LONGEST, 20)))
		REQUIRE(++sent < 10);
	REQUIRE(rc == GASPI_TIMEOUT && sent);
	OK(gaspi_notify(0, right, 0, sent, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	sent = take_notification(0, 0);
	memory[0] = 1;
	GIVES(GASPI_ERR_INV_COMMSIZE,
	      gaspi_passive_receive(0, 0, &sender, 8, BLOCK));
	REQUIRE(memory[0] == 1);
	while (sent--) {
		OK(gaspi_passive_receive(0, 0, &sender, LONGEST, BLOCK));
		REQUIRE(sender == left);
	}
	GIVES(GASPI_TIMEOUT, gaspi_passive_receive(0, 0, &sender, LONGEST, 1));
	barrier();
	OK(gaspi_passive_send(0, 0, me, 8, BLOCK));
	OK(gaspi_passive_receive(0, 0, &sender, 8, BLOCK));
	REQUIRE(sender == me);
	drop_segment(0);
}

const struct scenario message_scenarios[] = {
	{ "atomics", atomics },
	{ "passive", passive },
	{ "passive-limit", passive_limit },
	{ 0 },
};

/*
 * Times GASPI calls between ranks 0 and 1, and checks what they moved. It uses
 * the standard's calls only, and is compiled once for each library.
 *
 *	client		each rank prints when it began, and had its first
 *segment
 *	client WORK...	rank 0 prints the microseconds of one operation of each
 */
#include <GASPI.h>
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "timing.h"

#define CHECK(call) check(call, #call)
#define ALL GASPI_GROUP_ALL
#define SEGMENT 0
#define QUEUE 0

/* The segment has two areas, of this many words each. */
#define WORDS (1024 * 1024 / 8)
#define OUT 0
#define IN (WORDS * 8UL)

#define SMALL_WINDOW 512
#define LARGE_WINDOW 16

static gaspi_rank_t rank, peer;
static uint64_t *out, *in;
static uint64_t batch; /* makes each batch's data differ from the last one's */
static long wrong;     /* words, in the present work */

static void check(gaspi_return_t result, const char *call)
{
	if (result != GASPI_SUCCESS)
		errx(1, "rank %d: %s returned %d", rank, call, result);
}

static void expect(uint64_t got, uint64_t expected)
{
	if (got != expected && !wrong++)
		warnx("rank %d: got %#lx in the place of %#lx", rank, got,
		      expected);
}

static uint64_t word_of(gaspi_rank_t owner, long index)
{
	return batch << 32 | index << 1 | owner;
}

static void expect_words(long count)
{
	for (long i = 0; i < count; i++)
		expect(in[i], word_of(peer, i));
}

static void drain(void)
{
	CHECK(gaspi_wait(QUEUE, GASPI_BLOCK));
}

static void notify(void)
{
	CHECK(gaspi_notify(SEGMENT, peer, 0, 1, QUEUE, GASPI_BLOCK));
}

static void await_notification(void)
{
	gaspi_notification_id_t id;
	gaspi_notification_t value;

	CHECK(gaspi_notify_waitsome(SEGMENT, 0, 1, &id, GASPI_BLOCK));
	CHECK(gaspi_notify_reset(SEGMENT, id, &value));
}

/* The ranks take turns, so an operation is one way of a round trip. */
static void notified_writes(long count)
{
	for (long i = 0; i < count; i++) {
		if (i % 2 != rank) {
			await_notification();
			expect(*in, word_of(peer, i % WORDS));
			continue;
		}
		CHECK(gaspi_write_notify(SEGMENT, OUT + i % WORDS * 8, peer,
					 SEGMENT, IN, 8, 0, 1, QUEUE,
					 GASPI_BLOCK));
		if (i / 2 % 128 == 127)
			drain();
	}
	drain();
}

static void passive_messages(long count)
{
	gaspi_rank_t sender;

	for (long i = 0; i < count; i++) {
		if (i % 2 == rank) {
			CHECK(gaspi_passive_send(SEGMENT, OUT + i % WORDS * 8,
						 peer, 8, GASPI_BLOCK));
			continue;
		}
		CHECK(gaspi_passive_receive(SEGMENT, IN, &sender, 8,
					    GASPI_BLOCK));
		expect(*in, word_of(sender, i % WORDS));
	}
}

/* The time runs until the target has said that all is there. */
static void stream_writes(long count, gaspi_size_t size, long window)
{
	if (rank == 1) {
		await_notification();
		notify();
		drain();
		return;
	}
	for (long i = 0; i < count; i++) {
		gaspi_offset_t at = i * size % (WORDS * 8UL);

		CHECK(gaspi_write(SEGMENT, OUT + at, peer, SEGMENT, IN + at,
				  size, QUEUE, GASPI_BLOCK));
		if (i % window == window - 1)
			drain();
	}
	notify();
	await_notification();
	drain();
}

static void small_writes(long count)
{
	stream_writes(count, 8, SMALL_WINDOW);
}

static void check_small_writes(long count)
{
	if (rank == 1)
		expect_words(count < WORDS ? count : WORDS);
}

static void large_writes(long count)
{
	stream_writes(count, WORDS * 8UL, LARGE_WINDOW);
}

static void check_large_writes(long count)
{
	if (rank == 1)
		expect_words(WORDS);
}

static void large_reads(long count)
{
	for (long i = 0; rank == 0 && i < count; i++) {
		CHECK(gaspi_read(SEGMENT, IN, peer, SEGMENT, OUT, WORDS * 8UL,
				 QUEUE, GASPI_BLOCK));
		if (i % LARGE_WINDOW == LARGE_WINDOW - 1)
			drain();
	}
	drain();
}

static void check_large_reads(long count)
{
	if (rank == 0)
		expect_words(WORDS);
}

static void atomics(long count)
{
	gaspi_atomic_value_t old;

	for (long i = 0; rank == 0 && i < count; i++) {
		CHECK(gaspi_atomic_fetch_add(SEGMENT, OUT, peer, 1, &old,
					     GASPI_BLOCK));
		expect(old, word_of(peer, 0) + i);
	}
}

static void barriers(long count)
{
	for (long i = 0; i < count; i++)
		CHECK(gaspi_barrier(ALL, GASPI_BLOCK));
}

static void allreduces(long count)
{
	for (long i = 0; i < count; i++) {
		long mine = i + rank, sum;

		CHECK(gaspi_allreduce(&mine, &sum, 1, GASPI_OP_SUM,
				      GASPI_TYPE_LONG, ALL, GASPI_BLOCK));
		expect(sum, 2 * i + 1);
	}
}

static const struct work {
	const char *name;
	void (*run)(long count);
	void (*check)(long count); /* what would take too long while timed */
} works[] = {
	{ "notify", notified_writes, NULL },
	{ "passive", passive_messages, NULL },
	{ "rate", small_writes, check_small_writes },
	{ "write", large_writes, check_large_writes },
	{ "read", large_reads, check_large_reads },
	{ "atomic", atomics, NULL },
	{ "barrier", barriers, NULL },
	{ "allreduce", allreduces, NULL },
};

/* Returns the slower rank's seconds. */
static double run_batch(const void *argument, long count)
{
	const struct work *work = argument;
	double start, mine, slower;

	batch++;
	for (long i = 0; i < WORDS; i++)
		out[i] = word_of(rank, i);
	barriers(1);
	start = now();
	work->run(count);
	mine = now() - start;
	CHECK(gaspi_allreduce(&mine, &slower, 1, GASPI_OP_MAX,
			      GASPI_TYPE_DOUBLE, ALL, GASPI_BLOCK));
	if (work->check)
		work->check(count);
	return slower;
}

static const struct work *find_work(const char *name)
{
	for (size_t i = 0; i < sizeof(works) / sizeof(*works); i++)
		if (!strcmp(works[i].name, name))
			return &works[i];
	errx(2, "no work is named %s", name);
}

/* Work that moved wrong data gets no figure. */
static bool measure(const struct work *work)
{
	double time = microseconds_each(run_batch, work);
	long all_wrong;

	CHECK(gaspi_allreduce(&wrong, &all_wrong, 1, GASPI_OP_SUM,
			      GASPI_TYPE_LONG, ALL, GASPI_BLOCK));
	wrong = 0;
	if (rank == 0 && all_wrong)
		warnx("%s: %ld words were wrong", work->name, all_wrong);
	else if (rank == 0)
		printf("%s %g\n", work->name, time);
	return !all_wrong;
}

int main(int argc, char **argv)
{
	double began = now();
	gaspi_pointer_t memory;
	bool failed = false;

	setlinebuf(stdout);
	CHECK(gaspi_proc_init(GASPI_BLOCK));
	CHECK(gaspi_segment_create(SEGMENT, 2 * IN, ALL, GASPI_BLOCK,
				   GASPI_MEM_INITIALIZED));
	if (argc == 1)
		printf("%.6f %.6f\n", began, now());
	CHECK(gaspi_proc_rank(&rank));
	CHECK(gaspi_segment_ptr(SEGMENT, &memory));
	peer = !rank;
	out = memory;
	in = out + WORDS;

	for (int i = 1; i < argc; i++)
		failed |= !measure(find_work(argv[i]));
	barriers(1);
	CHECK(gaspi_proc_term(GASPI_BLOCK));
	return failed;
}

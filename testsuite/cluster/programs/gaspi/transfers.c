/* Writes, reads and notifications round a ring of ranks. */
#include "rank.h"

#define HALF (3 * MIB)
#define THREADS 3

/* Either side of each change of path. */
static const size_t sizes[] = { 0,    1,     8,	     100,     8192,
				8193, 16385, 300001, HALF - 1 };
#define SIZES (sizeof(sizes) / sizeof(*sizes))

static void move_each_size(bool bound)
{
	char *memory = make_segment(0, 2 * HALF + 1, bound);

	for (size_t i = 0; i < SIZES; i++) {
		char *in = memory + HALF + 1;

		fill(memory, sizes[i], me + i);
		OK(gaspi_write_notify(0, 0, right, 0, HALF + 1, sizes[i], 7,
				      i + 1, 0, GASPI_TEST));
		REQUIRE(take_notification(0, 7) == i + 1);
		REQUIRE(is_filled(in, sizes[i], left + i) && !in[sizes[i]]);
		OK(gaspi_read_notify(0, HALF + 1, left, 0, 0, 0, 8, 1, BLOCK));
		take_notification(0, 8);
		barrier();
		memset(in, 0, sizes[i]);
		OK(gaspi_read_notify(0, HALF + 1, right, 0, 0, sizes[i], 8, 1,
				     BLOCK));
		take_notification(0, 8);
		REQUIRE(is_filled(in, sizes[i], right + i) && !in[sizes[i]]);
		INSIST(gaspi_wait(0, GASPI_TEST));
		OK(gaspi_wait(1, BLOCK));
		barrier();
	}
	drop_segment(0);
}

static void each_size(void)
{
	move_each_size(false);
	move_each_size(true);
}

/* The data goes to a bound segment, and its notification to a mapped one. */
static void lists(void)
{
	gaspi_segment_id_t own[SIZES] = { 0 }, other[SIZES];
	gaspi_offset_t offsets[SIZES] = { 0 };
	gaspi_size_t lengths[SIZES], total = 0;
	char *out, *in;

	for (size_t i = 0; i < SIZES; i++) {
		other[i] = 1;
		offsets[i] = total;
		total += lengths[i] = sizes[i];
	}
	out = make_segment(0, total, false);
	in = make_segment(1, total, true);
	for (int round = 0; round < 3; round++) {
		fill(out, total, me + round);
		OK(gaspi_write_list_notify(SIZES, own, offsets, right, other,
					   offsets, lengths, 0, 3, 9, 0,
					   BLOCK));
		REQUIRE(take_notification(0, 3) == 9);
		REQUIRE(is_filled(in, total, left + round));
		OK(gaspi_wait(0, BLOCK));
		memset(out, 0, total);
		OK(gaspi_read_list_notify(SIZES, own, offsets, right, other,
					  offsets, lengths, 0, 4, 0, BLOCK));
		take_notification(0, 4);
		REQUIRE(is_filled(out, total, me + round));
		OK(gaspi_wait(0, BLOCK));
		barrier();
	}
	drop_segment(0);
	drop_segment(1);
}

/* Small and large writes take different paths, but the later one wins. */
static void overwrites(void)
{
	const size_t large = 100000;
	char *memory = make_segment(0, 3 * large, false);

	for (int round = 0; round < 20; round++) {
		fill(memory, large, round);
		fill(memory + large, 64, round + 1);
		OK(gaspi_write(0, large, right, 0, 2 * large + 64, 64, 0,
			       BLOCK));
		OK(gaspi_write(0, 0, right, 0, 2 * large, large, 0, BLOCK));
		OK(gaspi_write(0, large, right, 0, 2 * large, 64, 0, BLOCK));
		OK(gaspi_wait(0, BLOCK));
		barrier();
		REQUIRE(is_filled(memory + 2 * large, 64, round + 1));
		REQUIRE(!memcmp(memory + 2 * large + 64, memory + 64,
				large - 64));
		barrier();
	}
	drop_segment(0);
}

static void *stream_on_own_queue(void *index)
{
	const size_t area = 40000;
	int id = *(int *)index;
	size_t out = 2 * id * area, in = out + area;
	char *memory;

	OK(gaspi_segment_ptr(0, (void **)&memory));
	for (unsigned int round = 0; round < 60; round++) {
		size_t size = round % 2 ? area : round + 1;

		fill(memory + out, size, me + id + round);
		OK(gaspi_write(0, out, right, 0, in, size, id, BLOCK));
		OK(gaspi_notify(0, right, id, round + 1, id, BLOCK));
		REQUIRE(take_notification(0, id) == round + 1);
		REQUIRE(is_filled(memory + in, size, left + id + round));
		OK(gaspi_notify(0, left, THREADS + id, 1, id, BLOCK));
		take_notification(0, THREADS + id);
		OK(gaspi_wait(id, BLOCK));
	}
	return NULL;
}

static void threads(void)
{
	make_segment(0, MIB, false);
	in_threads(THREADS, stream_on_own_queue);
	drop_segment(0);
}

/* It races on purpose: a call would make progress. */
__attribute__((no_sanitize("thread"))) static uint64_t
peek(const volatile uint64_t *word)
{
	return *word;
}

/* Rank 0 makes no call until the others are done with it, nor they after. */
static void serve_while_computing(bool bound)
{
	char *memory = make_segment(0, 2 * MIB, bound);
	uint64_t *done = (void *)(memory + MIB);
	gaspi_atomic_value_t old;

	fill(memory, MIB, me);
	barrier();
	if (me == 0) {
		while (peek(done) < ranks - 1U)
			usleep(1000);
		for (int rank = 1; rank < ranks; rank++)
			OK(gaspi_write(0, MIB, rank, 0, MIB, 8, 0, BLOCK));
	} else {
		OK(gaspi_read(0, 0, 0, 0, 0, MIB, 0, BLOCK));
		OK(gaspi_write(0, MIB, 0, 0, MIB + 8, 8, 0, BLOCK));
		OK(gaspi_wait(0, BLOCK));
		REQUIRE(is_filled(memory, MIB, 0));
		OK(gaspi_atomic_fetch_add(0, MIB, 0, 1, &old, BLOCK));
		while (!peek(done))
			usleep(1000);
		OK(gaspi_atomic_fetch_add(0, MIB, 0, 1, &old, BLOCK));
	}
	while (me == 0 && peek(done) < 2 * (ranks - 1U))
		usleep(1000);
	OK(gaspi_wait(0, BLOCK));
	drop_segment(0);
}

static void busy_target(void)
{
	serve_while_computing(false);
	serve_while_computing(true);
}

/* The refusal comes from the post or from the wait, by the path. */
static void require_refusal(gaspi_return_t posted)
{
	REQUIRE(posted == GASPI_ERR_INV_SEG ||
		(!posted && gaspi_wait(0, BLOCK) == GASPI_ERROR));
}

/* Memory that is no longer a segment is left alone, and the link survives. */
static void use_deleted(size_t size, bool was_used)
{
	char *freed = calloc(1, size), *source = make_segment(1, size, false);
	gaspi_notification_id_t id;
	gaspi_atomic_value_t old;
	gaspi_return_t rc;

	OK(gaspi_segment_use(0, freed, size, ALL, BLOCK, 0));
	if (was_used)
		OK(gaspi_write(1, 0, right, 0, 0, size, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	barrier();
	OK(gaspi_segment_delete(0));
	fill(freed, size, 5);
	fill(source, size, 6);
	barrier();
	rc = gaspi_write(1, 0, right, 0, 0, size, 0, BLOCK);
	if (!rc)
		OK(gaspi_notify(1, right, 0, 1, 0, BLOCK));
	require_refusal(rc);
	require_refusal(
		gaspi_read_notify(1, 0, right, 0, 0, size, 0, 0, BLOCK));
	GIVES(GASPI_ERR_INV_SEG,
	      gaspi_atomic_fetch_add(0, 0, right, 1, &old, BLOCK));
	OK(gaspi_notify(1, right, 1, 1, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	take_notification(1, 1);
	REQUIRE(is_filled(freed, size, 5) && is_filled(source, size, 6));
	GIVES(GASPI_TIMEOUT, gaspi_notify_waitsome(1, 0, 1, &id, GASPI_TEST));
	drop_segment(1);
	free(freed);
}

static void deleted(void)
{
	for (int was_used = 0; was_used < 2; was_used++) {
		use_deleted(64, was_used);
		use_deleted(MIB, was_used);
	}
}

/* One id, made anew with other sizes, and known only to the left neighbour. */
static void registration(void)
{
	for (gaspi_size_t round = 1; round < 4; round++) {
		gaspi_size_t size;
		char *memory;

		OK(gaspi_segment_alloc(9, round * 20000 + me, 0));
		OK(gaspi_segment_ptr(9, (void **)&memory));
		fill(memory, round * 10000, me);
		INSIST(gaspi_segment_register(9, left, GASPI_TEST));
		barrier();
		OK(gaspi_segment_size(9, right, &size));
		REQUIRE(size == round * 20000 + right);
		if (ranks > 2)
			GIVES(GASPI_ERR_INV_SEG,
			      gaspi_segment_size(9, left, &size));
		OK(gaspi_read(9, round * 10000, right, 9, 0, round * 10000, 0,
			      BLOCK));
		OK(gaspi_wait(0, BLOCK));
		REQUIRE(is_filled(memory + round * 10000, round * 10000,
				  right));
		drop_segment(9);
	}
}

const struct scenario transfer_scenarios[] = {
	{ "sizes", each_size },		  { "lists", lists },
	{ "overwrites", overwrites },	  { "threads", threads },
	{ "busy-target", busy_target },	  { "deleted", deleted },
	{ "registration", registration }, { 0 },
};

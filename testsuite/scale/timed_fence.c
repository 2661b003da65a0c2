/*
 * timed_fence BOARD BYTES ROUNDS: a PMIx rank that brings BYTES to each of some
 * fences. All hosts share a clock and the file BOARD, which starts empty, so
 * the ranks enter together. The last one out prints each fence's time in ms.
 */
#include <err.h>
#include <fcntl.h>
#include <pmix.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/loop.h"
#include "common/number.h"

enum {
	ROUNDS_MAX = 64,
	/* Long enough for all to see the start, and for the links to drain. */
	NOTICE_US = 400 * 1000,
	POLL_US = 50 * 1000,
};

struct round {
	atomic_uint arrived, finished;
	_Atomic uint64_t start_us;
};

static void check(pmix_status_t status)
{
	if (status != PMIX_SUCCESS)
		errx(1, "%s", PMIx_Error_string(status));
}

static struct round *map_board(const char *path)
{
	size_t size = ROUNDS_MAX * sizeof(struct round);
	int fd = open(path, O_RDWR);
	void *board = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, (off_t)size))
		board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     0);
	if (board == MAP_FAILED)
		err(1, "cannot map %s", path);
	return board;
}

static void run_round(struct round *round, uint32_t rank_count)
{
	pmix_info_t collect = { .key = PMIX_COLLECT_DATA,
				.value = { PMIX_BOOL, .data.flag = true } };
	uint64_t now;

	if (++round->arrived == rank_count)
		round->start_us = now_us() + NOTICE_US;
	while (!round->start_us)
		usleep(POLL_US);
	now = now_us();
	if (now < round->start_us)
		usleep(round->start_us - now);
	check(PMIx_Fence(NULL, 0, &collect, 1));
	if (++round->finished < rank_count)
		return;
	printf("%.1f\n", 1e-3 * (double)(now_us() - round->start_us));
	fflush(stdout);
}

/* Incompressible, and known to the other ranks. */
static char *value_of(pmix_rank_t rank, uint32_t round, size_t size)
{
	uint8_t seed[randombytes_SEEDBYTES] = { 0 };
	char *value = must_calloc(size, 1);

	memcpy(seed, (uint32_t[]){ rank, round }, 2 * sizeof(uint32_t));
	randombytes_buf_deterministic(value, size, seed);
	return value;
}

/* A fence carries only what has changed. */
static void put_value(pmix_rank_t rank, uint32_t round, size_t size)
{
	pmix_value_t value = { PMIX_BYTE_OBJECT,
			       .data.bo = { value_of(rank, round, size),
					    size } };

	check(PMIx_Put(PMIX_GLOBAL, "value", &value));
	check(PMIx_Commit());
	free(value.data.bo.bytes);
}

static void check_value(pmix_proc_t proc, pmix_rank_t rank, uint32_t round,
			size_t size)
{
	char *expected = value_of(rank, round, size);
	pmix_value_t *got;

	proc.rank = rank;
	check(PMIx_Get(&proc, "value", NULL, 0, &got));
	if (got->data.bo.size != size ||
	    memcmp(got->data.bo.bytes, expected, size))
		errx(1, "rank %u's value is wrong", rank);
	PMIX_VALUE_RELEASE(got);
	free(expected);
}

int main(int argc, char **argv)
{
	uint32_t size, rounds, rank_count;
	struct round *board;
	pmix_proc_t self;

	if (argc != 4 || !parse_u32(argv[2], &size) || !size ||
	    !parse_u32(argv[3], &rounds) || rounds > ROUNDS_MAX ||
	    !getenv("PMI_SIZE") ||
	    !parse_u32(getenv("PMI_SIZE"), &rank_count) || sodium_init() < 0)
		errx(2,
		     "usage: srun --mpi=wireup timed_fence BOARD BYTES ROUNDS");
	board = map_board(argv[1]);
	check(PMIx_Init(&self, NULL, 0));
	for (uint32_t i = 0; i < rounds; i++) {
		put_value(self.rank, i, size);
		run_round(&board[i], rank_count);
	}
	for (uint32_t rank = 0; rank < rank_count; rank++)
		check_value(self, rank, rounds - 1, size);
	check(PMIx_Finalize(NULL, 0));
	return 0;
}

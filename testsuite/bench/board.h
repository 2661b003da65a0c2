/*
 * The board is a file that the referee and all ranks map, which works because
 * the sandbox's hosts are one machine. It lets ranks start together and be
 * timed without help from the launcher that is being judged.
 *
 * All is in this header because the MPI program is built from one source file.
 */
#ifndef BENCH_BOARD_H
#define BENCH_BOARD_H

#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* In the working folder. */
#define BOARD_FILE "board"
#define BOARD_MAX_RANKS 4096
#define BOARD_ADDRESS_SIZE 64

/* A lap lasts from the end of the one before until the last rank arrives. */
struct lap {
	char name[32];	  /* empty if it does not count */
	unsigned repeats; /* what to divide by; 0 asks for the probe instead */
	atomic_llong end; /* set last */
};

struct board {
	unsigned size;
	atomic_uint joined;
	atomic_bool incorrect;
	atomic_uint fence_entries;

	atomic_uint arrived;
	atomic_llong ranks_cpu;
	struct lap lap;
	sem_t all_arrived;
	atomic_uint laps_started; /* a futex */

	char addresses[BOARD_MAX_RANKS][BOARD_ADDRESS_SIZE];
};

static inline int64_t nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline struct board *board_map(void)
{
	int fd = open(BOARD_FILE, O_RDWR);
	struct board *board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
				   MAP_SHARED, fd, 0);

	if (board == MAP_FAILED)
		errx(2, "no board in this folder: start the job with referee");
	close(fd);
	return board;
}

/* Ends a rank to which the launcher gave a wrong answer. */
#define board_reject(board, ...)                                               \
	do {                                                                   \
		(board)->incorrect = true;                                     \
		errx(1, __VA_ARGS__);                                          \
	} while (0)

static inline struct board *board_join(unsigned size)
{
	struct board *board = board_map();

	if (size != board->size)
		board_reject(board, "the job has %u ranks, not %u", size,
			     board->size);
	board->joined++;
	return board;
}

static inline void board_arrive(struct board *board, const char *name,
				unsigned repeats)
{
	board->ranks_cpu += nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
	if (++board->arrived < board->size)
		return;
	board->lap.repeats = repeats;
	snprintf(board->lap.name, sizeof(board->lap.name), "%s", name);
	board->lap.end = nanoseconds(CLOCK_MONOTONIC);
	sem_post(&board->all_arrived);
}

/* Ends a lap, and sleeps until the referee starts the next. */
static inline void board_lap(struct board *board, const char *name,
			     unsigned repeats)
{
	unsigned lap = board->laps_started;

	board_arrive(board, name, repeats);
	while (board->laps_started == lap)
		syscall(SYS_futex, &board->laps_started, FUTEX_WAIT, lap, NULL);
	board->ranks_cpu -= nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
}

static inline void board_line_up(struct board *board)
{
	board_lap(board, "", 1);
}

static inline void board_probe(struct board *board, const char *name)
{
	board_lap(board, name, 0);
}

#endif

/*
 * Ranks write 64 MiB of lines between them, and the lap ends when a reader on
 * the login host has them all.
 *
 *   forwards rank
 *   forwards launcher COMMAND...   reads the command's output
 *   forwards tail COMMAND...       reads that of "wireup tail" on its step
 */
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "board.h"

enum {
	TOTAL_SIZE = 64 * 1024 * 1024,
	LINE_SIZE = 64,
	/* What libc writes to a pipe at once. */
	BLOCK_SIZE = 4096,
};

enum stage {
	STAGE_ATTACHED = 1,
	STAGE_READ,
};

static struct board *board;

static size_t blocks_of_a_rank(void)
{
	return TOTAL_SIZE / BLOCK_SIZE / board->size;
}

/* No rank fences, so that counter is free to be the reader's stage. */
static void reach(enum stage stage)
{
	board->fence_entries = stage;
	syscall(SYS_futex, &board->fence_entries, FUTEX_WAKE, INT_MAX);
}

static void await(enum stage stage)
{
	unsigned now;

	while ((now = board->fence_entries) < stage)
		syscall(SYS_futex, &board->fence_entries, FUTEX_WAIT, now,
			NULL);
}

static void put(const char *bytes, size_t size)
{
	if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
		err(1, "cannot write");
}

static void play_rank(void)
{
	char block[BLOCK_SIZE];

	memset(block, 'x', sizeof(block));
	for (size_t end = LINE_SIZE; end <= sizeof(block); end += LINE_SIZE)
		block[end - 1] = '\n';
	if (getenv("WIREUP_FORWARD"))
		(void)snprintf(board->addresses[0], BOARD_ADDRESS_SIZE, "%s.%s",
			       getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"));
	board_join(board->size);
	put(block, LINE_SIZE);
	await(STAGE_ATTACHED);
	board_line_up(board);
	for (size_t i = 0; i < blocks_of_a_rank(); i++)
		put(block, sizeof(block));
	await(STAGE_READ);
	board_lap(board, "output", 1);
}

static void start(char **command, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (posix_spawnp(&pid, *command, &actions, NULL, command, environ))
		errx(2, "cannot run %s", *command);
	posix_spawn_file_actions_destroy(&actions);
}

static void read_lines(int fd)
{
	size_t expected =
		board->size * (1 + blocks_of_a_rank() * BLOCK_SIZE / LINE_SIZE);
	size_t lines = 0, total = 0;
	static char bytes[64 * 1024];
	ssize_t size;

	while ((size = read(fd, bytes, sizeof(bytes))) > 0) {
		const char *end = bytes + size;

		total += size;
		for (const char *at = bytes; (at = memchr(at, '\n', end - at));
		     at++)
			lines++;
		if (lines == board->size)
			reach(STAGE_ATTACHED);
		if (lines == expected)
			reach(STAGE_READ);
	}
	if (lines != expected || total < expected * LINE_SIZE)
		board_reject(board, "%zu lines came, and not %zu", lines,
			     expected);
}

static int play_reader(char **command, bool by_tail)
{
	int ends[2], status, failures = 0;

	if (pipe2(ends, O_CLOEXEC))
		err(2, "cannot make a pipe");
	start(command, by_tail ? STDERR_FILENO : ends[1]);
	while (by_tail && board->joined < board->size)
		usleep(10000);
	if (by_tail)
		start((char *[]){ "wireup", "tail", board->addresses[0], NULL },
		      ends[1]);
	close(ends[1]);
	read_lines(ends[0]);
	while (wait(&status) > 0)
		failures += status != 0;
	return failures > 0;
}

int main(int argc, char **argv)
{
	board = board_map();
	if (argc > 2)
		return play_reader(argv + 2, !strcmp(argv[1], "tail"));
	play_rank();
	return 0;
}

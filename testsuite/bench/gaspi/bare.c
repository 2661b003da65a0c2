/*
 * The floor within a node: two processes spin on a word of shared memory each.
 * Prints the microseconds of one way.
 */
#include <err.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "timing.h"

static struct {
	_Alignas(128) atomic_long ping;
	_Alignas(128) atomic_long pong;
} * shared;

static void await(atomic_long *word, long value)
{
	while (atomic_load_explicit(word, memory_order_acquire) != value)
		;
}

static double run_batch(const void *unused, long count)
{
	static long turn;
	double start = now();

	for (long i = 0; i < count; i++) {
		atomic_store_explicit(&shared->ping, ++turn,
				      memory_order_release);
		await(&shared->pong, turn);
	}
	return now() - start;
}

static void answer(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (long turn = 1;; turn++) {
		await(&shared->ping, turn);
		atomic_store_explicit(&shared->pong, turn,
				      memory_order_release);
	}
}

int main(void)
{
	pid_t child;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED || (child = fork()) < 0)
		err(1, "cannot start the second process");
	if (!child)
		answer();
	printf("%g\n", microseconds_each(run_batch, NULL) / 2);
	return 0;
}

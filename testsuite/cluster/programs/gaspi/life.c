/* What a rank costs, and what happens when one stops or dies. */
#include <dirent.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "rank.h"

#define IDLE_MS 300

static void without_libfabric(void)
{
	REQUIRE(!dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static double cpu_ms(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e3 +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e3;
}

/* Waits take their time, and neither spin nor tick meanwhile. */
static void idle(void)
{
	struct rusage before, after;
	gaspi_notification_id_t id;
	gaspi_rank_t sender;
	double start;

	make_segment(0, 8, false);
	barrier();
	usleep(50000);
	getrusage(RUSAGE_SELF, &before);
	start = wall_ms();
	GIVES(GASPI_TIMEOUT, gaspi_notify_waitsome(0, 0, 1, &id, IDLE_MS));
	GIVES(GASPI_TIMEOUT, gaspi_passive_receive(0, 0, &sender, 8, IDLE_MS));
	getrusage(RUSAGE_SELF, &after);
	REQUIRE(wall_ms() - start >= 2 * IDLE_MS);
	printf("rank %d used %.0f ms and woke %ld times\n", me,
	       cpu_ms(&after) - cpu_ms(&before),
	       after.ru_nvcsw - before.ru_nvcsw);
	drop_segment(0);
}

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	REQUIRE(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* The ranks hang up on each other in the midst of transfers. */
static void reconnections(void)
{
	char *memory = make_segment(0, 2 * MIB, false);

	for (int round = 0; round < 12; round++) {
		size_t size = round % 2 ? MIB : 100;

		fill(memory, size, me + round);
		OK(gaspi_write_notify(0, 0, right, 0, MIB, size, 0, 1, 0,
				      BLOCK));
		if ((me + round) % 3)
			INSIST(gaspi_disconnect(left, round % 4));
		if (round % 4 == 3)
			OK(gaspi_disconnect(right, BLOCK));
		take_notification(0, 0);
		REQUIRE(is_filled(memory + MIB, size, left + round));
		OK(gaspi_wait(0, BLOCK));
		barrier();
	}
	drop_segment(0);
}

/* For connected endpoints, with the last rank on another node than rank 0. */
static void hang_up(void)
{
	int before;

	make_segment(1, 8, false);
	if (me == 0) {
		OK(gaspi_connect(left, BLOCK));
		before = count_descriptors();
		OK(gaspi_disconnect(left, BLOCK));
		REQUIRE(count_descriptors() < before);
		for (int rank = 1; rank < ranks; rank++)
			OK(gaspi_notify(1, rank, 0, 1, 0, BLOCK));
		OK(gaspi_wait(0, BLOCK));
	} else {
		take_notification(1, 0);
	}
	drop_segment(1);
}

static void await_file(void)
{
	puts("waiting");
	while (access("go", F_OK))
		usleep(10000);
}

static void plain_exit(void)
{
	barrier();
	exit(0);
}

static void crash(void)
{
	barrier();
	if (me == ranks - 1)
		_exit(7);
	gaspi_barrier(ALL, BLOCK);
	pause();
}

static void require_only_corrupt(gaspi_rank_t victim)
{
	gaspi_state_t *states = calloc(ranks, sizeof(*states));

	OK(gaspi_state_vec_get(states));
	for (int rank = 0; rank < ranks; rank++)
		REQUIRE((states[rank] == GASPI_STATE_CORRUPT) ==
			(rank == victim));
	free(states);
}

static void carry_on_without(gaspi_rank_t victim)
{
	gaspi_group_t survivors = group_without(victim);
	gaspi_rank_t next = right == victim ? (victim + 1) % ranks : right;
	long count = 1;

	OK(gaspi_group_commit(survivors, BLOCK));
	OK(gaspi_segment_create(1, 2 * MIB, survivors, BLOCK, 0));
	OK(gaspi_write_notify(1, 0, next, 1, MIB, MIB, 0, 1, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	take_notification(1, 0);
	OK(gaspi_allreduce(&count, &count, 1, GASPI_OP_SUM, GASPI_TYPE_LONG,
			   survivors, BLOCK));
	REQUIRE(count == ranks - 1);
}

static bool is_stopped(pid_t pid)
{
	char path[64], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	REQUIRE(file && fscanf(file, "%*s %*s %c", &state) == 1);
	fclose(file);
	return state == 'T';
}

/*
 * Requests that are under way to a stopped rank 1 time out, and then fail. Rank
 * 0 must share its node.
 */
static void lose(bool by_call)
{
	const gaspi_rank_t victim = 1;
	gaspi_rank_t place;
	pid_t *pid = make_segment(0, 16 * MIB, true);
	gaspi_atomic_value_t old;
	gaspi_group_t others = group_without(victim);

	OK(gaspi_proc_local_rank(&place));
	REQUIRE(me != victim || place == 1);
	*pid = getpid();
	barrier();
	OK(gaspi_write(0, 0, right, 0, MIB, MIB, 0, BLOCK));
	OK(gaspi_read(0, MIB / 2, victim, 0, 0, MIB / 2, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	barrier();
	if (me == victim)
		raise(SIGSTOP);
	pid += MIB / 2 / sizeof(*pid);
	while (me == 0 && !is_stopped(*pid))
		usleep(1000);
	OK(gaspi_group_commit(others, BLOCK));
	GIVES(GASPI_TIMEOUT, gaspi_proc_ping(victim, 20));
	OK(gaspi_write_notify(0, 0, victim, 0, MIB, 15 * MIB, 0, 1, 0, BLOCK));
	OK(gaspi_read(0, 8, victim, 0, 0, 8, 1, BLOCK));
	GIVES(GASPI_TIMEOUT, gaspi_wait(1, 20));
	GIVES(GASPI_TIMEOUT, gaspi_atomic_fetch_add(0, 8, victim, 1, &old, 20));
	OK(gaspi_barrier(others, BLOCK));
	if (by_call && me == (victim + 1) % ranks)
		OK(gaspi_proc_kill(victim, BLOCK));
	else if (!by_call && me == 0)
		REQUIRE(!kill(*pid, SIGKILL));
	GIVES(GASPI_ERROR, gaspi_barrier(ALL, BLOCK));
	GIVES(GASPI_ERROR, gaspi_wait(0, BLOCK));
	OK(gaspi_queue_purge(1, BLOCK));
	require_only_corrupt(victim);
	GIVES(GASPI_ERROR, gaspi_write(0, 0, victim, 0, 0, 8, 0, BLOCK));
	GIVES(GASPI_ERROR,
	      gaspi_atomic_fetch_add(0, 8, victim, 1, &old, BLOCK));
	GIVES(GASPI_ERROR, gaspi_passive_send(0, 0, victim, 8, BLOCK));
	GIVES(GASPI_ERROR, gaspi_proc_ping(victim, BLOCK));
	OK(gaspi_segment_delete(0));
	carry_on_without(victim);
}

static void killed(void)
{
	lose(true);
}

static void died(void)
{
	lose(false);
}

const struct scenario life_scenarios[] = {
	{ "without-libfabric", without_libfabric },
	{ "idle", idle },
	{ "reconnections", reconnections },
	{ "hang-up", hang_up },
	{ "await-file", await_file },
	{ "plain-exit", plain_exit },
	{ "crash", crash },
	{ "killed", killed },
	{ "died", died },
	{ 0 },
};

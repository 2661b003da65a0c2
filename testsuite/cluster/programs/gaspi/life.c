/* What a rank costs, and how it connects and ends. */
#include <dirent.h>
#include <dlfcn.h>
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
	await_go();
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

const struct scenario life_scenarios[] = {
	{ "without-libfabric", without_libfabric },
	{ "idle", idle },
	{ "reconnections", reconnections },
	{ "hang-up", hang_up },
	{ "await-file", await_file },
	{ "plain-exit", plain_exit },
	{ "crash", crash },
	{ 0 },
};

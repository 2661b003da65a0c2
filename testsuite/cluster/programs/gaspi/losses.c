/* What the others see of a rank that dies, or that they cannot reach. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "rank.h"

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
	OK(gaspi_read(0, 2 * MIB, victim, 0, 0, MIB / 2, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	barrier();
	while (me == victim)
		pause();
	pid += 2 * MIB / sizeof(*pid);
	/* Until all are here, its provider may hold a barrier's message. */
	OK(gaspi_group_commit(others, BLOCK));
	REQUIRE(me != 0 || !kill(*pid, SIGSTOP));
	while (me == 0 && !is_stopped(*pid))
		usleep(1000);
	OK(gaspi_barrier(others, BLOCK));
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

static void *await_the_dead(void *index)
{
	gaspi_notification_id_t id;
	gaspi_rank_t sender;

	if (*(int *)index == 0)
		GIVES(GASPI_ERROR, gaspi_notify_waitsome(0, 1, 1, &id, BLOCK));
	else if (*(int *)index == 1)
		GIVES(GASPI_ERROR,
		      gaspi_passive_receive(0, 0, &sender, 8, BLOCK));
	else
		OK(gaspi_notify(0, 1, 2 + me, 1, 0, BLOCK));
	return NULL;
}

/* Rank 1 dies while the others wait for it, with its segment mapped by some. */
static void awaited(void)
{
	const gaspi_rank_t victim = 1;
	gaspi_notification_id_t id;
	gaspi_atomic_value_t old;

	make_segment(0, 8, false);
	OK(gaspi_atomic_fetch_add(0, 0, victim, 1, &old, BLOCK));
	/* Its answer comes, and is out of date by the next ping. */
	gaspi_proc_ping(victim, GASPI_TEST);
	OK(gaspi_atomic_fetch_add(0, 0, victim, 1, &old, BLOCK));
	barrier();
	if (me == victim) {
		for (int rank = 1; rank < ranks; rank++)
			take_notification(0, 2 + (victim + rank) % ranks);
		raise(SIGKILL);
	}
	in_threads(3, await_the_dead);
	GIVES(GASPI_TIMEOUT, gaspi_notify_waitsome(0, 1, 1, &id, 1));
	OK(gaspi_write(0, 0, victim, 0, 0, 8, 1, BLOCK));
	OK(gaspi_read(0, 0, victim, 0, 0, 8, 1, BLOCK));
	GIVES(GASPI_ERROR, gaspi_wait(1, BLOCK));
	GIVES(GASPI_ERROR, gaspi_proc_ping(victim, BLOCK));
	require_only_corrupt(victim);
	gaspi_wait(0, BLOCK);
	carry_on_without(victim);
}

/* Rank 1 is stopped before rank 0 first speaks to it. */
static void give_up_rank_1(void)
{
	if (me == 1) {
		printf("%d\n", getpid());
		raise(SIGSTOP);
	}
	await_go();
	if (me == 0) {
		GIVES(GASPI_ERROR, gaspi_proc_ping(1, BLOCK));
		require_only_corrupt(1);
	}
}

static void unreachable(void)
{
	give_up_rank_1();
	OK(gaspi_proc_kill(1, BLOCK));
}

/* Rank 1 sees no fault of its own, and rank 0 goes on to gaspi_proc_term. */
static void abandoned(void)
{
	gaspi_notification_id_t id;

	OK(gaspi_segment_alloc(0, 8, GASPI_ALLOC_DEFAULT));
	give_up_rank_1();
	if (me == 1) {
		GIVES(GASPI_ERROR, gaspi_notify_waitsome(0, 0, 1, &id, BLOCK));
		require_only_corrupt(0);
	}
}

/* With three ranks, 1 only listens for 0 at first, and 2 waits for 1. */
static void out_of_descriptors(void)
{
	struct rlimit before;

	REQUIRE(!getrlimit(RLIMIT_NOFILE, &before));
	if (me == 1) {
		REQUIRE(!setrlimit(RLIMIT_NOFILE,
				   &(struct rlimit){ 8, before.rlim_max }));
		REQUIRE(!symlink(".", "go"));
	}
	await_go();
	GIVES(GASPI_ERROR, gaspi_barrier(ALL, BLOCK));
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &before));
}

const struct scenario loss_scenarios[] = {
	{ "killed", killed },
	{ "died", died },
	{ "awaited", awaited },
	{ "unreachable", unreachable },
	{ "abandoned", abandoned },
	{ "out-of-descriptors", out_of_descriptors },
	{ 0 },
};

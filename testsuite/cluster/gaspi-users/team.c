/* Three threads a rank use GASPI_Threads.h. It takes two ranks. */
#include <GASPI_Threads.h>
#include <assert.h>
#include <stdatomic.h>
#include <stdio.h>

#define THREADS 3
#define ROUNDS 200

static gaspi_rank_t rank;
static atomic_int arrivals, ids, timeouts;

static void meet_in_rounds(void)
{
	for (int round = 1; round <= ROUNDS; round++) {
		arrivals++;
		gaspi_threads_sync();
		assert(arrivals == round * THREADS);
		gaspi_threads_sync();
	}
}

/* Rank 1 comes only once each thread of rank 0 has timed out twice. */
static void meet_a_late_rank(gaspi_int id)
{
	gaspi_notification_id_t found;
	gaspi_return_t result;

	if (rank == 0) {
		assert(gaspi_threads_sync_all(GASPI_GROUP_ALL, GASPI_TEST) ==
		       GASPI_TIMEOUT);
		assert(gaspi_threads_sync_all(GASPI_GROUP_ALL, 20) ==
		       GASPI_TIMEOUT);
		if (++timeouts == THREADS)
			assert(!gaspi_notify(0, 1, 0, 1, 0, GASPI_BLOCK));
	} else if (id == 0) {
		assert(!gaspi_notify_waitsome(0, 0, 1, &found, GASPI_BLOCK));
	}
	do
		result = gaspi_threads_sync_all(GASPI_GROUP_ALL,
						id ? GASPI_BLOCK : 1);
	while (result == GASPI_TIMEOUT);
	assert(result == GASPI_SUCCESS);
}

static void *member(void *unused)
{
	gaspi_int id, again;

	assert(!gaspi_threads_get_tid(&id) && id == -1);
	assert(!gaspi_threads_register(&id));
	assert(!gaspi_threads_get_tid(&again) && again == id);
	ids |= 1 << id;
	meet_in_rounds();
	meet_a_late_rank(id);
	assert(!gaspi_threads_sync_all(GASPI_GROUP_ALL, GASPI_BLOCK));
	return unused;
}

int main(void)
{
	gaspi_int count, cores;

	assert(!gaspi_proc_init(GASPI_BLOCK) && !gaspi_proc_rank(&rank));
	assert(!gaspi_segment_create(0, 8, GASPI_GROUP_ALL, GASPI_BLOCK,
				     GASPI_MEM_INITIALIZED));
	assert(gaspi_threads_run(member, NULL) == GASPI_ERROR);
	assert(gaspi_threads_init_user(0) == GASPI_ERROR);
	assert(!gaspi_threads_init_user(THREADS));
	assert(gaspi_threads_init_user(THREADS) == GASPI_ERROR);
	assert(!gaspi_threads_get_total(&count) && count == THREADS);

	for (int i = 1; i < THREADS; i++)
		assert(!gaspi_threads_run(member, NULL));
	member(NULL);
	assert(ids == (1 << THREADS) - 1);
	assert(gaspi_threads_register(&count) == GASPI_ERROR);

	assert(!gaspi_threads_term());
	assert(!gaspi_threads_init(&count));
	assert(!gaspi_threads_get_num_cores(&cores) && cores == count);
	assert(!gaspi_wait(0, GASPI_BLOCK) && !gaspi_proc_term(GASPI_BLOCK));
	printf("rank %d passed\n", rank);
	return 0;
}

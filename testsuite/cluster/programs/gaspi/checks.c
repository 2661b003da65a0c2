/* Bad arguments, limits and timeouts. */
#include "rank.h"

#define SIZE 4096UL
#define HUGE (~0UL)

static void bad_transfers(void)
{
	gaspi_segment_id_t ids[2] = { 0 };
	gaspi_offset_t offsets[2] = { 0, SIZE };
	gaspi_size_t sizes[2] = { 8, 8 };

	GIVES(GASPI_ERR_INV_RANK, gaspi_write(0, 0, ranks, 0, 0, 8, 0, BLOCK));
	GIVES(GASPI_ERR_INV_SEG, gaspi_write(1, 0, right, 0, 0, 8, 0, BLOCK));
	GIVES(GASPI_ERR_INV_SEG, gaspi_read(0, 0, right, 255, 0, 8, 0, BLOCK));
	GIVES(GASPI_ERR_INV_QUEUE, gaspi_write(0, 0, right, 0, 0, 8, 8, BLOCK));
	GIVES(GASPI_ERR_INV_QUEUE, gaspi_wait(255, BLOCK));
	GIVES(GASPI_ERR_INV_LOC_OFF,
	      gaspi_write(0, SIZE, right, 0, 0, 1, 0, BLOCK));
	GIVES(GASPI_ERR_INV_REM_OFF,
	      gaspi_read(0, 0, right, 0, HUGE, 2, 0, BLOCK));
	GIVES(GASPI_ERR_INV_COMMSIZE,
	      gaspi_write(0, 0, right, 0, 1, SIZE, 0, BLOCK));
	GIVES(GASPI_ERR_INV_COMMSIZE,
	      gaspi_write(0, 8, right, 0, 8, HUGE, 0, BLOCK));
	GIVES(GASPI_ERR_INV_NOTIF_VAL, gaspi_notify(0, right, 0, 0, 0, BLOCK));
	GIVES(GASPI_ERR_INV_NOTIF_ID,
	      gaspi_write_notify(0, 0, right, 0, 8, 8, 65536, 1, 0, BLOCK));
	GIVES(GASPI_ERR_INV_LOC_OFF,
	      gaspi_write_list(2, ids, offsets, right, ids, offsets, sizes, 0,
			       BLOCK));
	GIVES(GASPI_ERR_INV_NUM, gaspi_read_list(256, ids, offsets, right, ids,
						 offsets, sizes, 0, BLOCK));
	GIVES(GASPI_ERR_NULLPTR, gaspi_read_list(1, ids, offsets, right, ids,
						 offsets, NULL, 0, BLOCK));
}

static void bad_words(void)
{
	uint64_t words[3] = { 0 };
	gaspi_atomic_value_t old;

	GIVES(GASPI_ERR_UNALIGN_OFF,
	      gaspi_atomic_fetch_add(0, 4, right, 1, &old, BLOCK));
	GIVES(GASPI_ERR_INV_REM_OFF,
	      gaspi_atomic_fetch_add(0, SIZE, right, 1, &old, BLOCK));
	GIVES(GASPI_ERR_NULLPTR,
	      gaspi_atomic_compare_swap(0, 0, right, 0, 1, NULL, BLOCK));
	OK(gaspi_segment_use(1, (char *)words + 1, 16, ALL, BLOCK, 0));
	GIVES(GASPI_ERR_UNALIGN_OFF,
	      gaspi_atomic_fetch_add(1, 0, right, 1, &old, BLOCK));
	barrier();
	OK(gaspi_segment_delete(1));
}

static void bad_others(void)
{
	gaspi_notification_id_t id;
	gaspi_group_t group;
	gaspi_config_t config;

	GIVES(GASPI_ERR_INV_NUM, gaspi_notify_waitsome(0, 1, ~0U, &id, BLOCK));
	GIVES(GASPI_ERR_INV_NOTIF_ID, gaspi_notify_reset(0, 65536, NULL));
	GIVES(GASPI_ERR_INV_COMMSIZE,
	      gaspi_passive_send(0, 1, right, SIZE, BLOCK));
	GIVES(GASPI_ERR_INV_SEG, gaspi_segment_alloc(0, 8, 0));
	GIVES(GASPI_ERR_INV_SEG, gaspi_segment_delete(1));
	GIVES(GASPI_ERR_INV_SEGSIZE, gaspi_segment_alloc(1, 0, 0));
	GIVES(GASPI_ERR_NULLPTR, gaspi_segment_bind(1, NULL, 8, 0));
	GIVES(GASPI_ERR_INV_RANK, gaspi_proc_kill(me, BLOCK));
	GIVES(GASPI_ERR_INV_RANK, gaspi_proc_ping(ranks, BLOCK));
	GIVES(GASPI_ERR_INV_GROUP, gaspi_group_delete(ALL));
	group = group_without(-1);
	GIVES(GASPI_ERR_INV_RANK, gaspi_group_add(group, me));
	GIVES(GASPI_ERR_INV_GROUP, gaspi_barrier(group, BLOCK));
	OK(gaspi_group_delete(group));
	OK(gaspi_config_get(&config));
	GIVES(GASPI_ERR_INITED, gaspi_config_set(config));
	GIVES(GASPI_ERR_INITED, gaspi_proc_init(BLOCK));
}

/* A call that is refused has done nothing. */
static void bad_arguments(void)
{
	char *memory = make_segment(0, SIZE, false);
	gaspi_number_t posted;

	fill(memory, SIZE, me);
	barrier();
	bad_transfers();
	bad_words();
	bad_others();
	OK(gaspi_queue_size(0, &posted));
	barrier();
	REQUIRE(posted == 0 && is_filled(memory, SIZE, me));
	drop_segment(0);
}

static void queues(void)
{
	gaspi_number_t most, count;
	gaspi_queue_id_t queue;
	unsigned long counted;

	make_segment(0, SIZE, false);
	OK(gaspi_queue_create(&queue, BLOCK));
	OK(gaspi_queue_size_max(&most));
	OK(gaspi_statistic_verbosity_level(1));
	for (gaspi_number_t i = 0; i < most; i++)
		OK(gaspi_write(0, 0, right, 0, 8, 8, queue, GASPI_TEST));
	GIVES(GASPI_QUEUE_FULL, gaspi_notify(0, right, 0, 1, queue, BLOCK));
	OK(gaspi_statistic_counter_get(0, 0, &counted));
	OK(gaspi_queue_size(queue, &count));
	REQUIRE(count == most && counted == 8UL * most);
	OK(gaspi_queue_purge(queue, BLOCK));
	OK(gaspi_queue_size(queue, &count));
	REQUIRE(count == 0);
	OK(gaspi_connect(right, BLOCK));
	OK(gaspi_notify(0, right, 0, 1, queue, BLOCK));
	OK(gaspi_disconnect(right, BLOCK));
	OK(gaspi_wait(queue, GASPI_TEST));
	take_notification(0, 0);
	OK(gaspi_queue_delete(queue));
	GIVES(GASPI_ERR_INV_QUEUE, gaspi_wait(queue, BLOCK));
	drop_segment(0);
}

static void *await_or_delete(void *index)
{
	gaspi_notification_id_t id;
	gaspi_rank_t sender;

	if (*(int *)index == 0) {
		GIVES(GASPI_ERR_INV_SEG,
		      gaspi_notify_waitsome(0, 0, 1, &id, BLOCK));
	} else if (*(int *)index == 1) {
		GIVES(GASPI_ERR_INV_SEG,
		      gaspi_passive_receive(0, 0, &sender, 8, BLOCK));
	} else {
		usleep(20000);
		OK(gaspi_segment_delete(0));
	}
	return NULL;
}

static void deleted_in_wait(void)
{
	make_segment(0, SIZE, false);
	in_threads(3, await_or_delete);
	barrier();
}

const struct scenario check_scenarios[] = {
	{ "bad-arguments", bad_arguments },
	{ "queues", queues },
	{ "deleted-in-wait", deleted_in_wait },
	{ 0 },
};

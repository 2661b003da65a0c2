/* GPU segments. */
#include <signal.h>

#include "device.h"

/* More than a window of pieces, and not a whole number of them. */
#define LARGE (9 * MIB + 4321)
#define MARGIN 4099
#define SIZE (LARGE + 2 * MARGIN)
#define WRITES 40

/* Each kind has a segment to send from, and the next id to receive in. */
enum kind {
	SHARED = 0,
	PRIVATE = 2,
	ALLOCATED = 4,
	BOUND = 6,
	IDS = 8,
};

static char *memory[IDS], *scratch;
static void *allocation;

static bool is_device(int id)
{
	return id >= ALLOCATED;
}

/* The bound ones lie inside one allocation, at odd addresses. */
static void set_up(void)
{
	device_open();
	scratch = malloc(SIZE);
	REQUIRE(scratch);
	CUDA(driver.allocate(&allocation, 2 * SIZE + 512));
	for (int id = 0; id < IDS; id++) {
		if (id < ALLOCATED) {
			memory[id] = make_segment(id, SIZE, id >= PRIVATE);
		} else if (id < BOUND) {
			memory[id] = make_gpu_segment(id, SIZE);
		} else {
			memory[id] =
				(char *)allocation + 333 + (id - BOUND) * SIZE;
			OK(gaspi_segment_use(id, memory[id], SIZE, ALL, BLOCK,
					     0));
		}
	}
}

static void tear_down(void)
{
	for (int id = 0; id < IDS; id++)
		drop_segment(id);
	CUDA(driver.free(allocation));
	free(scratch);
	device_close();
}

static void put(int id, size_t offset, size_t size, unsigned int seed)
{
	fill(is_device(id) ? scratch : memory[id] + offset, size, seed);
	if (is_device(id))
		device_copy(memory[id] + offset, scratch, size);
}

static bool has(int id, size_t offset, size_t size, unsigned int seed)
{
	if (is_device(id))
		device_copy(scratch, memory[id] + offset, size);
	return is_filled(is_device(id) ? scratch : memory[id] + offset, size,
			 seed);
}

/* To or from the rank `step` places on, between guards that have to stay. */
static void transfer(int from, int to, size_t size, int step, bool reads)
{
	static unsigned int seed;
	gaspi_rank_t target = (me + step) % ranks;
	gaspi_rank_t source = (me + ranks - step) % ranks;

	seed += ranks;
	put(from, 7, size, seed + me);
	put(to, 0, MARGIN, 0);
	put(to, MARGIN + size, MARGIN, 0);
	barrier();
	if (reads)
		OK(gaspi_read_notify(to, MARGIN, source, from, 7, size, 0, 0,
				     BLOCK));
	else
		OK(gaspi_gpu_write_notify(from, 7, target, to, MARGIN, size, 0,
					  1, 0, BLOCK));
	take_notification(to, 0);
	REQUIRE(has(to, MARGIN, size, seed + source));
	REQUIRE(has(to, 0, MARGIN, 0) && has(to, MARGIN + size, MARGIN, 0));
	OK(gaspi_wait(0, BLOCK));
	barrier();
}

static void transfer_between(int from, int to, size_t large)
{
	const size_t sizes[] = { 1, 8193, large };

	for (int step = 0; step < 2; step++)
		for (size_t i = 0; i < 2 * sizeof(sizes) / sizeof(*sizes); i++)
			transfer(from, to + 1, sizes[i / 2], step % ranks,
				 i % 2);
}

static void transfer_all_ways(void)
{
	set_up();
	transfer_between(ALLOCATED, BOUND, LARGE);
	transfer_between(BOUND, ALLOCATED, MIB);
	for (int host = SHARED; host < ALLOCATED; host += 2) {
		transfer_between(host, ALLOCATED, 4 * MIB + 1);
		transfer_between(BOUND, host, 4 * MIB + 1);
	}
	tear_down();
}

/* More writes than a window holds, on two queues, to a rank that is asleep. */
static void flood(void)
{
	size_t size = LARGE / WRITES;

	set_up();
	put(ALLOCATED, 0, WRITES * size, me);
	barrier();
	for (int i = 0; i < WRITES; i++)
		OK(gaspi_gpu_write(ALLOCATED, i * size, right, ALLOCATED + 1,
				   i * size, size, i % 2, BLOCK));
	for (int queue = 0; queue < 2; queue++)
		OK(gaspi_notify(SHARED, right, queue, 1, queue, BLOCK));
	usleep(50000);
	take_notification(SHARED, 0);
	take_notification(SHARED, 1);
	REQUIRE(has(ALLOCATED + 1, 0, WRITES * size, left));
	for (int queue = 0; queue < 2; queue++)
		OK(gaspi_wait(queue, BLOCK));
	tear_down();
}

static void use_other_calls(void)
{
	gaspi_atomic_value_t old, sum;
	gaspi_gpu_id_t ids[64];
	gaspi_number_t count;
	gaspi_rank_t sender;

	OK(gaspi_gpu_init());
	OK(gaspi_gpu_number(&count));
	REQUIRE(count > 0 && count <= 64);
	OK(gaspi_gpu_ids(ids));
	REQUIRE(ids[count - 1] == (int)count - 1);
	set_up();
	for (int i = 0; i < 10; i++)
		OK(gaspi_atomic_fetch_add(ALLOCATED, SIZE / 8 * 8 - 8, 0, 1,
					  &old, BLOCK));
	barrier();
	device_copy(&sum, memory[ALLOCATED] + SIZE / 8 * 8 - 8, sizeof(sum));
	REQUIRE(sum == (me ? 0 : 10U * ranks));

	put(BOUND, 0, 1000, me);
	OK(gaspi_passive_send(BOUND, 0, right, 1000, BLOCK));
	OK(gaspi_passive_receive(ALLOCATED, 5, &sender, 1000, BLOCK));
	REQUIRE(sender == left && has(ALLOCATED, 5, 1000, left));

	GIVES(GASPI_ERR_INV_COMMSIZE,
	      gaspi_gpu_write(ALLOCATED, 0, right, BOUND, 1, SIZE, 0, BLOCK));
	GIVES(GASPI_ERR_MEMALLOC,
	      gaspi_segment_alloc(IDS, 1UL << 42, GASPI_MEM_GPU));
	GIVES(GASPI_ERR_INV_SEGSIZE,
	      gaspi_segment_bind(IDS, allocation, 8 * SIZE, 0));
	tear_down();
}

/* A write that fails, in whichever call, is never notified. */
static void fail_to_write(int from, int to)
{
	gaspi_notification_id_t id;

	if (!gaspi_gpu_write_notify(from, 0, right, to, 0, LARGE, 0, 1, 0,
				    BLOCK) &&
	    !gaspi_notify(SHARED, right, 9, 1, 0, BLOCK))
		GIVES(GASPI_ERROR, gaspi_wait(0, BLOCK));
	OK(gaspi_queue_purge(0, BLOCK));
	barrier();
	GIVES(GASPI_TIMEOUT,
	      gaspi_notify_waitsome(SHARED, 9, 1, &id, GASPI_TEST));
}

static void write_to_deleted(void)
{
	set_up();
	transfer(ALLOCATED, ALLOCATED + 1, MIB, 1, false);
	drop_segment(ALLOCATED + 1);
	barrier();
	fail_to_write(ALLOCATED, ALLOCATED + 1);
	memory[ALLOCATED + 1] = make_gpu_segment(ALLOCATED + 1, SIZE);
	transfer(ALLOCATED, ALLOCATED + 1, MIB, 1, false);
	tear_down();
}

static void use_broken_device(void)
{
	set_up();
	fail_to_write(ALLOCATED, SHARED + 1);
	fail_to_write(SHARED, ALLOCATED + 1);
	tear_down();
}

/* gaspi_proc_term has to see the write through, and to free everything. */
static void leave_in_mid_write(void)
{
	make_gpu_segment(0, 2 * LARGE);
	OK(gaspi_gpu_write(0, 0, right, 0, LARGE, LARGE, 0, BLOCK));
}

/* Rank 0 has writes and reads in the pipeline when rank 1 dies. */
static void lose_peer(void)
{
	make_gpu_segment(0, 2 * LARGE);
	if (me == 1)
		raise(SIGSTOP);
	usleep(100000);
	for (int i = 0; i < 3; i++) {
		OK(gaspi_gpu_write(0, 0, 1, 0, 0, LARGE, 0, BLOCK));
		OK(gaspi_read(0, LARGE, 1, 0, LARGE, LARGE, 0, BLOCK));
	}
	GIVES(GASPI_TIMEOUT, gaspi_wait(0, 50));
	OK(gaspi_proc_kill(1, BLOCK));
	GIVES(GASPI_ERROR, gaspi_wait(0, BLOCK));
	OK(gaspi_segment_delete(0));
}

static void go_without_driver(void)
{
	gaspi_number_t count = 1;

	GIVES(GASPI_ERR_DEVICE, gaspi_gpu_number(&count));
	REQUIRE(count == 0);
	GIVES(GASPI_ERR_DEVICE,
	      gaspi_segment_create(0, MIB, ALL, BLOCK, GASPI_MEM_GPU));
	make_segment(0, MIB, true);
	OK(gaspi_gpu_write_notify(0, 0, right, 0, 8, 8, 0, 5, 0, BLOCK));
	REQUIRE(take_notification(0, 0) == 5);
	OK(gaspi_wait(0, BLOCK));
	drop_segment(0);
}

const struct scenario gpu_scenarios[] = {
	{ "gpu-transfers", transfer_all_ways },
	{ "gpu-flood", flood },
	{ "gpu-calls", use_other_calls },
	{ "gpu-deleted", write_to_deleted },
	{ "gpu-broken", use_broken_device },
	{ "gpu-leave", leave_in_mid_write },
	{ "gpu-lost", lose_peer },
	{ "gpu-none", go_without_driver },
	{ "gpu-speed", time_gpu },
	{ 0 },
};

/* Times 64 MiB from rank 0's device to rank 1's, and each stage alone. */
#include <stdio.h>
#include <sys/param.h>

#include "device.h"

#define SIZE (64 * MIB)
#define ROUNDS 21

enum {
	HOST,
	DEVICE,
};

enum work {
	COPY_OUT,
	COPY_IN,
	HOST_WRITE,
	HOST_READ,
	DEVICE_WRITE,
	DEVICE_READ,
	WORKS,
};

static const char *const names[WORKS] = {
	"device to pinned memory", "pinned memory to device",
	"host to host, write",	   "host to host, read",
	"device to device, write", "device to device, read",
};

static double time_ms(enum work work, void *device, void *pinned)
{
	gaspi_segment_id_t id = work >= DEVICE_WRITE ? DEVICE : HOST;
	double start = wall_ms();

	if (work == COPY_OUT)
		device_copy(pinned, device, SIZE);
	else if (work == COPY_IN)
		device_copy(device, pinned, SIZE);
	else if (work == HOST_READ || work == DEVICE_READ)
		OK(gaspi_read(id, 0, 1, id, 0, SIZE, 0, BLOCK));
	else
		OK(gaspi_write_notify(id, 0, 1, id, 0, SIZE, 0, 1, 0, BLOCK));
	OK(gaspi_wait(0, BLOCK));
	return wall_ms() - start;
}

static int compare(const void *a, const void *b)
{
	double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

/* The works take turns. The link counts with the faster of its two ways. */
static void measure(void *device, void *pinned)
{
	double times[WORKS][ROUNDS], median[WORKS], slowest;

	for (int round = 0; round < ROUNDS; round++)
		for (int work = 0; work < WORKS; work++)
			times[work][round] = time_ms(work, device, pinned);
	for (int work = 0; work < WORKS; work++) {
		qsort(times[work], ROUNDS, sizeof(double), compare);
		median[work] = times[work][ROUNDS / 2];
		printf("%-24s %7.3f ms (%.3f to %.3f) %7.1f GB/s\n",
		       names[work], median[work], times[work][ROUNDS / 4],
		       times[work][3 * ROUNDS / 4], SIZE / median[work] / 1e6);
	}
	slowest = MAX(MAX(median[COPY_OUT], median[COPY_IN]),
		      MIN(median[HOST_WRITE], median[HOST_READ]));
	printf("a write has %.0f%% of the slowest stage's speed, a read %.0f%%\n",
	       100 * slowest / median[DEVICE_WRITE],
	       100 * slowest / median[DEVICE_READ]);
}

void time_gpu(void)
{
	void *pinned, *device;

	REQUIRE(ranks == 2);
	device_open();
	fill(make_segment(HOST, SIZE, false), SIZE, me);
	device = make_gpu_segment(DEVICE, SIZE);
	CUDA(driver.allocate_pinned(&pinned, SIZE, 0));
	barrier();
	if (me == 0)
		measure(device, pinned);
	drop_segment(DEVICE);
	drop_segment(HOST);
	CUDA(driver.free_pinned(pinned));
	device_close();
}

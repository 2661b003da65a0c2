#include "gaspi/gpu/gpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "gaspi/engine.h"

struct copy {
	struct gpu *gpu;
	struct cu_event *event; /* NULL if it could not be made */
	int result;		/* of the start */
	struct copy *next;
};

struct gpu *_Atomic gpus;

void gpu_enter(const struct gpu *gpu)
{
	driver.push(gpu->context);
}

int gpu_leave(int result)
{
	struct cu_context *ours;

	driver.pop(&ours);
	return result;
}

static void destroy(struct gpu *gpu)
{
	struct copy *copy, *next;

	LL_FOREACH_SAFE(gpu->spare_copies, copy, next) {
		if (copy->event)
			ON_GPU(gpu, driver.event_destroy(copy->event));
		free(copy);
	}
	for (int lane = 0; lane < LANES; lane++)
		if (gpu->streams[lane])
			ON_GPU(gpu, driver.stream_destroy(gpu->streams[lane]));
	if (gpu->context)
		driver.release(gpu->device);
	free(gpu);
}

static struct gpu *create(int device)
{
	struct gpu *gpu = must_calloc(1, sizeof(*gpu));
	int result = driver.retain(&gpu->context, device);

	gpu->device = device;
	for (int lane = 0; !result && lane < LANES; lane++)
		result = ON_GPU(
			gpu, driver.stream_create(&gpu->streams[lane],
						  CU_STREAM_IS_NON_BLOCKING));
	if (!driver_check(result, "use a GPU")) {
		destroy(gpu);
		return NULL;
	}
	gpu->next = gpus;
	gpus = gpu;
	return gpu;
}

struct gpu *gpu_get(int device)
{
	static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
	struct gpu *gpu;

	pthread_mutex_lock(&adding);
	LL_SEARCH_SCALAR(gpus, gpu, device, device);
	if (!gpu)
		gpu = create(device);
	pthread_mutex_unlock(&adding);
	return gpu;
}

void gpus_close(void)
{
	for (struct gpu *gpu; (gpu = gpus);) {
		gpus = gpu->next;
		destroy(gpu);
	}
}

/* After a kernel's fault every call fails, and one message is enough. */
static bool check_copy(int result)
{
	static int reported;
	bool is_news = result && result != reported;

	if (is_news)
		driver_check(reported = result, "copy to or from a GPU");
	return !result;
}

/* The driver's own blocking copies wait for kernels, but not for the data. */
bool gpu_copy_now(struct gpu *gpu, void *to, const void *from, size_t size)
{
	struct cu_stream *stream = gpu->streams[LANE_BLOCKING];
	int result;

	gpu_enter(gpu);
	result = driver.copy(to, from, size, stream);
	return check_copy(
		gpu_leave(result ? result : driver.stream_wait(stream)));
}

struct copy *gpu_copy(struct gpu *gpu, enum lane lane, void *to,
		      const void *from, size_t size)
{
	struct copy *copy = gpu->spare_copies;
	int result = 0;

	if (!copy)
		copy = must_calloc(1, sizeof(*copy));
	gpu->spare_copies = copy->next;
	copy->gpu = gpu;
	gpu_enter(gpu);
	if (!copy->event)
		result = driver.event_create(&copy->event, CU_EVENT_IS_UNTIMED);
	if (!result)
		result = driver.copy(to, from, size, gpu->streams[lane]);
	if (!result)
		result = driver.event_record(copy->event, gpu->streams[lane]);
	copy->result = gpu_leave(result);
	return copy;
}

enum outcome gpu_copy_poll(struct copy *copy)
{
	int result = copy->result;

	if (!result)
		result = ON_GPU(copy->gpu, driver.event_query(copy->event));
	if (result == CU_NOT_READY)
		return OUTCOME_PENDING;
	LL_PREPEND(copy->gpu->spare_copies, copy);
	return check_copy(result) ? OUTCOME_DONE : OUTCOME_FAILED;
}

void gpus_drain(void)
{
	for (struct gpu *gpu = gpus; gpu; gpu = gpu->next)
		for (int lane = 0; lane < LANES; lane++)
			ON_GPU(gpu, driver.stream_wait(gpu->streams[lane]));
}

/* Its one error says that the platform has no such flush. */
void gpus_flush_rdma(void)
{
	for (struct gpu *gpu = gpus; gpu; gpu = gpu->next)
		if (gpu->takes_rdma)
			ON_GPU(gpu, driver.flush_rdma(CU_FLUSH_CURRENT_CONTEXT,
						      CU_FLUSH_TO_OWNER));
}

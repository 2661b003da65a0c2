/* A device in use, and copies on it. We work in its primary context. */
#ifndef WIREUP_GASPI_GPU_GPU_H
#define WIREUP_GASPI_GPU_GPU_H

#include "gaspi/gpu/driver.h"
#include "gaspi/gpu/stages.h"

/* None of these streams waits for another, or for the program's kernels. */
enum lane {
	LANE_BLOCKING,
	LANE_OUT,
	LANE_IN,
	LANES,
};

struct gpu {
	int device;
	struct cu_context *context;
	struct cu_stream *streams[LANES];
	struct copy *spare_copies;
	bool takes_rdma; /* the provider has some of its memory */
	struct gpu *next;
};

/* All that are in use. It only grows, until gpus_close. */
extern struct gpu *_Atomic gpus;

/* Returns NULL after a message. Needs no lock. */
struct gpu *gpu_get(int device);
void gpus_close(void);

/* Makes its context the thread's for one call of the driver. */
#define ON_GPU(gpu, call) (gpu_enter(gpu), gpu_leave(call))
void gpu_enter(const struct gpu *gpu);
int gpu_leave(int result);

/* The rest needs the lock. Either address may be the host's. */

bool gpu_copy_now(struct gpu *gpu, void *to, const void *from, size_t size);
/* A failure to start shows in gpu_copy_poll. */
struct copy *gpu_copy(struct gpu *gpu, enum lane lane, void *to,
		      const void *from, size_t size);
/* Frees the copy unless it is pending. */
enum outcome gpu_copy_poll(struct copy *copy);
/* Waits until no copy is pending. */
void gpus_drain(void);

/* Lets kernels see what a NIC has written to any device. */
void gpus_flush_rdma(void);

#endif

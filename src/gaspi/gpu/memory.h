/* Segments in device memory. */
#ifndef WIREUP_GASPI_GPU_MEMORY_H
#define WIREUP_GASPI_GPU_MEMORY_H

#include "gaspi/gpu/gpu.h"
#include "gaspi/segment.h"

/* A segment's device_context. */
struct device_memory {
	struct gpu *gpu;
	char *allocation; /* in which the segment lies */
	bool is_ours;
};

static inline struct device_memory *memory_of(const struct segment *segment)
{
	return segment->device_context;
}

/* Never loads the driver: a program without it has no device memory. */
bool is_device_memory(const void *memory);

/* As segment_prepare. It allocates and clears the memory if that is NULL. */
gaspi_return_t device_segment_prepare(gaspi_segment_id_t id, void *memory,
				      uint64_t size, struct segment **result);

/* Registers it with the provider, if that can be done. Needs the lock. */
void device_segment_expose(struct segment *segment);

#endif

#include "gaspi/gpu/memory.h"

#include <stdlib.h>

#include "gaspi/provider.h"

static bool copy_in(struct segment *segment, uint64_t offset, const void *from,
		    size_t size)
{
	return gpu_copy_now(memory_of(segment)->gpu, segment->memory + offset,
			    from, size);
}

static bool copy_out(struct segment *segment, uint64_t offset, void *to,
		     size_t size)
{
	return gpu_copy_now(memory_of(segment)->gpu, to,
			    segment->memory + offset, size);
}

static void release(struct segment *segment)
{
	struct device_memory *memory = memory_of(segment);

	if (memory->is_ours)
		ON_GPU(memory->gpu, driver.free(memory->allocation));
	free(memory);
}

static const struct device cuda = { copy_in, copy_out, release };

bool is_device_memory(const void *memory)
{
	unsigned int type;

	return driver_is_loaded() &&
	       !driver.get_attribute(&type, CU_ATTRIBUTE_MEMORY_TYPE, memory) &&
	       type == CU_MEMORY_OF_DEVICE;
}

static struct gpu *gpu_numbered(int ordinal)
{
	int device;

	return driver_check(driver.device_get(&device, ordinal), "find a GPU")
		       ? gpu_get(device)
		       : NULL;
}

/* As in CUDA's runtime, a thread that has chosen none has the first. */
static struct gpu *callers_gpu(void)
{
	int device;

	return driver.current_device(&device) ? gpu_numbered(0)
					      : gpu_get(device);
}

static gaspi_return_t allocate(struct segment *segment)
{
	struct device_memory *memory = memory_of(segment);
	uint64_t size = segment->description.size;
	struct cu_stream *stream;
	void *allocation;
	int result;

	if (!driver_start() || !(memory->gpu = callers_gpu()))
		return GASPI_ERR_DEVICE;
	result = ON_GPU(memory->gpu, driver.allocate(&allocation, size));
	if (!driver_check(result, "allocate a GPU segment"))
		return GASPI_ERR_MEMALLOC;
	memory->is_ours = true;
	segment->memory = memory->allocation = allocation;
	stream = memory->gpu->streams[LANE_IN];
	result = ON_GPU(memory->gpu, driver.fill(allocation, 0, size, stream));
	if (!result)
		result = ON_GPU(memory->gpu, driver.stream_wait(stream));
	return driver_check(result, "clear a GPU segment") ? GASPI_SUCCESS
							   : GASPI_ERR_DEVICE;
}

static int find_allocation(const void *pointer, char **start, size_t *size)
{
	int result =
		driver.get_attribute(start, CU_ATTRIBUTE_RANGE_START, pointer);

	return result ? result
		      : driver.get_attribute(size, CU_ATTRIBUTE_RANGE_SIZE,
					     pointer);
}

static gaspi_return_t adopt(struct segment *segment)
{
	static const char action[] = "bind GPU memory";
	struct device_memory *memory = memory_of(segment);
	size_t size = 0;
	int ordinal;

	if (!driver_check(driver.get_attribute(&ordinal,
					       CU_ATTRIBUTE_DEVICE_ORDINAL,
					       segment->memory),
			  action) ||
	    !(memory->gpu = gpu_numbered(ordinal)) ||
	    !driver_check(ON_GPU(memory->gpu,
				 find_allocation(segment->memory,
						 &memory->allocation, &size)),
			  action))
		return GASPI_ERR_DEVICE;
	size -= segment->memory - memory->allocation;
	if (segment->description.size <= size)
		return GASPI_SUCCESS;
	engine_complain("cannot bind %lu bytes of GPU memory: the allocation "
			"ends after %zu",
			segment->description.size, size);
	return GASPI_ERR_INV_SEGSIZE;
}

gaspi_return_t device_segment_prepare(gaspi_segment_id_t id, void *memory,
				      uint64_t size, struct segment **result)
{
	gaspi_return_t rc =
		segment_prepare(id, MEMORY_DEVICE, memory, size, result);

	if (rc)
		return rc;
	(*result)->device = &cuda;
	(*result)->device_context =
		must_calloc(1, sizeof(struct device_memory));
	rc = memory ? adopt(*result) : allocate(*result);
	if (rc)
		segment_free(*result);
	return rc;
}

void device_segment_expose(struct segment *segment)
{
	struct gpu *gpu = memory_of(segment)->gpu;
	unsigned int yes = 1;

	/* Without the attribute, a NIC may overtake the program's copies. */
	if (!(provider.info->caps & FI_HMEM) ||
	    ON_GPU(gpu, driver.set_attribute(&yes, CU_ATTRIBUTE_SYNC_MEMOPS,
					     segment->memory)))
		return;
	gpu_enter(gpu);
	segment->region = region_open_on_device(
		segment->memory, segment->description.size, gpu->device);
	gpu_leave(0);
	segment->description.is_exposed = segment->region != NULL;
	gpu->takes_rdma |= segment->description.is_exposed;
}

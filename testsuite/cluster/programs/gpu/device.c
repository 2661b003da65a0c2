#include "device.h"

#include <err.h>

#include "gaspi/engine.h"

static struct cu_stream *stream;

/* For driver.c, of which this program has a copy. */
void engine_complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vwarnx(format, arguments);
	va_end(arguments);
}

void device_open(void)
{
	struct cu_context *context;

	REQUIRE(driver_start());
	CUDA(driver.retain(&context, 0));
	CUDA(driver.push(context));
	CUDA(driver.stream_create(&stream, CU_STREAM_IS_NON_BLOCKING));
}

void device_close(void)
{
	struct cu_context *context;

	CUDA(driver.stream_destroy(stream));
	CUDA(driver.pop(&context));
	CUDA(driver.release(0));
}

void device_copy(void *to, const void *from, size_t size)
{
	CUDA(driver.copy(to, from, size, stream));
	CUDA(driver.stream_wait(stream));
}

char *make_gpu_segment(gaspi_segment_id_t id, size_t size)
{
	void *memory;

	OK(gaspi_segment_create(id, size, ALL, BLOCK, GASPI_MEM_GPU));
	OK(gaspi_segment_ptr(id, &memory));
	return memory;
}

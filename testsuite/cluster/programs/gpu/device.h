/* The scenarios' own use of the driver, which may be NVIDIA's or the fake. */
#ifndef GASPI_TEST_DEVICE_H
#define GASPI_TEST_DEVICE_H

#include <GASPI_GPU.h>

#include "../gaspi/rank.h"
#include "gaspi/gpu/driver.h"

#define CUDA(call) REQUIRE((call) == 0)

/* Between these two, the first device is the thread's. */
void device_open(void);
void device_close(void);

/* Between the host and the device, and waits for it. */
void device_copy(void *to, const void *from, size_t size);

/* Collective. */
char *make_gpu_segment(gaspi_segment_id_t id, size_t size);

void time_gpu(void);

#endif

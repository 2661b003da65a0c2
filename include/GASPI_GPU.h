/*
 * Segments in CUDA device memory: allocate one with GASPI_MEM_GPU, or bind a
 * device pointer. The calls of GASPI.h take them like any other segment.
 */
#ifndef WIREUP_GASPI_GPU_H
#define WIREUP_GASPI_GPU_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef int gaspi_gpu_id_t; /* CUDA's number of a device */

/* Loads the driver now. Otherwise the first GPU segment does. */
gaspi_return_t gaspi_gpu_init(void);
gaspi_return_t gaspi_gpu_number(gaspi_number_t *count);
/* Fills in as many ids as gaspi_gpu_number gives. */
gaspi_return_t gaspi_gpu_ids(gaspi_gpu_id_t *ids);

/* As gaspi_write and gaspi_write_notify. */
gaspi_return_t gaspi_gpu_write(gaspi_segment_id_t local_segment,
			       gaspi_offset_t local_offset, gaspi_rank_t rank,
			       gaspi_segment_id_t remote_segment,
			       gaspi_offset_t remote_offset, gaspi_size_t size,
			       gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t
gaspi_gpu_write_notify(gaspi_segment_id_t local_segment,
		       gaspi_offset_t local_offset, gaspi_rank_t rank,
		       gaspi_segment_id_t remote_segment,
		       gaspi_offset_t remote_offset, gaspi_size_t size,
		       gaspi_notification_id_t id, gaspi_notification_t value,
		       gaspi_queue_id_t queue, gaspi_timeout_t timeout);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

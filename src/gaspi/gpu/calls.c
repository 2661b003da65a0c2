/* The calls of GASPI_GPU.h. */
#include <GASPI_GPU.h>

#include "gaspi/gpu/driver.h"
#include "gaspi/profiling.h"

gaspi_return_t pgaspi_gpu_init(void)
{
	return driver_start() ? GASPI_SUCCESS : GASPI_ERR_DEVICE;
}
PROFILED(gpu_init);

gaspi_return_t pgaspi_gpu_number(gaspi_number_t *count)
{
	int found;

	if (!count)
		return GASPI_ERR_NULLPTR;
	*count = 0;
	if (!driver_start() ||
	    !driver_check(driver.device_count(&found), "count the GPUs"))
		return GASPI_ERR_DEVICE;
	*count = found;
	return GASPI_SUCCESS;
}
PROFILED(gpu_number);

gaspi_return_t pgaspi_gpu_ids(gaspi_gpu_id_t *ids)
{
	gaspi_number_t count = 0;
	gaspi_return_t rc = ids ? pgaspi_gpu_number(&count) : GASPI_ERR_NULLPTR;

	for (gaspi_number_t i = 0; i < count; i++)
		ids[i] = (gaspi_gpu_id_t)i;
	return rc;
}
PROFILED(gpu_ids);

gaspi_return_t pgaspi_gpu_write(gaspi_segment_id_t local_segment,
				gaspi_offset_t local_offset, gaspi_rank_t rank,
				gaspi_segment_id_t remote_segment,
				gaspi_offset_t remote_offset, gaspi_size_t size,
				gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return pgaspi_write(local_segment, local_offset, rank, remote_segment,
			    remote_offset, size, queue, timeout);
}
PROFILED(gpu_write);

gaspi_return_t
pgaspi_gpu_write_notify(gaspi_segment_id_t local_segment,
			gaspi_offset_t local_offset, gaspi_rank_t rank,
			gaspi_segment_id_t remote_segment,
			gaspi_offset_t remote_offset, gaspi_size_t size,
			gaspi_notification_id_t id, gaspi_notification_t value,
			gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	return pgaspi_write_notify(local_segment, local_offset, rank,
				   remote_segment, remote_offset, size, id,
				   value, queue, timeout);
}
PROFILED(gpu_write_notify);

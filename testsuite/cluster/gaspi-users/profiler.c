/* A tool to preload: it counts a program's notified writes and barriers. */
#include <PGASPI.h>
#include <stdio.h>

static int writes, barriers;

gaspi_return_t
gaspi_write_notify(gaspi_segment_id_t local_segment,
		   gaspi_offset_t local_offset, gaspi_rank_t rank,
		   gaspi_segment_id_t remote_segment,
		   gaspi_offset_t remote_offset, gaspi_size_t size,
		   gaspi_notification_id_t id, gaspi_notification_t value,
		   gaspi_queue_id_t queue, gaspi_timeout_t timeout)
{
	writes++;
	return pgaspi_write_notify(local_segment, local_offset, rank,
				   remote_segment, remote_offset, size, id,
				   value, queue, timeout);
}

gaspi_return_t gaspi_barrier(gaspi_group_t group, gaspi_timeout_t timeout)
{
	barriers++;
	return pgaspi_barrier(group, timeout);
}

gaspi_return_t gaspi_proc_term(gaspi_timeout_t timeout)
{
	printf("%d writes, %d barriers\n", writes, barriers);
	return pgaspi_proc_term(timeout);
}

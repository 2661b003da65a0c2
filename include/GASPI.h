/*
 * The calls of the GASPI standard, for ranks started by "srun --mpi=wireup".
 * See wireup-gaspi(7).
 *
 * A timeout is GASPI_TEST, a number of milliseconds or GASPI_BLOCK. After
 * GASPI_TIMEOUT, the same call with the same arguments carries the work on.
 * Any thread may make any call. Threads take turns in a group's collectives.
 */
#ifndef WIREUP_GASPI_H
#define WIREUP_GASPI_H

#include "GASPI_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Starting and ending. Change the configuration before gaspi_proc_init. */
gaspi_return_t gaspi_config_get(gaspi_config_t *config);
gaspi_return_t gaspi_config_set(gaspi_config_t config);
gaspi_return_t gaspi_proc_init(gaspi_timeout_t timeout);
gaspi_return_t gaspi_proc_rank(gaspi_rank_t *rank);
gaspi_return_t gaspi_proc_num(gaspi_rank_t *count);
gaspi_return_t gaspi_proc_term(gaspi_timeout_t timeout);

/* Segments: memory that other ranks may read and write. */

/* Collective: gaspi_segment_alloc, then registration with the whole group. */
gaspi_return_t gaspi_segment_create(gaspi_segment_id_t segment,
				    gaspi_size_t size, gaspi_group_t group,
				    gaspi_timeout_t timeout,
				    gaspi_alloc_t policy);
/* Collective: the same with gaspi_segment_bind. */
gaspi_return_t gaspi_segment_use(gaspi_segment_id_t segment,
				 gaspi_pointer_t memory, gaspi_size_t size,
				 gaspi_group_t group, gaspi_timeout_t timeout,
				 gaspi_memory_description_t description);
gaspi_return_t gaspi_segment_alloc(gaspi_segment_id_t segment,
				   gaspi_size_t size, gaspi_alloc_t policy);
/* The memory stays the caller's, and must outlive the segment. */
gaspi_return_t gaspi_segment_bind(gaspi_segment_id_t segment,
				  gaspi_pointer_t memory, gaspi_size_t size,
				  gaspi_memory_description_t description);
/* Lets one rank use a segment of ours. */
gaspi_return_t gaspi_segment_register(gaspi_segment_id_t segment,
				      gaspi_rank_t rank,
				      gaspi_timeout_t timeout);
gaspi_return_t gaspi_segment_ptr(gaspi_segment_id_t segment,
				 gaspi_pointer_t *memory);
gaspi_return_t gaspi_segment_num(gaspi_number_t *count);
gaspi_return_t gaspi_segment_list(gaspi_number_t count,
				  gaspi_segment_id_t *segments);
gaspi_return_t gaspi_segment_delete(gaspi_segment_id_t segment);

/*
 * Transfers. Each call only posts its work to a queue: leave the local memory
 * alone until gaspi_wait. A list has count entries in each of its arrays.
 */
gaspi_return_t gaspi_write(gaspi_segment_id_t local_segment,
			   gaspi_offset_t local_offset, gaspi_rank_t rank,
			   gaspi_segment_id_t remote_segment,
			   gaspi_offset_t remote_offset, gaspi_size_t size,
			   gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t
gaspi_write_list(gaspi_number_t count, gaspi_segment_id_t *local_segments,
		 gaspi_offset_t *local_offsets, gaspi_rank_t rank,
		 gaspi_segment_id_t *remote_segments,
		 gaspi_offset_t *remote_offsets, gaspi_size_t *sizes,
		 gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_read(gaspi_segment_id_t local_segment,
			  gaspi_offset_t local_offset, gaspi_rank_t rank,
			  gaspi_segment_id_t remote_segment,
			  gaspi_offset_t remote_offset, gaspi_size_t size,
			  gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_read_list(gaspi_number_t count,
			       gaspi_segment_id_t *local_segments,
			       gaspi_offset_t *local_offsets, gaspi_rank_t rank,
			       gaspi_segment_id_t *remote_segments,
			       gaspi_offset_t *remote_offsets,
			       gaspi_size_t *sizes, gaspi_queue_id_t queue,
			       gaspi_timeout_t timeout);

/*
 * Notifications. The target sees one only after the data of the writes that
 * went before it to that rank on the same queue. A value must not be 0.
 */
gaspi_return_t gaspi_notify(gaspi_segment_id_t remote_segment,
			    gaspi_rank_t rank, gaspi_notification_id_t id,
			    gaspi_notification_t value, gaspi_queue_id_t queue,
			    gaspi_timeout_t timeout);
gaspi_return_t
gaspi_write_notify(gaspi_segment_id_t local_segment,
		   gaspi_offset_t local_offset, gaspi_rank_t rank,
		   gaspi_segment_id_t remote_segment,
		   gaspi_offset_t remote_offset, gaspi_size_t size,
		   gaspi_notification_id_t id, gaspi_notification_t value,
		   gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_write_list_notify(
	gaspi_number_t count, gaspi_segment_id_t *local_segments,
	gaspi_offset_t *local_offsets, gaspi_rank_t rank,
	gaspi_segment_id_t *remote_segments, gaspi_offset_t *remote_offsets,
	gaspi_size_t *sizes, gaspi_segment_id_t notified_segment,
	gaspi_notification_id_t id, gaspi_notification_t value,
	gaspi_queue_id_t queue, gaspi_timeout_t timeout);
/* These two set a notification of the caller's, once the data is here. */
gaspi_return_t gaspi_read_notify(gaspi_segment_id_t local_segment,
				 gaspi_offset_t local_offset, gaspi_rank_t rank,
				 gaspi_segment_id_t remote_segment,
				 gaspi_offset_t remote_offset,
				 gaspi_size_t size, gaspi_notification_id_t id,
				 gaspi_queue_id_t queue,
				 gaspi_timeout_t timeout);
gaspi_return_t
gaspi_read_list_notify(gaspi_number_t count, gaspi_segment_id_t *local_segments,
		       gaspi_offset_t *local_offsets, gaspi_rank_t rank,
		       gaspi_segment_id_t *remote_segments,
		       gaspi_offset_t *remote_offsets, gaspi_size_t *sizes,
		       gaspi_segment_id_t notified_segment,
		       gaspi_notification_id_t id, gaspi_queue_id_t queue,
		       gaspi_timeout_t timeout);
/* Waits until one of count notifications, from first on, is set. */
gaspi_return_t gaspi_notify_waitsome(gaspi_segment_id_t segment,
				     gaspi_notification_id_t first,
				     gaspi_number_t count,
				     gaspi_notification_id_t *found,
				     gaspi_timeout_t timeout);
/* Takes the value and leaves 0, in one atomic step. */
gaspi_return_t gaspi_notify_reset(gaspi_segment_id_t segment,
				  gaspi_notification_id_t id,
				  gaspi_notification_t *value);

/* Queues. */

/* Empties a queue: its reads have arrived, and its writes' sources are free. */
gaspi_return_t gaspi_wait(gaspi_queue_id_t queue, gaspi_timeout_t timeout);
/* Empties a queue whatever became of its requests, as after a rank's death. */
gaspi_return_t gaspi_queue_purge(gaspi_queue_id_t queue,
				 gaspi_timeout_t timeout);
/* The requests posted since the queue was last emptied. */
gaspi_return_t gaspi_queue_size(gaspi_queue_id_t queue, gaspi_number_t *count);
gaspi_return_t gaspi_queue_create(gaspi_queue_id_t *queue,
				  gaspi_timeout_t timeout);
gaspi_return_t gaspi_queue_num(gaspi_number_t *count);
gaspi_return_t gaspi_queue_delete(gaspi_queue_id_t queue);

/* Atomics, on a word whose offset is a multiple of 8. */
gaspi_return_t gaspi_atomic_fetch_add(gaspi_segment_id_t segment,
				      gaspi_offset_t offset, gaspi_rank_t rank,
				      gaspi_atomic_value_t addend,
				      gaspi_atomic_value_t *old,
				      gaspi_timeout_t timeout);
gaspi_return_t
gaspi_atomic_compare_swap(gaspi_segment_id_t segment, gaspi_offset_t offset,
			  gaspi_rank_t rank, gaspi_atomic_value_t expected,
			  gaspi_atomic_value_t desired,
			  gaspi_atomic_value_t *old, gaspi_timeout_t timeout);

/* Passive messages: the receiver sleeps until any rank sends it one. */
gaspi_return_t gaspi_passive_send(gaspi_segment_id_t segment,
				  gaspi_offset_t offset, gaspi_rank_t rank,
				  gaspi_size_t size, gaspi_timeout_t timeout);
gaspi_return_t gaspi_passive_receive(gaspi_segment_id_t segment,
				     gaspi_offset_t offset,
				     gaspi_rank_t *sender, gaspi_size_t size,
				     gaspi_timeout_t timeout);

/* Groups. Each member creates one, adds the same ranks, and commits it. */
gaspi_return_t gaspi_group_create(gaspi_group_t *group);
gaspi_return_t gaspi_group_add(gaspi_group_t group, gaspi_rank_t rank);
gaspi_return_t gaspi_group_commit(gaspi_group_t group, gaspi_timeout_t timeout);
gaspi_return_t gaspi_group_size(gaspi_group_t group, gaspi_number_t *count);
gaspi_return_t gaspi_group_ranks(gaspi_group_t group, gaspi_rank_t *ranks);
gaspi_return_t gaspi_group_num(gaspi_number_t *count);
gaspi_return_t gaspi_group_delete(gaspi_group_t group);

/* Collectives, over a committed group. Their buffers need no segment. */
gaspi_return_t gaspi_barrier(gaspi_group_t group, gaspi_timeout_t timeout);
gaspi_return_t gaspi_allreduce(gaspi_pointer_t input, gaspi_pointer_t output,
			       gaspi_number_t count,
			       gaspi_operation_t operation,
			       gaspi_datatype_t type, gaspi_group_t group,
			       gaspi_timeout_t timeout);
/* The operation must be associative and commutative. It is passed state. */
gaspi_return_t
gaspi_allreduce_user(gaspi_pointer_t input, gaspi_pointer_t output,
		     gaspi_number_t count, gaspi_size_t element_size,
		     gaspi_reduce_operation_t operation,
		     gaspi_reduce_state_t state, gaspi_group_t group,
		     gaspi_timeout_t timeout);

/* Connections and failures. First use connects too. */
gaspi_return_t gaspi_connect(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_disconnect(gaspi_rank_t rank, gaspi_timeout_t timeout);
/* Ends another rank. The step goes on without it. */
gaspi_return_t gaspi_proc_kill(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_state_vec_get(gaspi_state_vector_t states);
/* The message is the caller's to free. */
gaspi_return_t gaspi_print_error(gaspi_return_t error, gaspi_string_t *message);

/* Limits and settings. */
gaspi_return_t gaspi_allreduce_buf_size(gaspi_size_t *size);
gaspi_return_t gaspi_allreduce_elem_max(gaspi_number_t *count);
gaspi_return_t gaspi_atomic_max(gaspi_atomic_value_t *value);
gaspi_return_t gaspi_build_infrastructure(gaspi_number_t *topology);
gaspi_return_t gaspi_group_max(gaspi_number_t *count);
gaspi_return_t gaspi_network_type(gaspi_network_t *network);
gaspi_return_t gaspi_notification_num(gaspi_number_t *count);
gaspi_return_t gaspi_passive_transfer_size_max(gaspi_size_t *size);
gaspi_return_t gaspi_passive_transfer_size_min(gaspi_size_t *size);
gaspi_return_t gaspi_queue_max(gaspi_number_t *count);
gaspi_return_t gaspi_queue_size_max(gaspi_number_t *count);
gaspi_return_t gaspi_segment_max(gaspi_number_t *count);
gaspi_return_t gaspi_transfer_size_max(gaspi_size_t *size);
gaspi_return_t gaspi_transfer_size_min(gaspi_size_t *size);
gaspi_return_t gaspi_version(float *version);

/* Clocks and counters. */
gaspi_return_t gaspi_time_get(gaspi_time_t *milliseconds);
gaspi_return_t gaspi_time_ticks(gaspi_cycles_t *ticks);
gaspi_return_t gaspi_statistic_counter_max(gaspi_number_t *count);
gaspi_return_t
gaspi_statistic_counter_info(gaspi_statistic_counter_t counter,
			     gaspi_statistic_argument_t *argument,
			     gaspi_string_t *name, gaspi_string_t *description,
			     gaspi_number_t *level);
gaspi_return_t gaspi_statistic_counter_get(gaspi_statistic_counter_t counter,
					   gaspi_number_t argument,
					   unsigned long *value);
gaspi_return_t gaspi_statistic_counter_reset(gaspi_statistic_counter_t counter);
/* Counters above this level do not count. */
gaspi_return_t gaspi_statistic_verbosity_level(gaspi_number_t level);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

/*
 * The profiling interface. Every gaspi_ call is a weak name of a pgaspi_ call,
 * so a tool can define the first and pass the work on to the second. The
 * library never calls a gaspi_ name itself.
 */
#ifndef WIREUP_PGASPI_H
#define WIREUP_PGASPI_H

#include "GASPI.h"
#include "GASPI_Ext.h"
#include "GASPI_GPU.h"
#include "GASPI_Threads.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Prints this rank's counters. */
void gaspi_statistic_print_counters(void);

#define WIREUP_PGASPI(call) extern __typeof__(gaspi_##call) pgaspi_##call

WIREUP_PGASPI(allreduce);
WIREUP_PGASPI(allreduce_buf_size);
WIREUP_PGASPI(allreduce_elem_max);
WIREUP_PGASPI(allreduce_user);
WIREUP_PGASPI(atomic_compare_swap);
WIREUP_PGASPI(atomic_fetch_add);
WIREUP_PGASPI(atomic_max);
WIREUP_PGASPI(barrier);
WIREUP_PGASPI(build_infrastructure);
WIREUP_PGASPI(config_get);
WIREUP_PGASPI(config_set);
WIREUP_PGASPI(connect);
WIREUP_PGASPI(cpu_frequency);
WIREUP_PGASPI(delay);
WIREUP_PGASPI(disconnect);
WIREUP_PGASPI(error_str);
WIREUP_PGASPI(gpu_ids);
WIREUP_PGASPI(gpu_init);
WIREUP_PGASPI(gpu_number);
WIREUP_PGASPI(gpu_write);
WIREUP_PGASPI(gpu_write_notify);
WIREUP_PGASPI(group_add);
WIREUP_PGASPI(group_commit);
WIREUP_PGASPI(group_create);
WIREUP_PGASPI(group_delete);
WIREUP_PGASPI(group_max);
WIREUP_PGASPI(group_num);
WIREUP_PGASPI(group_ranks);
WIREUP_PGASPI(group_size);
WIREUP_PGASPI(initialized);
WIREUP_PGASPI(network_type);
WIREUP_PGASPI(notification_num);
WIREUP_PGASPI(notify);
WIREUP_PGASPI(notify_reset);
WIREUP_PGASPI(notify_waitsome);
WIREUP_PGASPI(numa_socket);
WIREUP_PGASPI(passive_receive);
WIREUP_PGASPI(passive_send);
WIREUP_PGASPI(passive_transfer_size_max);
WIREUP_PGASPI(passive_transfer_size_min);
WIREUP_PGASPI(print_affinity_mask);
WIREUP_PGASPI(print_error);
WIREUP_PGASPI(printf);
WIREUP_PGASPI(printf_to);
WIREUP_PGASPI(proc_init);
WIREUP_PGASPI(proc_kill);
WIREUP_PGASPI(proc_local_num);
WIREUP_PGASPI(proc_local_rank);
WIREUP_PGASPI(proc_num);
WIREUP_PGASPI(proc_ping);
WIREUP_PGASPI(proc_rank);
WIREUP_PGASPI(proc_term);
WIREUP_PGASPI(queue_create);
WIREUP_PGASPI(queue_delete);
WIREUP_PGASPI(queue_max);
WIREUP_PGASPI(queue_num);
WIREUP_PGASPI(queue_purge);
WIREUP_PGASPI(queue_size);
WIREUP_PGASPI(queue_size_max);
WIREUP_PGASPI(read);
WIREUP_PGASPI(read_list);
WIREUP_PGASPI(read_list_notify);
WIREUP_PGASPI(read_notify);
WIREUP_PGASPI(rw_list_elem_max);
WIREUP_PGASPI(segment_alloc);
WIREUP_PGASPI(segment_avail_local);
WIREUP_PGASPI(segment_bind);
WIREUP_PGASPI(segment_create);
WIREUP_PGASPI(segment_delete);
WIREUP_PGASPI(segment_list);
WIREUP_PGASPI(segment_max);
WIREUP_PGASPI(segment_num);
WIREUP_PGASPI(segment_ptr);
WIREUP_PGASPI(segment_register);
WIREUP_PGASPI(segment_size);
WIREUP_PGASPI(segment_use);
WIREUP_PGASPI(set_socket_affinity);
WIREUP_PGASPI(state_vec_get);
WIREUP_PGASPI(statistic_counter_get);
WIREUP_PGASPI(statistic_counter_info);
WIREUP_PGASPI(statistic_counter_max);
WIREUP_PGASPI(statistic_counter_reset);
WIREUP_PGASPI(statistic_print_counters);
WIREUP_PGASPI(statistic_verbosity_level);
WIREUP_PGASPI(threads_get_num_cores);
WIREUP_PGASPI(threads_get_tid);
WIREUP_PGASPI(threads_get_total);
WIREUP_PGASPI(threads_init);
WIREUP_PGASPI(threads_init_user);
WIREUP_PGASPI(threads_register);
WIREUP_PGASPI(threads_run);
WIREUP_PGASPI(threads_sync);
WIREUP_PGASPI(threads_sync_all);
WIREUP_PGASPI(threads_term);
WIREUP_PGASPI(time_get);
WIREUP_PGASPI(time_ticks);
WIREUP_PGASPI(transfer_size_max);
WIREUP_PGASPI(transfer_size_min);
WIREUP_PGASPI(version);
WIREUP_PGASPI(wait);
WIREUP_PGASPI(write);
WIREUP_PGASPI(write_list);
WIREUP_PGASPI(write_list_notify);
WIREUP_PGASPI(write_notify);

#undef WIREUP_PGASPI

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

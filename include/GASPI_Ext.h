/* Calls beyond the GASPI standard that programs written for GPI-2 use. */
#ifndef WIREUP_GASPI_EXT_H
#define WIREUP_GASPI_EXT_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Whether gaspi_proc_init has succeeded, and gaspi_proc_term has not. */
gaspi_return_t gaspi_initialized(gaspi_number_t *initialized);
/* Succeeds if the rank is alive. Otherwise it marks the state vector. */
gaspi_return_t gaspi_proc_ping(gaspi_rank_t rank, gaspi_timeout_t timeout);
/* The text is the library's. */
gaspi_string_t gaspi_error_str(gaspi_return_t error);

/* An id that no segment of this rank has. */
gaspi_return_t gaspi_segment_avail_local(gaspi_segment_id_t *segment);
/* The size of our own segment, or of one that rank has registered with us. */
gaspi_return_t gaspi_segment_size(gaspi_segment_id_t segment, gaspi_rank_t rank,
				  gaspi_size_t *size);
/* The most entries of a list of transfers. */
gaspi_return_t gaspi_rw_list_elem_max(gaspi_number_t *count);

/* This node: its ranks, and its processors. */
gaspi_return_t gaspi_proc_local_num(gaspi_rank_t *count);
gaspi_return_t gaspi_proc_local_rank(gaspi_rank_t *rank);
gaspi_return_t gaspi_numa_socket(gaspi_uchar *socket);
gaspi_return_t gaspi_set_socket_affinity(gaspi_uchar socket);
/* The rate of gaspi_time_ticks. */
gaspi_return_t gaspi_cpu_frequency(gaspi_float *megahertz);
/* One turn of a loop that spins. */
void gaspi_delay(void);

/* All three print to the caller's standard output, which srun collects. */
void gaspi_printf(const char *format, ...);
void gaspi_printf_to(gaspi_rank_t rank, const char *format, ...);
void gaspi_print_affinity_mask(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

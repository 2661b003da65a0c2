/*
 * Slurm's internal headers, and the names that differ between its releases.
 * Nothing outside this folder includes a header of Slurm's.
 */
#ifndef WIREUP_RELEASE_H
#define WIREUP_RELEASE_H

#include <slurm/slurm.h>

#include "src/common/eio.h"
#include "src/common/env.h"
#include "src/common/log.h"
#include "src/common/parse_config.h"
#include "src/common/read_config.h"
#include "src/common/slurm_mpi.h"
#include "src/common/slurm_protocol_api.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"

typedef mpi_plugin_client_info_t launch_info_t;
typedef mpi_plugin_task_info_t task_info_t;
typedef stepd_step_task_info_t task_record_t;
typedef hostlist_t host_list_t;
typedef List slurm_list_t;

/* Weak, because srun and the daemons load the plugin too, and lack them. */
extern int proctrack_g_get_pids(uint64_t container, pid_t **pids, int *count)
	__attribute__((weak));
extern int proctrack_g_signal(uint64_t container, int signal)
	__attribute__((weak));

#endif

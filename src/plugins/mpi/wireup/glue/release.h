/*
 * Slurm's internal headers, and the names that differ between its releases.
 * Nothing outside this folder includes a header of Slurm's.
 */
#ifndef WIREUP_RELEASE_H
#define WIREUP_RELEASE_H

#include <arpa/inet.h>
#include <signal.h>
#include <slurm/slurm.h>

#include "src/common/env.h"
#include "src/common/log.h"
#include "src/common/parse_config.h"
#include "src/common/read_config.h"
#include "src/common/run_in_daemon.h"
#include "src/common/slurm_protocol_api.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"

#define SLURM_IS_AT_LEAST(year, month)                                         \
	(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#if SLURM_IS_AT_LEAST(23, 2)
#include "src/interfaces/mpi.h"
#include "src/interfaces/proctrack.h"
typedef mpi_step_info_t launch_info_t;
typedef mpi_task_info_t task_info_t;
#else
#include "src/common/slurm_mpi.h"
#include "src/slurmd/common/proctrack.h"
typedef mpi_plugin_client_info_t launch_info_t;
typedef mpi_plugin_task_info_t task_info_t;
#endif

#if SLURM_IS_AT_LEAST(23, 11)
typedef hostlist_t *host_list_t;
#else
typedef hostlist_t host_list_t;
#endif

#if !SLURM_IS_AT_LEAST(24, 5)
#define STEPMGR_ENABLED 0
#endif
#if !SLURM_IS_AT_LEAST(25, 5)
#define LAUNCH_WAIT_FOR_CHILDREN 0
#endif

typedef stepd_step_task_info_t task_record_t;
typedef struct xlist *slurm_list_t;

/* Has slurmctld kill a step, with all its components. Blocks. */
static inline void kill_step(uint32_t job_id, uint32_t step_id)
{
#if SLURM_IS_AT_LEAST(25, 11)
	slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

	id.job_id = job_id;
	id.step_id = step_id;
	slurm_kill_job_step(&id, SIGKILL, 0);
#elif SLURM_IS_AT_LEAST(23, 11)
	slurm_kill_job_step(job_id, step_id, SIGKILL, 0);
#else
	slurm_kill_job_step(job_id, step_id, SIGKILL);
#endif
}

/* A list of the job's components, of which a plain job has one. */
static inline int look_up_components(uint32_t job_id, slurm_list_t *components)
{
#if SLURM_IS_AT_LEAST(26, 5)
	slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

	id.job_id = job_id;
	return slurm_het_job_lookup(id, components);
#else
	return slurm_het_job_lookup(job_id, components);
#endif
}

static inline uint32_t job_id_of(const resource_allocation_response_msg_t *job)
{
#if SLURM_IS_AT_LEAST(25, 11)
	return job->step_id.job_id;
#else
	return job->job_id;
#endif
}

/* Those of one job, or of all for NO_VAL. */
static inline int list_steps(uint32_t job_id,
			     job_step_info_response_msg_t **steps)
{
#if SLURM_IS_AT_LEAST(25, 11)
	slurm_step_id_t id = SLURM_STEP_ID_INITIALIZER;

	id.job_id = job_id;
	return slurm_get_job_steps(&id, steps, SHOW_ALL);
#else
	return slurm_get_job_steps(0, job_id, NO_VAL, steps, SHOW_ALL);
#endif
}

/*
 * Since 23.11 slurmstepd knows only its own job's nodes, and not those of
 * another component. Blocks.
 */
static inline bool ask_node_address(const char *name, slurm_addr_t *address)
{
	bool found = false;
#if SLURM_IS_AT_LEAST(23, 11)
	slurm_node_alias_addrs_t *answer = NULL;

	found = !slurm_get_node_alias_addrs((char *)name, &answer) && answer &&
		answer->node_cnt == 1 &&
		!slurm_addr_is_unspec(answer->node_addrs);
	if (found)
		*address = answer->node_addrs[0];
	slurm_free_node_alias_addrs(answer);
#endif
	return found;
}

/* This node's address, if it can be had without looking up `node_addr`. */
static inline bool find_known_address(const stepd_step_rec_t *record,
				      const char *node_addr,
				      slurm_addr_t *address)
{
#if SLURM_IS_AT_LEAST(23, 11)
	struct in6_addr parsed;

	/* The credential brings those of cloud and dynamic nodes. */
	return (record->node_addrs ||
		(node_addr && (inet_pton(AF_INET, node_addr, &parsed) ||
			       inet_pton(AF_INET6, node_addr, &parsed)))) &&
	       !slurm_conf_get_addr(record->node_name, address, 0);
#else
	/* Where slurmd got the launch. */
	*address = *record->envtp->self;
	return true;
#endif
}

/* Weak, because srun and the daemons load the plugin too, and lack them. */
#pragma weak proctrack_g_get_pids
#pragma weak proctrack_g_signal

#endif

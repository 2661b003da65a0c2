/* All that the plugin exports: what Slurm looks up in it. */
#ifndef WIREUP_HOOKS_H
#define WIREUP_HOOKS_H

#include "glue/release.h"

#pragma GCC visibility push(default)

extern const char plugin_name[];
/* Slurm's log.h declares it too, but does not export it. */
extern const char plugin_type[]; /* NOLINT(readability-redundant-declaration) */
extern const uint32_t plugin_id;
extern const uint32_t plugin_version;
extern const char wireup_version[];
extern const char wireup_server_path[];

int fini(void);

mpi_plugin_client_state_t *mpi_p_client_prelaunch(const launch_info_t *launch,
						  char ***env);
int mpi_p_client_fini(mpi_plugin_client_state_t *state);
int mpi_p_slurmstepd_prefork(const stepd_step_rec_t *record, char ***env);
int mpi_p_slurmstepd_task(const task_info_t *task, char ***env);

void mpi_p_conf_options(s_p_options_t **all_options, int *count);
void mpi_p_conf_set(s_p_hashtbl_t *table);
s_p_hashtbl_t *mpi_p_conf_get(void);
slurm_list_t mpi_p_conf_get_printable(void);

#pragma GCC visibility pop

#endif

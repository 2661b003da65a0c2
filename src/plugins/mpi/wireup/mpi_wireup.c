/*
 * The plugin's name to Slurm. Its hooks are in glue/srun.c, glue/stepd.c and
 * glue/settings.c.
 */
#include "glue/hooks.h"

const char plugin_name[] = "wireup: PMIx, PMI-1 and PMI-2 at once";
const char plugin_type[] = "mpi/wireup";
/* "WU". Slurm's own plugins count up from 101. */
const uint32_t plugin_id = 0x5755;
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* For `wireup doctor`, which reads them from the installed file. */
const char wireup_version[] = PACKAGE_VERSION;
const char wireup_server_path[] = SERVER_PATH;

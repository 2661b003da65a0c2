/* Preloaded into srun: claims that its components belong to job $FORGED_JOB. */
#include <dlfcn.h>
#include <slurm/slurm.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

int slurm_step_launch(slurm_step_ctx_t *ctx,
		      const slurm_step_launch_params_t *params,
		      const slurm_step_launch_callbacks_t *callbacks)
{
	typeof(slurm_step_launch) *launch = dlsym(RTLD_NEXT, __func__);
	slurm_step_launch_params_t forged = *params;
	const char *job = getenv("FORGED_JOB");

	if (job)
		forged.het_job_id = strtoul(job, NULL, 10);
	return launch(ctx, &forged, callbacks);
}

/*
 * Preloaded into srun: claims that its components belong to job $FORGED_JOB,
 * and keeps the hub from starting.
 */
#include <dlfcn.h>
#include <errno.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <sys/epoll.h>

static _Thread_local bool launching;

#pragma GCC visibility push(default)

int epoll_create1(int flags)
{
	typeof(epoll_create1) *create = dlsym(RTLD_NEXT, __func__);

	errno = EMFILE;
	return launching ? -1 : create(flags);
}

int slurm_step_launch(slurm_step_ctx_t *ctx,
		      const slurm_step_launch_params_t *params,
		      const slurm_step_launch_callbacks_t *callbacks)
{
	typeof(slurm_step_launch) *launch = dlsym(RTLD_NEXT, __func__);
	slurm_step_launch_params_t forged = *params;
	const char *job = getenv("FORGED_JOB");

	if (job)
		forged.het_job_id = strtoul(job, NULL, 10);
	launching = true;
	return launch(ctx, &forged, callbacks);
}

#include "glue/launch.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/number.h"
#include "glue/release.h"
#include "src/common/slurm_opt.h"

/* srun's own, and so weak. */
extern slurm_opt_t opt __attribute__((weak));
extern srun_opt_t sropt __attribute__((weak));

static bool is_in_srun(void)
{
	return &opt && &sropt;
}

struct descent launch_find_descent(void)
{
	struct descent descent = { 0 };

	descent.is_spawned =
		parse_u32(getenv(DESCENT_VARIABLE), &descent.cpus_per_rank);
	if (!descent.is_spawned && is_in_srun() && opt.cpus_set)
		descent.cpus_per_rank = opt.cpus_per_task;
	if (!descent.cpus_per_rank)
		descent.cpus_per_rank = 1;
	return descent;
}

static bool starts_with_any(const char *entry, const char *const *starts)
{
	for (; *starts; starts++)
		if (!strncmp(entry, *starts, strlen(*starts)))
			return true;
	return false;
}

/* srun takes most of Slurm's variables for options, which fit only this step.
 */
static bool is_handed_down(const char *entry)
{
	static const char *const kept[] = {
		"SLURM_ARRAY_",	 "SLURM_CLUSTER_NAME=",
		"SLURM_CONF",	 "SLURM_HET_SIZE=",
		"SLURM_JOB_",	 "SLURM_JWT=",
		"SLURM_SACK_",	 "SLURM_SPANK_",
		"SLURM_SUBMIT_", NULL,
	};
	static const char *const of_slurm[] = { "SLURM_", "SRUN_", NULL };
	static const char *const dropped[] = { "SLURM_JOB_NUM_NODES",
					       "WIREUP_TRACE=", NULL };

	return !starts_with_any(entry, dropped) &&
	       (starts_with_any(entry, kept) ||
		!starts_with_any(entry, of_slurm));
}

static void keep_options(struct texts *argv)
{
	static const char *const flags[] = { "label", "unbuffered" };
	static const char *const valued[] = {
		"container", "error",	    "network",	   "output",
		"propagate", "task-epilog", "task-prolog",
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (slurm_option_isset(&opt, flags[i]))
			texts_print(argv, "--%s", flags[i]);
	for (size_t i = 0; i < COUNT_OF(valued); i++) {
		char *value = slurm_option_isset(&opt, valued[i])
				      ? slurm_option_get(&opt, valued[i])
				      : NULL;

		if (value)
			texts_print(argv, "--%s=%s", valued[i], value);
		xfree(value);
	}
}

/*
 * The step gets all the job's CPUs and GPUs on its nodes, since a parent holds
 * them all by default, and each task then picks its own. The task hook also
 * puts the program in place, so no word of the request is parsed on the way.
 */
static void write_command(struct texts *argv, uint32_t job_id,
			  const struct spawn *spawn)
{
	static const char *const options[] = {
		"--mpi=wireup",	      "--overlap",
		"--overcommit",	      "--distribution=arbitrary",
		"--immediate=10",     "--input=none",
		"--open-mode=append", "--quiet",
	};
	const struct spawn_app *first = &spawn->apps[0];

	for (size_t i = 0; i < COUNT_OF(options); i++)
		texts_add(argv, options[i]);
	keep_options(argv);
	/* Otherwise srun would complain of it. */
	if (xstrstr(slurm_conf.task_plugin, "affinity") ||
	    xstrstr(slurm_conf.task_plugin, "cgroup"))
		texts_add(argv, "--cpu-bind=none");
	texts_print(argv, "--jobid=%u", job_id);
	texts_print(argv, "--ntasks=%u", spawn_rank_count(spawn));
	texts_print(argv, "--nodelist=/proc/self/fd/%d", LAUNCH_FD_NODES);
	texts_print(argv, "--job-name=%.64s", basename(first->argv.each[0]));
	/* An OCI container is told of its folder before any task hook runs. */
	texts_print(argv, "--chdir=%s",
		    opt.container && spawn->home ? spawn->home : opt.chdir);
	texts_add(argv, "/bin/false");
}

/* Its own session keeps the terminal's signals for this srun alone. */
static pid_t run(char *const *argv, char *const *env, const int *fds)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int spare = LAUNCH_FD_END;
	sigset_t none;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = LAUNCH_FD_LIFELINE; fd < LAUNCH_FD_END; fd++)
		spare = MAX(spare, fds[fd] + 1);
	for (int fd = LAUNCH_FD_LIFELINE; fd < LAUNCH_FD_END; fd++)
		posix_spawn_file_actions_adddup2(&actions, fds[fd], spare + fd);
	for (int fd = LAUNCH_FD_LIFELINE; fd < LAUNCH_FD_END; fd++)
		posix_spawn_file_actions_adddup2(&actions, spare + fd, fd);
	posix_spawn_file_actions_addclosefrom_np(&actions, LAUNCH_FD_END);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
					 O_RDONLY, 0);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawn(&pid, argv[0], &actions, &attributes, argv, env);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return errno ? -1 : pid;
}

pid_t launch_srun(uint32_t job_id, const struct spawn *spawn,
		  const struct allocation *allocation,
		  const int fds[LAUNCH_FD_END])
{
	struct texts argv = { 0 }, env = { 0 };
	char path[PATH_MAX] = "";
	pid_t pid;

	errno = ENOTSUP;
	if (!is_in_srun() ||
	    readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return -1;
	texts_add(&argv, path);
	if (allocation->is_component)
		texts_print(&argv, "--het-group=%u", allocation->het_group);
	write_command(&argv, job_id, spawn);
	for (char **entry = environ; *entry; entry++)
		if (is_handed_down(*entry))
			texts_add(&env, *entry);
	/* It may hold values, and other users can read a command line. */
	if (opt.export_env)
		texts_print(&env, "SLURM_EXPORT_ENV=%s", opt.export_env);
	texts_print(&env, DESCENT_VARIABLE "=%u", allocation->cpus_per_rank);
	pid = run(argv.each, env.each, fds);
	texts_clear(&argv);
	texts_clear(&env);
	return pid;
}

#include "node/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"

enum {
	GO_BETWEEN_STACK_SIZE = 256 * 1024
};

struct launch {
	const char *path;
	char *const *argv;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	struct birthplace *place;
	int pidfd;
	int error;
};

/* As the parent, it can open the pidfd before the pid could be reused. */
static int go_between(void *argument)
{
	struct launch *launch = argument;
	char *no_environment[] = { NULL };
	pid_t pid;

	launch->place->refused_by = job_cgroups_enter(launch->place->cgroups);
	if (launch->place->refused_by) {
		launch->error = errno;
		return 0;
	}
	launch->error =
		posix_spawn(&pid, launch->path, &launch->actions,
			    &launch->attributes, launch->argv, no_environment);
	if (launch->error)
		return 0;
	launch->pidfd = pidfd_open(pid, 0);
	if (launch->pidfd < 0) {
		launch->error = errno;
		kill(pid, SIGKILL);
	}
	return 0;
}

/* A child that sends no signal as it exits is invisible to a plain wait(). */
static void run_go_between(struct launch *launch)
{
	char *stack = must_calloc(1, GO_BETWEEN_STACK_SIZE);
	pid_t child = clone(go_between, stack + GO_BETWEEN_STACK_SIZE,
			    CLONE_VM | CLONE_VFORK | CLONE_FILES, launch);

	if (child < 0)
		launch->error = errno;
	else
		waitpid(child, NULL, (int)__WCLONE);
	free(stack);
}

/* By way of copies above all their numbers, so that none overwrites another. */
static int arrange_fds(posix_spawn_file_actions_t *actions, const int *fds,
		       int count)
{
	int spare = count;
	int error = 0;

	for (int i = 0; i < count; i++)
		if (fds[i] >= spare)
			spare = fds[i] + 1;
	for (int i = 0; i < count && !error; i++)
		if (fds[i] >= 0)
			error = posix_spawn_file_actions_adddup2(
				actions, fds[i], spare + i);
	for (int i = 0; i < count && !error; i++) {
		if (fds[i] >= 0)
			error = posix_spawn_file_actions_adddup2(actions,
								 spare + i, i);
		else if (i <= STDERR_FILENO)
			error = posix_spawn_file_actions_addopen(
				actions, i, "/dev/null", O_RDWR, 0);
		else
			error = posix_spawn_file_actions_addclose(actions, i);
	}
	return error ? error
		     : posix_spawn_file_actions_addclosefrom_np(actions, count);
}

int spawn_orphan(const char *path, char *const *argv, const int *fds,
		 size_t fd_count, struct birthplace *place)
{
	struct launch launch = {
		.path = path, .argv = argv, .place = place, .pidfd = -1
	};

	posix_spawn_file_actions_init(&launch.actions);
	posix_spawnattr_init(&launch.attributes);
	/* The kernel may schedule a session as a group: switches cost more. */
	posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETPGROUP);
	launch.error = arrange_fds(&launch.actions, fds, (int)fd_count);
	if (!launch.error)
		run_go_between(&launch);
	posix_spawn_file_actions_destroy(&launch.actions);
	posix_spawnattr_destroy(&launch.attributes);
	/* With neither a pidfd nor an error, the go-between was killed. */
	errno = launch.error ? launch.error : ECANCELED;
	return launch.pidfd;
}

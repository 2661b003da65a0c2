#include "glue/inspector.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* One for all steps, as the plugin is loaded once. */
static char program_path[sizeof(INSPECTOR_PATH) + 32] = INSPECTOR_PATH;

static void open_program(void)
{
	int fd = open(INSPECTOR_PATH, O_PATH | O_CLOEXEC);

	if (fd >= 0)
		snprintf(program_path, sizeof(program_path), "/proc/self/fd/%d",
			 fd);
}

void inspector_hold(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_program);
}

static void run(const char *command, const char *argument,
		const struct blob *input, int output)
{
	const char *argv[] = { INSPECTOR_PATH, command, argument, NULL };
	posix_spawn_file_actions_t actions;
	int file = blob_to_file(input);
	int error = errno;
	pid_t pid;

	if (file >= 0) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
		if (output >= 0)
			posix_spawn_file_actions_adddup2(&actions, output,
							 STDOUT_FILENO);
		error = posix_spawn(&pid, program_path, &actions, NULL,
				    (char *const *)argv, environ);
		posix_spawn_file_actions_destroy(&actions);
		close(file);
	}
	if (file < 0 || error)
		dprintf(STDERR_FILENO, "wireup: cannot run %s: %s\n", argv[0],
			strerror(error));
	else
		waitpid(pid, NULL, 0);
}

void inspector_run(const char *command, const char *argument,
		   const struct blob *input)
{
	run(command, argument, input, -1);
}

int inspector_open(const char *command, const char *argument,
		   const struct blob *input)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	run(command, argument, input, ends[1]);
	close(ends[1]);
	return ends[0];
}

#include "node/channel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "common/alloc.h"

enum {
	/* Scripts use those below for their own redirections. */
	LOWEST_FD = 10
};

static bool names_shell(const char *word)
{
	static const char *const shells[] = { "ash",  "bash", "csh",
					      "dash", "fish", "ksh",
					      "sh",   "tcsh", "zsh" };
	const char *suffix = strrchr(word, '.');

	for (size_t i = 0; i < COUNT_OF(shells); i++)
		if (!strcmp(suffix ? suffix + 1 : word, shells[i]))
			return true;
	return false;
}

static bool is_program(const char *file)
{
	struct stat status;

	return !stat(file, &status) && S_ISREG(status.st_mode) &&
	       !access(file, X_OK);
}

static char *find_program(const char *name, const char *path)
{
	if (strchr(name, '/'))
		return is_program(name) ? must_strdup(name) : NULL;
	while (path && *path) {
		int length = (int)strcspn(path, ":");
		char *file = must_format("%.*s/%s", length, path, name);

		if (is_program(file))
			return file;
		free(file);
		path += length + (path[length] == ':');
	}
	return NULL;
}

static bool is_script(const char *name, const char *path)
{
	char *file = find_program(name, path);
	int fd = file ? open(file, O_RDONLY | O_CLOEXEC) : -1;
	char start[2];
	bool script;

	free(file);
	if (fd < 0)
		return false;
	script = read(fd, start, sizeof(start)) == sizeof(start) &&
		 !memcmp(start, "#!", sizeof(start));
	close(fd);
	return script;
}

/* Any word counts, since env, time or a container runtime may come first. */
static bool may_run_several(char *const *argv, const char *path)
{
	for (size_t i = 0; argv[i]; i++)
		if (names_shell(basename(argv[i])) ||
		    ((!i || strchr(argv[i], '/')) && is_script(argv[i], path)))
			return true;
	return false;
}

static bool open_terminal(int ends[2])
{
	int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	struct termios mode;

	ends[0] = posix_openpt(flags);
	if (ends[0] < 0)
		return false;
	ends[1] = unlockpt(ends[0]) ? -1 : ioctl(ends[0], TIOCGPTPEER, flags);
	if (ends[1] < 0 || tcgetattr(ends[1], &mode))
		return false;
	cfmakeraw(&mode);
	/* Nobody may open it by name: write(1) could, as group tty. */
	return !tcsetattr(ends[1], TCSANOW, &mode) && !fchmod(ends[1], 0);
}

/* Whatever is left open here closes at exec. */
bool channel_open(struct channel *channel, char *const *argv, const char *path)
{
	int ends[2];

	if (!(may_run_several(argv, path) && open_terminal(ends)) &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	channel->server_end = ends[0];
	channel->task_end = fcntl(ends[1], F_DUPFD, LOWEST_FD);
	return channel->task_end >= 0;
}

#include "node/diversion.h"

#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "glue/output.h"

bool step_is_forwarded(const struct step *step)
{
	return step->settings.site.forwarding && step->ticket.hub_port;
}

/* A file is left to the task, which may seek in it. */
static bool divert_input(struct diversion *diversion)
{
	bool is_null = is_null_device(STDIN_FILENO);
	struct stat status;
	int ends[2];

	if (fstat(STDIN_FILENO, &status))
		return false;
	if (!is_null && !S_ISFIFO(status.st_mode))
		return true;
	if (pipe2(ends, O_CLOEXEC))
		return false;
	diversion->replacements[STDIN_FILENO] = ends[0];
	diversion->ends[STDIN_TO_TASK] = ends[1];
	if (!is_null)
		diversion->ends[STDIN_FROM_SLURM] = STDIN_FILENO;
	return true;
}

/* srun --unbuffered works by a terminal, which makes libc flush each line. */
static bool open_like(int fd, int ends[2])
{
	struct termios mode;

	if (tcgetattr(fd, &mode))
		return !pipe2(ends, O_CLOEXEC);
	return !openpty(&ends[0], &ends[1], NULL, &mode, NULL) &&
	       !fcntl(ends[0], F_SETFD, FD_CLOEXEC) &&
	       !fcntl(ends[1], F_SETFD, FD_CLOEXEC);
}

static bool divert_output(struct diversion *diversion, int fd,
			  enum stdio_end from_task, enum stdio_end to_slurm)
{
	int ends[2];

	if (!open_like(fd, ends))
		return false;
	diversion->replacements[fd] = ends[1];
	diversion->ends[from_task] = ends[0];
	diversion->ends[to_slurm] = fd;
	return true;
}

static bool outputs_share_a_file(void)
{
	struct stat out, err;

	return !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &err) &&
	       !S_ISCHR(out.st_mode) && out.st_dev == err.st_dev &&
	       out.st_ino == err.st_ino;
}

bool diversion_open(struct diversion *diversion, bool wanted)
{
	memset(diversion, -1, sizeof(*diversion));
	/* That of --pty also controls the task's jobs. */
	if (!wanted || isatty(STDIN_FILENO))
		return true;
	if (!divert_input(diversion) ||
	    !divert_output(diversion, STDOUT_FILENO, STDOUT_FROM_TASK,
			   STDOUT_TO_SLURM))
		return false;
	if (!outputs_share_a_file())
		return divert_output(diversion, STDERR_FILENO, STDERR_FROM_TASK,
				     STDERR_TO_SLURM);
	/* Two pipes would lose the order in which the file was written. */
	diversion->replacements[STDERR_FILENO] =
		diversion->replacements[STDOUT_FILENO];
	return true;
}

bool diversion_apply(const struct diversion *diversion)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (diversion->replacements[fd] >= 0 &&
		    dup2(diversion->replacements[fd], fd) < 0)
			return false;
	return true;
}

#include "node/cgroup.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "common/alloc.h"

struct cgroup_move {
	struct cgroup_move *next;
	char *mount;
	char *folder;
};

/* Under cgroup v2 there is no controller to name. */
static char *find_mount(const char *controller)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;
	struct mntent mount;
	char text[4096];

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &mount, text, sizeof(text)))
		if (*controller ? !strcmp(mount.mnt_type, "cgroup") &&
					  hasmntopt(&mount, controller)
				: !strcmp(mount.mnt_type, "cgroup2"))
			found = must_strdup(mount.mnt_dir);
	endmntent(mounts);
	return found;
}

static void join(const char *folder, pid_t pid)
{
	char *file = must_format("%s/cgroup.procs", folder);
	int fd = open(file, O_WRONLY | O_CLOEXEC);

	if (fd >= 0) {
		dprintf(fd, "%d", pid);
		close(fd);
	}
	free(file);
}

/* A line of /proc/PID/cgroup is "ID:CONTROLLER,...:PATH". */
static struct cgroup_move *move_in_hierarchy(char *line, pid_t pid)
{
	char *step = strstr(line, "/step_");
	struct cgroup_move *move;
	char *controllers, *mount;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!step || !line)
		return NULL;
	*step = '\0';
	controllers[strcspn(controllers, ",")] = '\0';
	mount = find_mount(controllers);
	if (!mount)
		return NULL;

	move = must_calloc(1, sizeof(*move));
	move->mount = mount;
	if (*controllers) {
		move->folder = must_format("%s%s", mount, line);
	} else {
		/* Under v2 only a leaf can hold processes. */
		move->folder = must_format("%s%s/wireup_%d", mount, line, pid);
		mkdir(move->folder, 0755);
	}
	join(move->folder, pid);
	return move;
}

struct cgroup_move *cgroup_move_to_job(pid_t pid, const char *task_cgroups)
{
	char *lines = must_strdup(task_cgroups);
	struct cgroup_move *moves = NULL;

	for (char *rest = lines; rest;) {
		struct cgroup_move *move =
			move_in_hierarchy(strsep(&rest, "\n"), pid);

		if (move)
			LL_PREPEND(moves, move);
	}
	free(lines);
	return moves;
}

static bool is_job_or_user(const char *folder)
{
	const char *name = basename(folder);

	return !strncmp(name, "job_", 4) || !strncmp(name, "uid_", 4);
}

/* Removal fails, as it should, while another step uses a folder. */
static void remove_unused(struct cgroup_move *move)
{
	/* Slurm holds this lock while it makes a step's folders. */
	int lock = open(move->mount, O_RDONLY | O_CLOEXEC);

	if (lock < 0)
		return;
	flock(lock, LOCK_EX);
	while (!rmdir(move->folder)) {
		*strrchr(move->folder, '/') = '\0';
		if (!is_job_or_user(move->folder))
			break;
	}
	close(lock);
}

void cgroup_clean_up(struct cgroup_move *moves)
{
	struct cgroup_move *move, *next;

	LL_FOREACH_SAFE(moves, move, next) {
		remove_unused(move);
		free(move->mount);
		free(move->folder);
		free(move);
	}
}

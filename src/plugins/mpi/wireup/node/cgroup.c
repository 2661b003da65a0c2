/*
 * Slurm's folders are MOUNT/slurm/uid_U/job_J/step_S under v1, in a hierarchy
 * for each controller, and MOUNT/.../SCOPE/JOB/step_S under v2, where JOB is
 * job_J or a SLUID.
 */
#include "node/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "common/alloc.h"

/* One for each hierarchy. */
struct job_cgroups {
	struct job_cgroups *next;
	/* Under v2 only a leaf can hold processes, so we make one. */
	bool is_leaf;
	char *folder;
	/* Both are NULL if no mount shows the folder. */
	char *members, *lock;
	unsigned long oom_kills;
};

/* Under v2 there is no controller to name. */
static bool is_hierarchy(const struct mntent *mount, const char *controller)
{
	if (!*controller)
		return !strcmp(mount->mnt_type, "cgroup2");
	return !strcmp(mount->mnt_type, "cgroup") &&
	       hasmntopt(mount, controller);
}

/* A container's mount may begin part of the way down the path. */
static char *find_folder(const char *mount, const char *path)
{
	for (; path; path = strchr(path + 1, '/')) {
		char *folder = must_format("%s%s", mount, path);

		if (!access(folder, F_OK))
			return folder;
		free(folder);
	}
	return NULL;
}

static void locate(struct job_cgroups *cgroup, const char *controller,
		   const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char text[4096];
	char *job = NULL;

	while (mounts && !job &&
	       getmntent_r(mounts, &mount, text, sizeof(text)))
		if (is_hierarchy(&mount, controller))
			job = find_folder(mount.mnt_dir, path);
	if (mounts)
		endmntent(mounts);
	if (!job) {
		cgroup->folder = must_strdup(path);
	} else if (*controller) {
		cgroup->folder = must_strdup(job);
		/* Moving one thread spares the kernel a global lock. */
		cgroup->members = must_format("%s/tasks", job);
		cgroup->lock = must_strdup(mount.mnt_dir);
	} else {
		cgroup->is_leaf = true;
		cgroup->folder = must_format("%s/wireup_%d", job, getpid());
		cgroup->members =
			must_format("%s/cgroup.procs", cgroup->folder);
		cgroup->lock = must_strdup(job);
		*strrchr(cgroup->lock, '/') = '\0';
	}
	free(job);
}

/* Neither counts the tasks, whose cgroups are elsewhere or further down. */
static unsigned long count_oom_kills(const struct job_cgroups *cgroup)
{
	static const char key[] = "oom_kill ";
	char *name = must_format("%s/memory.%s", cgroup->folder,
				 cgroup->is_leaf ? "events" : "oom_control");
	FILE *file = cgroup->members ? fopen(name, "re") : NULL;
	unsigned long count = 0;
	char line[64];

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			count = strtoul(line + strlen(key), NULL, 10);
	if (file)
		fclose(file);
	free(name);
	return count;
}

/* The last one, since slurmd may itself run in another cluster's step. */
static char *find_step(char *path)
{
	char *last = NULL;

	while ((path = strstr(path, "/step_")))
		last = path++;
	return last;
}

/* A line of /proc/PID/cgroup is "ID:CONTROLLER,...:PATH". */
static struct job_cgroups *find_in_hierarchy(char *line)
{
	struct job_cgroups *cgroup;
	char *controllers, *step;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	step = line ? find_step(line) : NULL;
	if (!step || step == line)
		return NULL;
	*step = '\0';
	controllers[strcspn(controllers, ",")] = '\0';
	cgroup = must_calloc(1, sizeof(*cgroup));
	locate(cgroup, controllers, line);
	cgroup->oom_kills = count_oom_kills(cgroup);
	return cgroup;
}

struct job_cgroups *job_cgroups_find(const char *task_cgroups)
{
	char *lines = must_strdup(task_cgroups);
	struct job_cgroups *cgroups = NULL;

	for (char *rest = lines; rest;) {
		struct job_cgroups *cgroup =
			find_in_hierarchy(strsep(&rest, "\n"));

		if (cgroup)
			LL_PREPEND(cgroups, cgroup);
	}
	free(lines);
	return cgroups;
}

static bool enter(const struct job_cgroups *cgroup)
{
	bool entered;
	int fd;

	errno = ENOENT;
	if (!cgroup->members)
		return false;
	/* A killed slurmstepd may have left one of this name. */
	if (cgroup->is_leaf && mkdir(cgroup->folder, 0755) && errno != EEXIST)
		return false;
	fd = open(cgroup->members, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	entered = write(fd, "0", 1) == 1;
	close(fd);
	return entered;
}

/*
 * Before Linux 6.2, entering a leaf unbinds a process. Under v1 a cpuset is
 * entered only where it has just the job's CPUs.
 */
static bool enter_and_stay_bound(const struct job_cgroups *cgroup)
{
	/* For the most CPUs that Linux can be built for. */
	cpu_set_t cpus[8192 / CPU_SETSIZE];

	if (!cgroup->is_leaf)
		return enter(cgroup);
	return !sched_getaffinity(0, sizeof(cpus), cpus) && enter(cgroup) &&
	       !sched_setaffinity(0, sizeof(cpus), cpus);
}

const char *job_cgroups_enter(const struct job_cgroups *cgroups)
{
	for (; cgroups; cgroups = cgroups->next)
		if (!enter_and_stay_bound(cgroups))
			return cgroups->folder;
	return NULL;
}

bool job_cgroups_ran_out_of_memory(const struct job_cgroups *cgroups)
{
	for (; cgroups; cgroups = cgroups->next)
		if (count_oom_kills(cgroups) > cgroups->oom_kills)
			return true;
	return false;
}

/*
 * Removes the leaf and the job's folder, or under v1 the job's and the user's.
 * That fails, as it should, while a step uses one.
 */
static void remove_unused(struct job_cgroups *cgroup)
{
	/* Slurm holds it while a job's new folder is still empty. */
	int lock = open(cgroup->lock, O_RDONLY | O_CLOEXEC);

	if (lock < 0)
		return;
	flock(lock, LOCK_EX);
	if (!rmdir(cgroup->folder)) {
		*strrchr(cgroup->folder, '/') = '\0';
		rmdir(cgroup->folder);
	}
	close(lock);
}

void job_cgroups_destroy(struct job_cgroups *cgroups)
{
	struct job_cgroups *cgroup, *next;

	LL_FOREACH_SAFE(cgroups, cgroup, next) {
		if (cgroup->lock)
			remove_unused(cgroup);
		free(cgroup->folder);
		free(cgroup->members);
		free(cgroup->lock);
		free(cgroup);
	}
}

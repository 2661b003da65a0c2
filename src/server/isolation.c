#include "server/isolation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/descendants.h"

static bool has_record(uint32_t pid, const char *file, const char *part,
		       char end)
{
	char *record = process_record(pid, file, part, end);
	bool found = record;

	free(record);
	return found;
}

static bool has_loaded(uint32_t pid, const char *library)
{
	return has_record(pid, "maps", library, '\n');
}

/* Returns an errno. */
static int look_from(uint32_t pid, const char *file, struct stat *status)
{
	char *path = must_format("/proc/%u/root%s", pid, file);
	int cause = stat(path, status) ? errno : 0;

	free(path);
	return cause;
}

static bool has_own_shared_memory(uint32_t task_pid, uint32_t pid)
{
	struct stat outer, inner;

	return pid != task_pid && !look_from(task_pid, "/dev/shm", &outer) &&
	       !look_from(pid, "/dev/shm", &inner) &&
	       (inner.st_dev != outer.st_dev || inner.st_ino != outer.st_ino);
}

/*
 * 0 outside a container. NSpid has one for each namespace, from ours inwards.
 */
static unsigned long inner_pid(uint32_t pid)
{
	char *line = process_record(pid, "status", "NSpid:\t", '\n');
	const char *last = line ? strrchr(line, '\t') : NULL;
	unsigned long inner = last && last != strchr(line, '\t')
				      ? strtoul(last, NULL, 10)
				      : 0;

	free(line);
	return inner;
}

/* Ranks may share one that was there before them. */
static bool made_pid_namespace(const struct descendants *descendants)
{
	for (uint32_t i = 0; i < descendants->count; i++)
		if (inner_pid(descendants->pids[i]) == 1)
			return true;
	return false;
}

static void examine_task(const struct job *job, uint32_t task_pid,
			 struct isolation *found)
{
	struct descendants descendants = descendants_of(task_pid);
	bool own_pids = made_pid_namespace(&descendants);

	for (uint32_t i = 0; i <= descendants.count; i++) {
		uint32_t pid = i ? descendants.pids[i - 1] : task_pid;
		bool apart = own_pids || has_own_shared_memory(task_pid, pid);
		struct stat status;
		bool lacking = look_from(pid, job->scratch, &status) == ENOENT;

		found->from_neighbours |=
			apart && has_loaded(pid, "/libopen-pal");
		/*
		 * Open MPI 5 does without the folders, and 4 would make them.
		 */
		found->from_scratch |=
			lacking && has_loaded(pid, "/libopen-rte");
	}
}

struct isolation isolation_of_open_mpi(const struct job *job)
{
	struct isolation found = { 0 };

	for (uint32_t task = 0; task < job->task_count; task++)
		examine_task(job, job->pids[task], &found);
	return found;
}

bool isolation_of_speaker(uint32_t task_pid, uint32_t pid)
{
	return has_own_shared_memory(task_pid, pid) ||
	       (inner_pid(pid) &&
		!has_record(pid, "environ", "MPIR_CVAR_CH4_CMA_ENABLE=0",
			    '\0'));
}

/* The first task or descendant that matches, or 0. */
static uint32_t find_process(const struct job *job,
			     bool (*matches)(uint32_t pid))
{
	for (uint32_t task = 0; task < job->task_count; task++) {
		struct descendants family = descendants_of(job->pids[task]);

		for (uint32_t i = 0; i <= family.count; i++) {
			uint32_t pid = i ? family.pids[i - 1] : job->pids[task];

			if (matches(pid))
				return pid;
		}
	}
	return 0;
}

static bool has_loaded_libpmix(uint32_t pid)
{
	return has_loaded(pid, "/libpmix");
}

bool tasks_run_open_mpi(const struct job *job)
{
	uint32_t client = find_process(job, has_loaded_libpmix);

	return client && has_loaded(client, "/libopen-pal");
}

static bool has_own_view(uint32_t pid)
{
	char *path = must_format("/proc/%u/ns/mnt", pid);
	struct stat ours, theirs;
	bool has_our_mounts = !stat("/proc/self/ns/mnt", &ours) &&
			      !stat(path, &theirs) &&
			      ours.st_ino == theirs.st_ino;

	free(path);
	return !has_our_mounts || has_record(pid, "environ", "HWLOC_", '\0');
}

bool tasks_share_our_view(const struct job *job)
{
	return !find_process(job, has_own_view);
}

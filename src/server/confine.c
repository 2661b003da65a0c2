#include "server/confine.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/job.h"
#include "common/number.h"

/* slurmstepd's children inherit its immunity from the OOM killer. */
static void become_killable(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, "0", 1) != 1)
		err(EXIT_FAILURE, "cannot reset oom_score_adj");
	close(fd);
}

/* A job may have its own /tmp and /dev/shm, where we clean up after ranks. */
static void join_tasks_mounts(void)
{
	struct stat own, theirs;

	if (fstat(SERVER_FD_MOUNTS, &theirs))
		return;
	if (stat("/proc/self/ns/mnt", &own) ||
	    (own.st_ino != theirs.st_ino &&
	     setns(SERVER_FD_MOUNTS, CLONE_NEWNS)))
		err(EXIT_FAILURE, "cannot enter the job's mount namespace");
	close(SERVER_FD_MOUNTS);
}

void confine_to_user(int count, char *const *arguments)
{
	uint32_t *ids = must_calloc(count, sizeof(*ids));

	for (int i = 0; i < count; i++)
		if (!parse_u32(arguments[i], &ids[i]) || ids[i] == UINT32_MAX)
			count = 0;
	if (count < 2)
		errx(EXIT_FAILURE,
		     "only slurmstepd runs this program: use srun --mpi=wireup");
	become_killable();
	join_tasks_mounts();
	/* A slurmd that is not root can only run its own user's jobs. */
	if ((!geteuid() && setgroups(count - 2, ids + 2)) ||
	    setresgid(ids[1], ids[1], ids[1]) ||
	    setresuid(ids[0], ids[0], ids[0]) || prctl(PR_SET_DUMPABLE, 0))
		err(EXIT_FAILURE, "cannot become user %u", ids[0]);
	free(ids);
}

void confine_system_calls(void)
{
	static const int denied[] = {
		SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(fork),
		SCMP_SYS(vfork),  SCMP_SYS(ptrace),
	};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? 0 : -ENOMEM;

	for (size_t i = 0; i < COUNT_OF(denied) && !result; i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM),
					  denied[i], 0);
	if (!result)
		result = seccomp_rule_add(
			filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
			SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0));
	/* A filter cannot see clone3's flags. This makes libc use clone. */
	if (!result)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS),
					  SCMP_SYS(clone3), 0);
	if (!result)
		result = seccomp_load(filter);
	errno = -result;
	if (result)
		err(EXIT_FAILURE, "cannot install a seccomp filter");
	seccomp_release(filter);
}

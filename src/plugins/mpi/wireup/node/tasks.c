#include "node/tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* Between slurmstepd's wait() and its note of the status. */
	STATUS_RETRY_MS = 1,
	/* Nothing tells us when the last child of a task exits. */
	CHILDREN_POLL_MS = 250,
	/* A task can die between its fork and its check-in. */
	ROLL_CALL_MS = 200,
	CGROUPS_SIZE_MAX = 8192,
	/* The task's pidfd, the server's end of its channel, and its mounts. */
	FIXED_FDS = 3,
};

struct check_in {
	uint32_t task;
	pid_t pid;
	/* A bit for each stdio_end that follows the fixed descriptors. */
	uint32_t ends;
	cpu_set_t cpus[CPUS_MAX / CPU_SETSIZE];
	char cgroups[CGROUPS_SIZE_MAX];
};

struct check_in_message {
	struct check_in body;
	struct iovec vector;
	struct msghdr header;
	_Alignas(struct cmsghdr) char rights[CMSG_SPACE(
		(FIXED_FDS + STDIO_ENDS) * sizeof(int))];
};

struct task {
	struct tasks *tasks;
	pid_t pid;
	struct rankset cpus;
	struct watch process, channel;
	int ends[STDIO_ENDS];
	struct timer status_retry;
	bool present, exited;
	int wait_status;
};

struct tasks {
	struct tasks_setup setup;
	struct task *each;
	uint32_t present_count, exited_count;
	bool listening;
	struct watch desk;
	int desk_door;
	struct timer roll_call;
	char *cgroups;
	int mounts;
};

static uint32_t id_of(const struct task *task)
{
	return task - task->tasks->each;
}

static void mark_present(struct task *task)
{
	struct tasks *tasks = task->tasks;

	if (task->present)
		return;
	task->present = true;
	if (++tasks->present_count < tasks->setup.step->task_count) {
		loop_after(tasks->setup.loop, &tasks->roll_call, ROLL_CALL_MS);
		return;
	}
	loop_cancel(tasks->setup.loop, &tasks->roll_call);
	tasks->setup.all_present(tasks->setup.owner);
}

static void mark_exited(struct task *task, int wait_status)
{
	struct tasks *tasks = task->tasks;

	loop_cancel(tasks->setup.loop, &task->status_retry);
	loop_close(tasks->setup.loop, &task->process);
	task->exited = true;
	task->wait_status = wait_status;
	tasks->exited_count++;
	tasks->setup.exited(tasks->setup.owner, id_of(task), wait_status);
	mark_present(task);
}

static bool take_recorded_status(struct task *task)
{
	int wait_status;

	if (!step_task_status(task->tasks->setup.step, id_of(task),
			      &wait_status))
		return false;
	mark_exited(task, wait_status);
	return true;
}

/* The task is slurmstepd's to reap, which may have happened or may be late. */
static void find_status(void *owner)
{
	struct task *task = owner;
	bool outlasts = task->tasks->setup.step->waits_for_children;
	siginfo_t info = { 0 };

	if (!outlasts)
		waitid(P_PIDFD, task->process.fd, &info,
		       WEXITED | WNOHANG | WNOWAIT);
	if (info.si_pid)
		mark_exited(task, info.si_code == CLD_EXITED
					  ? W_EXITCODE(info.si_status, 0)
					  : W_EXITCODE(0, info.si_status));
	else if (!take_recorded_status(task))
		loop_after(task->tasks->setup.loop, &task->status_retry,
			   outlasts ? CHILDREN_POLL_MS : STATUS_RETRY_MS);
}

static void on_process(void *owner, uint32_t events)
{
	struct task *task = owner;

	loop_watch(task->tasks->setup.loop, &task->process, 0);
	find_status(task);
}

static void on_channel(void *owner, uint32_t events)
{
	struct task *task = owner;
	const struct tasks_setup *setup = &task->tasks->setup;
	int unread = 0;

	loop_watch(setup->loop, &task->channel, 0);
	if (!ioctl(task->channel.fd, FIONREAD, &unread) && unread > 0)
		setup->spoke(setup->owner);
}

static void update_channel_watch(struct task *task)
{
	if (task->channel.fd >= 0)
		loop_watch(task->tasks->setup.loop, &task->channel,
			   task->tasks->listening ? EPOLLIN : 0);
}

static struct cmsghdr *prepare(struct check_in_message *message)
{
	message->vector =
		(struct iovec){ &message->body, sizeof(message->body) };
	message->header = (struct msghdr){
		.msg_iov = &message->vector,
		.msg_iovlen = 1,
		.msg_control = message->rights,
		.msg_controllen = sizeof(message->rights),
	};
	return (struct cmsghdr *)message->rights;
}

/* slurmstepd's own change as it runs, and the task's are gone with it. */
static void read_own_cgroups(struct check_in *body)
{
	int fd = open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	(void)!read(fd, body->cgroups, sizeof(body->cgroups) - 1);
	close(fd);
}

static size_t size_of_fds(const struct check_in *body)
{
	return (FIXED_FDS + __builtin_popcount(body->ends)) * sizeof(int);
}

bool tasks_check_in(const struct tasks *tasks, uint32_t task, int channel,
		    const struct diversion *diversion)
{
	struct check_in_message message = { .body = { .task = task,
						      .pid = getpid() } };
	struct cmsghdr *rights = prepare(&message);
	int fds[FIXED_FDS + STDIO_ENDS] = { pidfd_open(getpid(), 0), channel,
					    open("/proc/self/ns/mnt",
						 O_RDONLY | O_CLOEXEC) };

	for (int end = 0, count = FIXED_FDS; end < STDIO_ENDS; end++) {
		if (diversion->ends[end] >= 0) {
			fds[count++] = diversion->ends[end];
			message.body.ends |= 1U << end;
		}
	}
	/* Slurm has bound the task, and its program has yet to change that. */
	sched_getaffinity(0, sizeof(message.body.cpus), message.body.cpus);
	read_own_cgroups(&message.body);
	message.vector.iov_len -=
		CGROUPS_SIZE_MAX - strlen(message.body.cgroups);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(size_of_fds(&message.body));
	message.header.msg_controllen = CMSG_SPACE(size_of_fds(&message.body));
	memcpy(CMSG_DATA(rights), fds, sizeof(fds));
	return fds[0] >= 0 && fds[2] >= 0 &&
	       sendmsg(tasks->desk_door, &message.header, 0) > 0;
}

static struct rankset list_cpus(const struct check_in *body)
{
	size_t size = sizeof(body->cpus);
	uint32_t count = CPU_COUNT_S(size, body->cpus);
	uint32_t *cpus = must_calloc(count, sizeof(*cpus));
	struct rankset set;

	for (uint32_t cpu = 0, found = 0; found < count; cpu++)
		if (CPU_ISSET_S(cpu, size, body->cpus))
			cpus[found++] = cpu;
	set = rankset_of(cpus, count);
	free(cpus);
	return set;
}

/* Only slurmstepd's own code, before exec, can reach the desk. */
static bool take_check_in(struct tasks *tasks)
{
	struct check_in_message message = { 0 };
	const struct cmsghdr *rights = prepare(&message);
	struct task *task;
	int fds[FIXED_FDS + STDIO_ENDS];

	if (recvmsg(tasks->desk.fd, &message.header,
		    MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0)
		return false;
	if (message.body.task >= tasks->setup.step->task_count ||
	    rights->cmsg_len != CMSG_LEN(size_of_fds(&message.body)))
		return true;
	memcpy(fds, CMSG_DATA(rights), sizeof(fds));
	if (tasks->cgroups) {
		close(fds[2]);
	} else {
		tasks->cgroups = must_strdup(message.body.cgroups);
		tasks->mounts = fds[2];
	}
	task = &tasks->each[message.body.task];
	task->pid = message.body.pid;
	task->cpus = list_cpus(&message.body);
	task->process.fd = fds[0];
	task->channel.fd = fds[1];
	for (int end = 0, count = FIXED_FDS; end < STDIO_ENDS; end++)
		if (message.body.ends & (1U << end))
			task->ends[end] = fds[count++];
	if (!task->exited)
		loop_watch(tasks->setup.loop, &task->process, EPOLLIN);
	update_channel_watch(task);
	mark_present(task);
	return true;
}

static void on_desk(void *owner, uint32_t events)
{
	while (take_check_in(owner))
		continue;
}

static void call_roll(void *owner)
{
	struct tasks *tasks = owner;

	loop_after(tasks->setup.loop, &tasks->roll_call, ROLL_CALL_MS);
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++)
		if (!tasks->each[i].present)
			take_recorded_status(&tasks->each[i]);
}

struct tasks *tasks_create(const struct tasks_setup *setup)
{
	struct tasks *tasks;
	int desk[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, desk))
		return NULL;
	tasks = must_calloc(1, sizeof(*tasks));
	*tasks = (struct tasks){
		.setup = *setup,
		.each = must_calloc(setup->step->task_count,
				    sizeof(struct task)),
		.listening = true,
		.desk = { .fd = desk[0], .ready = on_desk, .owner = tasks },
		.desk_door = desk[1],
		.mounts = -1,
		.roll_call = { .expired = call_roll, .owner = tasks },
	};
	for (uint32_t i = 0; i < setup->step->task_count; i++) {
		struct task *task = &tasks->each[i];

		*task = (struct task){
			.tasks = tasks,
			.process = { .fd = -1,
				     .ready = on_process,
				     .owner = task },
			.channel = { .fd = -1,
				     .ready = on_channel,
				     .owner = task },
			.status_retry = { .expired = find_status,
					  .owner = task },
		};
		memset(task->ends, -1, sizeof(task->ends));
	}
	loop_watch(setup->loop, &tasks->desk, EPOLLIN);
	return tasks;
}

void tasks_destroy(struct tasks *tasks)
{
	struct loop *loop = tasks->setup.loop;

	tasks_close_channels(tasks);
	tasks_close_ends(tasks);
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++) {
		loop_cancel(loop, &tasks->each[i].status_retry);
		loop_close(loop, &tasks->each[i].process);
		rankset_clear(&tasks->each[i].cpus);
	}
	loop_cancel(loop, &tasks->roll_call);
	loop_close(loop, &tasks->desk);
	close(tasks->desk_door);
	if (tasks->mounts >= 0)
		close(tasks->mounts);
	free(tasks->cgroups);
	free(tasks->each);
	free(tasks);
}

bool tasks_are_present(const struct tasks *tasks)
{
	return tasks->present_count == tasks->setup.step->task_count;
}

bool tasks_have_exited(const struct tasks *tasks)
{
	return tasks->exited_count == tasks->setup.step->task_count;
}

bool tasks_status(const struct tasks *tasks, uint32_t task, int *wait_status)
{
	*wait_status = tasks->each[task].wait_status;
	return tasks->each[task].exited;
}

int tasks_common_signal(const struct tasks *tasks)
{
	int signal = WTERMSIG(tasks->each[0].wait_status);

	for (uint32_t task = 0; task < tasks->setup.step->task_count; task++) {
		int status = tasks->each[task].wait_status;

		if (!WIFSIGNALED(status) || WTERMSIG(status) != signal)
			return 0;
	}
	return signal;
}

pid_t tasks_pid(const struct tasks *tasks, uint32_t task)
{
	return tasks->each[task].pid;
}

int tasks_channel(const struct tasks *tasks, uint32_t task)
{
	return tasks->each[task].channel.fd;
}

struct rankset tasks_cpus(const struct tasks *tasks, uint32_t task)
{
	return tasks->each[task].cpus;
}

const char *tasks_cgroups(const struct tasks *tasks)
{
	return tasks->cgroups ? tasks->cgroups : "";
}

int tasks_mounts(const struct tasks *tasks)
{
	return tasks->mounts;
}

void tasks_signal(const struct tasks *tasks, int signal)
{
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++)
		if (tasks->each[i].process.fd >= 0)
			pidfd_send_signal(tasks->each[i].process.fd, signal,
					  NULL, 0);
}

size_t tasks_end_count(const struct tasks *tasks)
{
	const struct step *step = tasks->setup.step;

	return step_is_forwarded(step) ? (size_t)step->task_count * STDIO_ENDS
				       : 0;
}

void tasks_list_ends(const struct tasks *tasks, int *fds)
{
	for (size_t i = 0; i < tasks_end_count(tasks); i++)
		fds[i] = tasks->each[i / STDIO_ENDS].ends[i % STDIO_ENDS];
}

void tasks_close_ends(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks_end_count(tasks); i++) {
		int *fd = &tasks->each[i / STDIO_ENDS].ends[i % STDIO_ENDS];

		if (*fd >= 0)
			close(*fd);
		*fd = -1;
	}
}

void tasks_listen(struct tasks *tasks, bool listening)
{
	tasks->listening = listening;
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++)
		update_channel_watch(&tasks->each[i]);
}

void tasks_close_channels(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++)
		loop_close(tasks->setup.loop, &tasks->each[i].channel);
}

void tasks_finish(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->setup.step->task_count; i++) {
		struct task *task = &tasks->each[i];

		/* Without a record, Slurm failed to start it. */
		if (!task->exited && !take_recorded_status(task))
			mark_exited(task, W_EXITCODE(1, 0));
	}
}

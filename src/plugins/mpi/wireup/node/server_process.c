#include "node/server_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "node/cgroup.h"
#include "node/spawn.h"

enum {
	STOP_PATIENCE_MS = 5000,
	/* How long a server that has closed its link may take to exit. */
	EXIT_PATIENCE_MS = 500,
	LAST_WORDS_MAX = 300,
};

struct server_process {
	struct server_process_setup setup;
	/*
	 * The server's file, or -1 and why. It is held from the step's start,
	 * since an upgrade may replace or remove it before a rank needs it.
	 */
	int program, program_error;
	struct link *link;
	struct watch process;
	struct timer kill;
	/* Its standard error, where the loader, too, says what went wrong. */
	int complaints;
	struct job_cgroups *cgroups;
	/* The tasks' own, which outlast this. */
	int mounts;
	/* It was asked to stop, and was not killed. */
	bool stopped_in_order;
	bool started;
};

static void report_end_if_over(struct server_process *server)
{
	char words[LAST_WORDS_MAX] = "";

	if (server->process.fd >= 0 || link_is_up(server->link))
		return;
	if (read(server->complaints, words, sizeof(words) - 1) > 0)
		words[strcspn(words, "\n")] = '\0';
	server->setup.ended(
		server->setup.owner,
		job_cgroups_ran_out_of_memory(server->cgroups)
			? "it was killed for lack of memory: give the job more with --mem"
			: words);
}

static void kill_process(void *owner)
{
	struct server_process *server = owner;

	server->stopped_in_order = false;
	link_close(server->link);
	if (server->process.fd >= 0)
		pidfd_send_signal(server->process.fd, SIGKILL, NULL, 0);
	else
		report_end_if_over(server);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct server_process *server = owner;

	server->setup.received(server->setup.owner, frame);
}

/* Once the link or the process has ended, the other soon must. */
static void expect_end(struct server_process *server)
{
	if (server->process.fd < 0 && !link_is_up(server->link))
		loop_cancel(server->setup.loop, &server->kill);
	else
		loop_after(server->setup.loop, &server->kill, EXIT_PATIENCE_MS);
	report_end_if_over(server);
}

static void on_link_ended(void *owner, const char *why)
{
	expect_end(owner);
}

static void on_exit_of_process(void *owner, uint32_t events)
{
	struct server_process *server = owner;

	loop_close(server->setup.loop, &server->process);
	expect_end(server);
}

struct server_process *
server_process_create(const struct server_process_setup *setup)
{
	struct server_process *server = must_calloc(1, sizeof(*server));

	*server = (struct server_process){
		.setup = *setup,
		.link = link_create(&(struct link_setup){
			.loop = setup->loop,
			.owner = server,
			.received = on_frame,
			.ended = on_link_ended,
			.fills = setup->fills,
			.feeds = setup->feeds,
		}),
		.process = { .fd = -1,
			     .ready = on_exit_of_process,
			     .owner = server },
		.kill = { .expired = kill_process, .owner = server },
		.complaints = -1,
	};
	server->program = open(SERVER_PATH, O_PATH | O_CLOEXEC);
	server->program_error = server->program < 0 ? errno : 0;
	return server;
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

struct link *server_process_link(struct server_process *server)
{
	return server->link;
}

static int write_job(const struct step *step, const struct tasks *tasks)
{
	uint32_t *pids = must_calloc(step->task_count, sizeof(*pids));
	struct rankset *cpus = must_calloc(step->task_count, sizeof(*cpus));
	struct blob *job;
	int fd;

	for (uint32_t task = 0; tasks && task < step->task_count; task++) {
		pids[task] = tasks_pid(tasks, task);
		cpus[task] = tasks_cpus(tasks, task);
	}
	job = step_describe(step, pids, cpus);
	fd = blob_to_file(job);
	blob_drop(job);
	free(pids);
	free(cpus);
	return fd;
}

/*
 * Returns a pidfd, or -1 with errno. posix_spawn() takes only a path, so the
 * program goes along as the standard input, for which it has no other use.
 */
static int run(const struct server_process *server, int *fds, size_t fd_count,
	       struct birthplace *place)
{
	const struct step *step = server->setup.step;
	char **argv;
	int process;

	errno = server->program_error;
	if (server->program < 0)
		return -1;
	fds[STDIN_FILENO] = server->program;
	fds[SERVER_FD_MOUNTS] = server->mounts;
	argv = must_calloc(step->group_count + 4, sizeof(*argv));
	argv[0] = must_strdup(SERVER_PATH);
	argv[1] = must_format("%u", step->uid);
	argv[2] = must_format("%u", step->gid);
	for (int i = 0; i < step->group_count; i++)
		argv[3 + i] = must_format("%u", step->groups[i]);
	process = spawn_orphan("/proc/self/fd/0", argv, fds, fd_count, place);
	for (size_t i = 0; argv[i]; i++)
		free(argv[i]);
	free(argv);
	return process;
}

/*
 * Removes the files of a server that was killed. Root touches none of the
 * user's, so this runs another server, without a link, which only cleans up.
 */
static void sweep(const struct server_process *server)
{
	const struct step *step = server->setup.step;
	struct pollfd process = { .events = POLLIN };
	int fds[SERVER_FD_MOUNTS + 1];

	memset(fds, -1, sizeof(fds));
	fds[SERVER_FD_JOB] = write_job(step, NULL);
	/* The job's cgroups may be gone by now. */
	process.fd = run(server, fds, COUNT_OF(fds), &(struct birthplace){ 0 });
	if (process.fd >= 0 && poll(&process, 1, STOP_PATIENCE_MS) < 1) {
		pidfd_send_signal(process.fd, SIGKILL, NULL, 0);
		/* Until it is gone, the job's cgroups cannot be removed. */
		poll(&process, 1, STOP_PATIENCE_MS);
	}
	close_if_open(process.fd);
	close_if_open(fds[SERVER_FD_JOB]);
}

bool server_process_start(struct server_process *server,
			  const struct tasks *tasks, int pmix_listener)
{
	const struct step *step = server->setup.step;
	size_t first_end = SERVER_FD_FIRST_CHANNEL + step->task_count;
	size_t fd_count = first_end + tasks_end_count(tasks);
	int *fds = must_calloc(fd_count, sizeof(*fds));
	int complaints[2] = { -1, -1 }, link[2] = { -1, -1 };
	int job = write_job(step, tasks);
	struct birthplace place = { 0 };
	int cause;

	server->mounts = tasks_mounts(tasks);
	place.cgroups = server->cgroups =
		job_cgroups_find(tasks_cgroups(tasks));
	if (job < 0 || pipe2(complaints, O_CLOEXEC | O_NONBLOCK) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
		       link)) {
		cause = errno;
	} else {
		memset(fds, -1, fd_count * sizeof(*fds));
		fds[STDERR_FILENO] = complaints[1];
		fds[SERVER_FD_PLUGIN] = link[1];
		fds[SERVER_FD_JOB] = job;
		fds[SERVER_FD_PMIX_LISTENER] = pmix_listener;
		for (uint32_t task = 0; task < step->task_count; task++)
			fds[SERVER_FD_FIRST_CHANNEL + task] =
				tasks_channel(tasks, task);
		tasks_list_ends(tasks, fds + first_end);
		server->process.fd = run(server, fds, fd_count, &place);
		cause = server->process.fd < 0 ? errno : 0;
	}
	/* This ends as a server does that cannot start and says why. */
	if (place.refused_by)
		dprintf(complaints[1], "cannot enter the job's cgroup %s: %s\n",
			place.refused_by, strerror(cause));
	free(fds);
	close_if_open(job);
	close_if_open(link[1]);
	close_if_open(complaints[1]);
	server->complaints = complaints[0];
	if (cause && !place.refused_by) {
		close_if_open(link[0]);
		errno = cause;
		return false;
	}
	server->started = !cause;
	link_attach(server->link, link[0]);
	if (server->started)
		loop_watch(server->setup.loop, &server->process, EPOLLIN);
	return true;
}

void server_process_stop(struct server_process *server)
{
	server->stopped_in_order = true;
	link_finish(server->link);
	loop_after(server->setup.loop, &server->kill, STOP_PATIENCE_MS);
}

void server_process_destroy(struct server_process *server)
{
	loop_cancel(server->setup.loop, &server->kill);
	loop_close(server->setup.loop, &server->process);
	link_destroy(server->link);
	close_if_open(server->complaints);
	if (server->started && !server->stopped_in_order)
		sweep(server);
	close_if_open(server->program);
	job_cgroups_destroy(server->cgroups);
	free(server);
}

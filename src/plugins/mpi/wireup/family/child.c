#include "family/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/link.h"
#include "family/lifeline.h"
#include "glue/launch.h"

struct child {
	struct child_setup setup;
	pid_t pid;
	struct watch srun;
	struct link *lifeline;
	uint32_t step;
	bool has_step, has_started, has_failed;
	/* Lets the lifeline's last frames come first. */
	struct timer burial;
};

static void fail(struct child *child, const struct report *why)
{
	if (child->has_failed)
		return;
	child->has_failed = true;
	child->setup.failed(child->setup.owner, why);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct child *child = owner;
	struct reader payload = frame->payload;
	struct report why;

	if (frame->type == LIFELINE_STEP) {
		child->step = take_u32(&payload);
		child->has_step = true;
	} else if (frame->type == LIFELINE_STARTED && !child->has_failed) {
		child->has_started = true;
		child->setup.started(child->setup.owner);
	} else if (frame->type == LIFELINE_FAILED &&
		   report_decode(payload, &why)) {
		fail(child, &why);
	}
}

/* What counts is the end of its srun. */
static void on_lifeline_ended(void *owner, const char *cause)
{
}

static void bury(void *owner)
{
	struct child *child = owner;
	struct report why;
	int status = 0;

	waitpid(child->pid, &status, 0);
	if (WIFSIGNALED(status))
		why = report_make(REPORT_FATAL, 128 + WTERMSIG(status),
				  "its srun was killed by signal %d",
				  WTERMSIG(status));
	else
		why = report_make(
			REPORT_FATAL, WEXITSTATUS(status),
			"its srun exited with code %d before all ranks had started",
			WEXITSTATUS(status));
	if (WIFSIGNALED(status) || !child->has_started)
		fail(child, &why);
	child->setup.exited(child->setup.owner, why.exit_code);
}

static void on_srun_exited(void *owner, uint32_t events)
{
	struct child *child = owner;

	loop_close(child->setup.loop, &child->srun);
	loop_after(child->setup.loop, &child->burial, 0);
}

static void write_files(const struct child_setup *setup, int *fds)
{
	uint32_t count = spawn_rank_count(setup->spawn);
	struct blob *request = blob_create();
	struct blob *nodes = blob_create();

	spawn_encode(setup->spawn, request);
	for (uint32_t rank = 0; rank < count; rank++)
		blob_print(nodes, "%s\n",
			   setup->allocation->nodes[setup->node_of[rank]].name);
	fds[LAUNCH_FD_REQUEST] = blob_to_file(request);
	fds[LAUNCH_FD_NODES] = blob_to_file(nodes);
	blob_drop(request);
	blob_drop(nodes);
}

static bool open_pair(int *own, int *other)
{
	int ends[2] = { -1, -1 };
	int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;

	socketpair(AF_UNIX, type, 0, ends);
	*own = ends[0];
	*other = ends[1];
	return *own >= 0;
}

static void close_all(const int *fds, size_t count)
{
	int cause = errno;

	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	errno = cause;
}

/* Returns a pidfd, or -1. */
static int run_srun(const struct child_setup *setup, int own[2], pid_t *pid)
{
	int fds[LAUNCH_FD_END] = { -1, -1, -1, -1, -1, -1, -1 };
	int pidfd = -1;

	*pid = -1;
	write_files(setup, fds);
	if (fds[LAUNCH_FD_REQUEST] >= 0 && fds[LAUNCH_FD_NODES] >= 0 &&
	    open_pair(&own[0], &fds[LAUNCH_FD_LIFELINE]) &&
	    open_pair(&own[1], &fds[LAUNCH_FD_LETTERS]))
		*pid = launch_srun(setup->job_id, setup->spawn,
				   setup->allocation, fds);
	close_all(fds, COUNT_OF(fds));
	if (*pid > 0)
		pidfd = pidfd_open(*pid, 0);
	if (*pid > 0 && pidfd < 0) {
		kill(*pid, SIGKILL);
		waitpid(*pid, NULL, 0);
	}
	return pidfd;
}

struct child *child_start(const struct child_setup *setup, int *letters_fd)
{
	int own[2] = { -1, -1 };
	struct child *child;
	pid_t pid;
	int pidfd = run_srun(setup, own, &pid);

	if (pidfd < 0) {
		close_all(own, COUNT_OF(own));
		return NULL;
	}
	child = must_calloc(1, sizeof(*child));
	*child = (struct child){
		.setup = *setup,
		.pid = pid,
		.srun = { .fd = pidfd,
			  .ready = on_srun_exited,
			  .owner = child },
		.burial = { .expired = bury, .owner = child },
	};
	child->lifeline = link_create(&(struct link_setup){
		.loop = setup->loop,
		.owner = child,
		.received = on_frame,
		.ended = on_lifeline_ended,
	});
	link_attach(child->lifeline, own[0]);
	loop_watch(setup->loop, &child->srun, EPOLLIN);
	*letters_fd = own[1];
	return child;
}

void child_destroy(struct child *child)
{
	loop_close(child->setup.loop, &child->srun);
	loop_cancel(child->setup.loop, &child->burial);
	link_destroy(child->lifeline);
	free(child);
}

bool child_step(const struct child *child, uint32_t *step)
{
	*step = child->step;
	return child->has_step;
}

void child_end(struct child *child, const struct report *why)
{
	link_send_report(child->lifeline, LIFELINE_FAILED, NODE_HUB, why);
}

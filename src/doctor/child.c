#include "doctor/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/loop.h"

enum {
	/* A longer line is read in parts. */
	LINE_SIZE = 1 << 20,
	ANSWER_MAX = 16 << 20,
	/* srun cancels its step on SIGTERM. */
	SIGNAL_PATIENCE_MS = 1000,
	EXIT_POLL_US = 1000,
};

uint32_t patience_s;

struct child {
	pid_t pid;
	int input, output;
	/* The seconds for which it has been silent in vain, or 0. */
	uint32_t silent_s;
	/* What has been read: first the line that was last handed out. */
	size_t handed_out, filled;
	char buffer[LINE_SIZE + 1];
};

char *find_among(const char *folders, const char *program)
{
	char *copy = must_strdup(folders ? folders : "");
	char *rest = copy, *found = NULL;

	for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
		found = must_format("%s/%s", folder, program);
		if (*folder != '/' || access(found, X_OK)) {
			free(found);
			found = NULL;
		}
	}
	free(copy);
	return found;
}

struct child *child_start(const char *const *argv, char *const *env)
{
	struct timeval limit = { .tv_sec = patience_s };
	posix_spawn_file_actions_t actions;
	struct child *child;
	int input[2], output[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, output))
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
	error = posix_spawn(&pid, argv[0], &actions, NULL, (char *const *)argv,
			    env);
	posix_spawn_file_actions_destroy(&actions);
	close(input[1]);
	close(output[1]);
	if (error) {
		close(input[0]);
		close(output[0]);
		errno = error;
		return NULL;
	}
	setsockopt(input[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	child = must_calloc(1, sizeof(*child));
	child->pid = pid;
	child->input = input[0];
	child->output = output[0];
	return child;
}

/* False at the end of the output, or of the time. */
static bool read_more(struct child *child, uint64_t deadline, uint32_t seconds)
{
	struct pollfd output = { .fd = child->output, .events = POLLIN };
	uint64_t now = now_ms();
	ssize_t size;

	if (now >= deadline || poll(&output, 1, (int)(deadline - now)) < 1) {
		child->silent_s = seconds;
		return false;
	}
	size = read(child->output, child->buffer + child->filled,
		    LINE_SIZE - child->filled);
	if (size > 0)
		child->filled += size;
	return size > 0;
}

static char *read_line(struct child *child, uint64_t deadline, uint32_t seconds)
{
	char *end;

	child->filled -= child->handed_out;
	memmove(child->buffer, child->buffer + child->handed_out,
		child->filled);
	child->silent_s = 0;
	do
		end = memchr(child->buffer, '\n', child->filled);
	while (!end && child->filled < LINE_SIZE &&
	       read_more(child, deadline, seconds));
	if (end) {
		child->handed_out = end + 1 - child->buffer;
	} else {
		child->handed_out = child->silent_s ? 0 : child->filled;
		end = child->buffer + child->filled;
	}
	*end = '\0';
	return child->handed_out ? child->buffer : NULL;
}

char *child_read_line(struct child *child, uint32_t seconds)
{
	return read_line(child, now_ms() + seconds * 1000ULL, seconds);
}

/* A child that does not take it fails to answer, which the caller sees. */
void child_write(struct child *child, const struct blob *text)
{
	send(child->input, text->data, text->size, MSG_NOSIGNAL);
}

/* It polls, since the kernel may be one that lacks pidfd. */
static bool has_exited(const struct child *child, uint64_t within_ms,
		       int *status)
{
	uint64_t deadline = now_ms() + within_ms;
	char unwanted[4096];

	while (!waitpid(child->pid, status, WNOHANG)) {
		if (now_ms() >= deadline)
			return false;
		if (recv(child->output, unwanted, sizeof(unwanted),
			 MSG_DONTWAIT) <= 0)
			usleep(EXIT_POLL_US);
	}
	return true;
}

char *child_finish(struct child *child)
{
	uint32_t silent_s = child->silent_s;
	char *failure = NULL;
	int status = 0;

	close(child->input);
	if (!has_exited(child, silent_s ? 0 : patience_s * 1000ULL, &status)) {
		failure = must_format("no answer within %u s",
				      silent_s ? silent_s : patience_s);
		kill(child->pid, SIGTERM);
		if (!has_exited(child, SIGNAL_PATIENCE_MS, &status)) {
			kill(child->pid, SIGKILL);
			has_exited(child, SIGNAL_PATIENCE_MS, &status);
		}
	} else if (WIFSIGNALED(status)) {
		failure = must_strdup(strsignal(WTERMSIG(status)));
	} else if (WEXITSTATUS(status)) {
		failure = must_format("exit status %d", WEXITSTATUS(status));
	}
	close(child->output);
	free(child);
	return failure;
}

struct answer child_run(const char *const *argv, char *const *env,
			uint32_t seconds)
{
	uint64_t deadline = now_ms() + seconds * 1000ULL;
	struct child *child = child_start(argv, env);
	struct answer answer;
	struct blob *text;
	const char *line;

	if (!child)
		return (struct answer){ .failure = must_strdup(strerror(errno)),
					.text = must_strdup("") };
	shutdown(child->input, SHUT_WR);
	text = blob_create();
	while (text->size < ANSWER_MAX &&
	       (line = read_line(child, deadline, seconds)))
		blob_print(text, "%s\n", line);
	answer.failure = child_finish(child);
	answer.text = must_strdup(blob_text(text));
	blob_drop(text);
	if (answer.failure && strcspn(answer.text, "\n")) {
		free(answer.failure);
		answer.failure = must_format(
			"%.*s", (int)strcspn(answer.text, "\n"), answer.text);
	}
	return answer;
}

void answer_clear(struct answer *answer)
{
	free(answer->text);
	free(answer->failure);
}

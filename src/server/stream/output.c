#include "server/stream/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/stream/spout.h"

enum {
	/* A whole pipe, so that a short write stays whole in a shared file. */
	READ_SIZE = 64 * 1024,
	/* The most that a task can enlarge its pipe to, by Linux's default. */
	PIPE_MAX = 1024 * 1024,
};

struct output {
	struct output_setup setup;
	struct watch task;
	struct spout slurm;
	/* What is left in the pipe is all there will be. */
	bool hung_up;
	bool has_failed;
};

bool output_is_open(const struct output *output)
{
	return output->task.fd >= 0;
}

void output_resume(struct output *output)
{
	uint32_t events = EPOLLIN;

	if (!output_is_open(output))
		return;
	if (spout_is_busy(&output->slurm))
		events = 0;
	else if (!output->hung_up && source_is_full(output->setup.source))
		events = EPOLLHUP;
	loop_watch(output->setup.loop, &output->task, events);
}

static void end(struct output *output)
{
	loop_close(output->setup.loop, &output->task);
	spout_close(&output->slurm);
	source_end(output->setup.source);
}

/* The task learns of a closed pipe as it would have. Of a full disk it cannot.
 */
static void note_result(struct output *output, int error)
{
	if (error == EPIPE) {
		end(output);
	} else if (error && !output->has_failed) {
		output->has_failed = true;
		output->setup.failed(output->setup.owner, error);
	}
}

/* Returns how many bytes it has. */
static size_t copy(struct output *output)
{
	uint8_t bytes[READ_SIZE];
	ssize_t size = read(output->task.fd, bytes, sizeof(bytes));

	if (size > 0) {
		source_put(output->setup.source, reader_of(bytes, size));
		note_result(output, spout_write(&output->slurm,
						reader_of(bytes, size)));
	} else if (!size || errno != EAGAIN) {
		end(output);
	}
	return size > 0 ? size : 0;
}

static void go_on(struct output *output)
{
	output_resume(output);
	output->setup.moved(output->setup.owner);
}

static void on_bytes(void *owner, uint32_t events)
{
	struct output *output = owner;

	output->hung_up |= (events & EPOLLHUP) != 0;
	copy(output);
	go_on(output);
}

static void on_drained(void *owner, int error)
{
	note_result(owner, error);
	go_on(owner);
}

/* The task's children may go on writing. */
void output_drain(struct output *output)
{
	size_t total = 0, size = 1;

	while (size && total <= PIPE_MAX && output_is_open(output) &&
	       !spout_is_busy(&output->slurm)) {
		size = copy(output);
		total += size;
	}
	go_on(output);
}

struct output *output_create(const struct output_setup *setup)
{
	struct output *output = must_calloc(1, sizeof(*output));

	output->setup = *setup;
	output->task = (struct watch){ .fd = setup->from_task,
				       .ready = on_bytes,
				       .owner = output };
	fcntl(setup->from_task, F_SETFL, O_NONBLOCK);
	spout_open(&output->slurm, setup->loop, setup->to_slurm, on_drained,
		   output);
	output_resume(output);
	return output;
}

void output_destroy(struct output *output)
{
	loop_close(output->setup.loop, &output->task);
	spout_close(&output->slurm);
	free(output);
}

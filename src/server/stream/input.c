#include "server/stream/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/stream/spout.h"

enum {
	READ_SIZE = 64 * 1024
};

struct input {
	struct loop *loop;
	struct spout task;
	struct watch slurm;
	bool may_be_null;
	/* NULL once closed. */
	struct sink *feeders;
	/* What waits in the spout is the sink's oldest fragment. */
	bool is_feeding;
};

void input_close(struct input *input)
{
	if (!input->feeders)
		return;
	spout_close(&input->task);
	loop_close(input->loop, &input->slurm);
	sink_destroy(input->feeders);
	input->feeders = NULL;
}

/* A feeder that has vanished leaves the input to the next. */
static void finish_fragment(struct input *input)
{
	uint32_t flags = sink_peek(input->feeders, NULL)->flags;

	input->is_feeding = false;
	sink_consume(input->feeders, now_ms());
	if ((flags & FRAGMENT_LAST) && !(flags & FRAGMENT_CUT))
		input_close(input);
}

static void pump(struct input *input)
{
	while (input->feeders && !spout_is_busy(&input->task)) {
		const struct fragment *fragment =
			sink_peek(input->feeders, NULL);

		if (!fragment)
			break;
		if (input->is_feeding)
			finish_fragment(input);
		else if (spout_write(&input->task, fragment->bytes))
			input_close(input);
		else
			input->is_feeding = true;
	}
	if (input->slurm.fd >= 0)
		loop_watch(input->loop, &input->slurm,
			   spout_is_busy(&input->task) ? 0 : EPOLLIN);
}

static void on_drained(void *owner, int error)
{
	if (error)
		input_close(owner);
	pump(owner);
}

static void on_bytes(void *owner, uint32_t events)
{
	struct input *input = owner;
	uint8_t bytes[READ_SIZE];
	ssize_t size = read(input->slurm.fd, bytes, sizeof(bytes));

	if (size < 0 && errno == EAGAIN)
		return;
	input->may_be_null &= size <= 0;
	if (input->may_be_null)
		loop_close(input->loop, &input->slurm);
	else if (size <= 0 || spout_write(&input->task, reader_of(bytes, size)))
		input_close(input);
	pump(input);
}

bool input_receive(struct input *input, struct stream_peer from,
		   const struct stream_message *message)
{
	if (!input->feeders)
		return false;
	if (sink_has_flow(input->feeders, from))
		sink_receive(input->feeders, from, message);
	else if (!sink_accept(input->feeders, from, message))
		return false;
	pump(input);
	return true;
}

void input_forget(struct input *input,
		  bool (*is_gone)(void *owner, struct stream_peer peer),
		  void *owner)
{
	if (input->feeders)
		sink_forget(input->feeders, is_gone, owner);
	pump(input);
}

struct input *input_create(const struct input_setup *setup)
{
	struct input *input = must_calloc(1, sizeof(*input));

	input->loop = setup->loop;
	input->slurm = (struct watch){ .fd = setup->from_slurm,
				       .ready = on_bytes,
				       .owner = input };
	input->may_be_null = setup->may_be_null;
	input->feeders = sink_create(setup->route);
	spout_open(&input->task, setup->loop, setup->to_task, on_drained,
		   input);
	if (setup->from_slurm >= 0)
		fcntl(setup->from_slurm, F_SETFL, O_NONBLOCK);
	pump(input);
	return input;
}

void input_destroy(struct input *input)
{
	input_close(input);
	free(input);
}

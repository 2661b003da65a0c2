/*
 * A task's standard input. It gets what Slurm has for it, and the fragments of
 * any number of feeders. The end of either ends it.
 */
#ifndef WIREUP_INPUT_H
#define WIREUP_INPUT_H

#include "common/loop.h"
#include "common/stream/sink.h"

struct input;

struct input_setup {
	struct loop *loop;
	struct stream_route route;
	/* It takes over both. With -1 for Slurm's, only feeders end it. */
	int to_task, from_slurm;
	/* If Slurm's ends without a byte, that stands for /dev/null. */
	bool may_be_null;
};

struct input *input_create(const struct input_setup *setup);
void input_destroy(struct input *input);

/* Takes a feeder's message. False if the input has no use for it. */
bool input_receive(struct input *input, struct stream_peer from,
		   const struct stream_message *message);
void input_forget(struct input *input,
		  bool (*is_gone)(void *owner, struct stream_peer peer),
		  void *owner);
/* Feeders are told that it takes no more. */
void input_close(struct input *input);

#endif

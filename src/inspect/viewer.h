/* What `wireup tail` and `wireup feed` share: a link to a step's streams. */
#ifndef WIREUP_VIEWER_H
#define WIREUP_VIEWER_H

#include "common/layout.h"
#include "common/link.h"
#include "common/stream/stream.h"

struct viewer {
	/* The owner fills in these five, and zeroes the rest. */
	const char *command;
	void *owner;
	/* The layout is known: the time to open flows. */
	void (*greeted)(void *owner);
	void (*received)(void *owner, struct stream_peer from,
			 const struct stream_message *message);
	/* Ends the flows of those that `is_gone` picks. */
	void (*forget)(void *owner,
		       bool (*is_gone)(void *context, struct stream_peer peer),
		       void *context);

	/* JOB.STEP, for messages. */
	char *name;
	struct loop *loop;
	struct link *hub;
	struct blob *greeting;
	bool is_greeted;
	uint32_t flow;
	struct layout layout;
	/* Why a flow has last been lost. */
	struct report loss;
};

/*
 * Takes the command's operands. Returns once it knows the layout, or exits with
 * a message.
 */
void viewer_open(struct viewer *viewer, int count, char *const *operands);
void viewer_close(struct viewer *viewer);
struct stream_route viewer_route(struct viewer *viewer);
/* Exits unless the step has it. */
void viewer_check_rank(const struct viewer *viewer, uint32_t rank);

void viewer_warn(const struct viewer *viewer, const char *format, ...)
	PRINTF_LIKE(2, 3);
#define viewer_fail(viewer, ...)                                               \
	(viewer_warn(viewer, __VA_ARGS__), exit(EXIT_FAILURE))

#endif

/* Whole messages of libpmix's protocol, over a stream socket on a loop. */
#ifndef WIREUP_PMIX_LINE_H
#define WIREUP_PMIX_LINE_H

#include "common/loop.h"
#include "common/sendq.h"

/* Of every message since PMIx 2.0; in host order only in a greeting. */
struct libpmix_header {
	int32_t index;
	uint32_t tag;
	uint32_t length;
	uint8_t padding[sizeof(size_t) - sizeof(uint32_t)];
};

struct line;

struct line_message {
	struct libpmix_header header;
	/* The receiver may write to it. */
	struct reader body;
	/* What holds a large body, or NULL. */
	struct blob *storage;
};

struct line_setup {
	struct loop *loop;
	/* So many bytes come before the first message, and go to `welcomed`. */
	size_t welcome_size;
	void *owner;
	/* Only `ended` may destroy the line. */
	void (*welcomed)(void *owner, struct reader bytes);
	void (*received)(void *owner, const struct line_message *message);
	/* Nothing more comes, and nothing more is sent. */
	void (*ended)(void *owner);
};

/* Takes over a connected socket. */
struct line *line_create(const struct line_setup *setup, int fd);
void line_destroy(struct line *line);

/* A message is begun, given its body in parts, and sent. */
void line_begin(struct line *line, struct libpmix_header header);
void line_put(struct line *line, struct reader bytes);
/* The same, but it may hold the blob in place of a copy. */
void line_lend(struct line *line, struct slice bytes);
void line_send(struct line *line);

void line_forward(struct line *line, const struct line_message *message);
/* Sends bytes that are no message. */
void line_send_bare(struct line *line, struct reader bytes);
/* Sends what is queued, and then end of file. */
void line_finish(struct line *line);

/* What the other end, on loopback TCP, has yet to read. */
size_t line_unread(const struct line *line);

#endif

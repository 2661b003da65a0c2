#include "server/pmix/line.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <utlist.h>

#include "common/loopback.h"

enum {
	HEADER_SIZE = sizeof(struct libpmix_header),
	READ_SIZE = 64 * 1024,
	/* Below this, a copy costs less than one more vector. */
	LENT_MIN = 2048,
	VECTORS_MAX = 256,
};

struct piece {
	struct piece *prev, *next;
	struct slice rest;
	/* Its blob is the line's own, and takes more at its end. */
	bool is_open;
};

struct line {
	struct line_setup setup;
	struct watch watch;
	/* A message that has come in part, or NULL. */
	struct blob *partial;
	struct piece *pieces;
	size_t unsent;
	/* Of the message that is being written: where its header is. */
	struct slice header;
	size_t unsent_before_body;
	bool finishing, sending_over;
};

static void drop_piece(struct line *line)
{
	struct piece *piece = line->pieces;

	/* NOLINTNEXTLINE(*.NullDereference): a lone head is its prev */
	DL_DELETE(line->pieces, piece);
	line->unsent -= piece->rest.size;
	blob_drop(piece->rest.blob);
	free(piece);
}

static void advance(struct line *line, size_t sent)
{
	while (line->pieces && line->pieces->rest.size <= sent) {
		sent -= line->pieces->rest.size;
		drop_piece(line);
	}
	if (!line->pieces)
		return;
	line->pieces->rest.offset += sent;
	line->pieces->rest.size -= sent;
	line->unsent -= sent;
}

/* Returns whether the socket has taken all that it was offered. */
static bool send_some(struct line *line)
{
	struct iovec vectors[VECTORS_MAX];
	struct msghdr message = { .msg_iov = vectors };
	size_t offered = 0;
	ssize_t sent;

	for (const struct piece *piece = line->pieces;
	     piece && message.msg_iovlen < VECTORS_MAX; piece = piece->next) {
		vectors[message.msg_iovlen++] =
			(struct iovec){ piece->rest.blob->data +
						piece->rest.offset,
					piece->rest.size };
		offered += piece->rest.size;
	}
	sent = sendmsg(line->watch.fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
	/* What the other end sent before it went is still to be read. */
	line->sending_over = sent < 0 && errno != EAGAIN;
	if (sent > 0)
		advance(line, sent);
	return sent == (ssize_t)offered;
}

static void flush(struct line *line)
{
	while (line->pieces && !line->sending_over && send_some(line))
		continue;
	if (line->finishing && !line->pieces && !line->sending_over) {
		shutdown(line->watch.fd, SHUT_WR);
		line->sending_over = true;
	}
	while (line->sending_over && line->pieces)
		drop_piece(line);
	if (line->watch.fd >= 0)
		loop_watch(line->setup.loop, &line->watch,
			   EPOLLIN | (line->pieces ? EPOLLOUT : 0));
}

static void flush_unless_full(struct line *line)
{
	if (!(line->watch.events & EPOLLOUT))
		flush(line);
}

static struct piece *add_piece(struct line *line, struct slice bytes)
{
	struct piece *piece = must_calloc(1, sizeof(*piece));

	piece->rest = bytes;
	/* NOLINTNEXTLINE(*.NullDereference): a head always has a prev */
	DL_APPEND(line->pieces, piece);
	line->unsent += bytes.size;
	return piece;
}

void line_put(struct line *line, struct reader bytes)
{
	struct piece *last = line->pieces ? line->pieces->prev : NULL;

	if (!bytes.size)
		return;
	if (!last || !last->is_open || last->rest.blob->size > READ_SIZE) {
		last = add_piece(line, (struct slice){ .blob = blob_create() });
		last->is_open = true;
	}
	blob_put(last->rest.blob, bytes.data, bytes.size);
	last->rest.size += bytes.size;
	line->unsent += bytes.size;
}

void line_lend(struct line *line, struct slice bytes)
{
	if (bytes.size < LENT_MIN) {
		line_put(line, slice_reader(bytes));
		return;
	}
	blob_hold(bytes.blob);
	add_piece(line, bytes);
}

void line_begin(struct line *line, struct libpmix_header header)
{
	struct blob *blob;

	line_put(line, reader_of(&header, HEADER_SIZE));
	blob = line->pieces->prev->rest.blob;
	line->header =
		(struct slice){ blob, blob->size - HEADER_SIZE, HEADER_SIZE };
	line->unsent_before_body = line->unsent;
}

void line_send(struct line *line)
{
	uint32_t length = htonl(line->unsent - line->unsent_before_body);

	blob_overwrite(line->header.blob,
		       line->header.offset +
			       offsetof(struct libpmix_header, length),
		       &length, sizeof(length));
	flush_unless_full(line);
}

void line_forward(struct line *line, const struct line_message *message)
{
	line_begin(line, message->header);
	if (message->storage)
		line_lend(line, slice_within(message->storage, message->body));
	else
		line_put(line, message->body);
	line_send(line);
}

void line_send_bare(struct line *line, struct reader bytes)
{
	line_put(line, bytes);
	flush_unless_full(line);
}

void line_finish(struct line *line)
{
	line->finishing = true;
	flush_unless_full(line);
}

size_t line_unread(const struct line *line)
{
	return line->watch.fd < 0
		       ? 0
		       : line->unsent + loopback_unread(line->watch.fd);
}

/* Of the message that the bytes start, as far as they tell. */
static size_t size_of(struct reader bytes)
{
	struct libpmix_header header;

	if (bytes.size < HEADER_SIZE)
		return HEADER_SIZE;
	memcpy(&header, bytes.data, HEADER_SIZE);
	return (size_t)HEADER_SIZE + ntohl(header.length);
}

static void deliver(struct line *line, struct reader whole,
		    struct blob *storage)
{
	struct line_message message = { .storage = storage };

	memcpy(&message.header, take_bytes(&whole, HEADER_SIZE), HEADER_SIZE);
	message.body = whole;
	line->setup.received(line->setup.owner, &message);
}

static ssize_t receive_new(struct line *line)
{
	uint8_t bytes[READ_SIZE];
	ssize_t got = recv(line->watch.fd, bytes, sizeof(bytes), MSG_DONTWAIT);
	struct reader input = reader_of(bytes, MAX(got, 0));
	size_t size = MIN(line->setup.welcome_size, input.size);

	line->setup.welcome_size -= size;
	if (size)
		line->setup.welcomed(line->setup.owner,
				     reader_of(take_bytes(&input, size), size));
	while ((size = size_of(input)) <= input.size)
		deliver(line, reader_of(take_bytes(&input, size), size), NULL);
	if (input.size)
		line->partial = blob_from(input.data, input.size);
	return got;
}

/* Room grows with what has come, and not with what a header claims. */
static ssize_t receive_rest(struct line *line)
{
	struct blob *partial = line->partial;
	size_t room = MIN(size_of(blob_reader(partial)) - partial->size,
			  MAX(partial->size, 16 * (size_t)READ_SIZE));
	ssize_t got = recv(line->watch.fd, blob_reserve(partial, room), room,
			   MSG_DONTWAIT);

	if (got <= 0)
		return got;
	partial->size += got;
	if (partial->size == size_of(blob_reader(partial))) {
		line->partial = NULL;
		deliver(line, blob_reader(partial), partial);
		blob_drop(partial);
	}
	return got;
}

static void on_ready(void *owner, uint32_t events)
{
	struct line *line = owner;
	ssize_t got;

	if (line->pieces && (events & ~EPOLLIN))
		flush(line);
	if (events == EPOLLOUT)
		return;
	got = line->partial ? receive_rest(line) : receive_new(line);
	if (got > 0 || (got < 0 && errno == EAGAIN))
		return;
	loop_close(line->setup.loop, &line->watch);
	line->sending_over = true;
	flush(line);
	line->setup.ended(line->setup.owner);
}

struct line *line_create(const struct line_setup *setup, int fd)
{
	struct line *line = must_calloc(1, sizeof(*line));

	line->setup = *setup;
	line->watch =
		(struct watch){ .fd = fd, .ready = on_ready, .owner = line };
	loop_watch(setup->loop, &line->watch, EPOLLIN);
	return line;
}

void line_destroy(struct line *line)
{
	loop_close(line->setup.loop, &line->watch);
	while (line->pieces)
		drop_piece(line);
	blob_drop(line->partial);
	free(line);
}

#include "common/link.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <utlist.h>

#include "common/recvq.h"

enum {
	VECTORS_MAX = 128,
	READ_SIZE = 2 * (FRAME_HEADER_SIZE + FRAME_PAYLOAD_MAX),
};

struct link {
	struct link_setup setup;
	struct watch watch;
	struct timer flush;
	struct sendq outgoing;
	struct recvq incoming;
	/* What `setup.fills` has been told of. */
	size_t counted;
	bool socket_full, finishing, sending_over, closed;
	/* Set while paused. */
	struct link *prev, *next;
};

static void update_watch(struct link *link)
{
	if (link_is_up(link))
		loop_watch(link->setup.loop, &link->watch,
			   (link->prev ? 0 : EPOLLIN) |
				   (link->socket_full ? EPOLLOUT : 0));
}

static void unpause(struct link *link)
{
	DL_DELETE(link->setup.feeds->paused, link);
	link->prev = NULL;
	update_watch(link);
}

static void recount(struct link *link)
{
	struct backlog *backlog = link->setup.fills;

	if (!backlog)
		return;
	backlog->memory += link->outgoing.memory - link->counted;
	link->counted = link->outgoing.memory;
	while (backlog->paused && backlog->memory <= backlog->limit / 2)
		unpause(backlog->paused);
}

static void stop_sending(struct link *link)
{
	link->sending_over = true;
	link->socket_full = false;
	sendq_clear(&link->outgoing);
	recount(link);
}

static void end(struct link *link, const char *why)
{
	link_close(link);
	recvq_clear(&link->incoming);
	link->setup.ended(link->setup.owner, why);
}

static void flush(void *owner)
{
	struct link *link = owner;
	struct iovec vectors[VECTORS_MAX];
	struct msghdr message = { .msg_iov = vectors };

	link->socket_full = false;
	while (link->outgoing.frames && !link->socket_full) {
		ssize_t sent;

		message.msg_iovlen =
			sendq_gather(&link->outgoing, vectors, VECTORS_MAX);
		sent = sendmsg(link->watch.fd, &message, MSG_NOSIGNAL);
		if (sent >= 0)
			sendq_advance(&link->outgoing, sent);
		else if (errno == EAGAIN || errno == EINTR)
			link->socket_full = true;
		else /* What the peer sent before is still to be read. */
			stop_sending(link);
	}
	if (link->finishing && !link->outgoing.frames && !link->sending_over) {
		shutdown(link->watch.fd, SHUT_WR);
		stop_sending(link);
	}
	recount(link);
	update_watch(link);
}

static void flush_soon(struct link *link)
{
	recount(link);
	if (link_is_up(link) && !link->socket_full &&
	    !timer_is_running(&link->flush))
		loop_after(link->setup.loop, &link->flush, 0);
}

static void deliver(struct link *link, struct reader input)
{
	struct frame frame;
	char why[80];

	while (!link->closed) {
		switch (recvq_next(&link->incoming, &input, &frame)) {
		case RECV_FRAME:
			link->setup.received(link->setup.owner, &frame);
			break;
		case RECV_NEED_MORE:
			return;
		case RECV_OTHER_VERSION:
			(void)snprintf(why, sizeof(why),
				       "it speaks wire version %u, not %u",
				       frame.version, WIRE_VERSION);
			end(link, why);
			return;
		case RECV_TOO_LONG:
			end(link, "it sent a frame over the size limit");
			return;
		}
	}
	recvq_clear(&link->incoming);
}

static void receive(struct link *link)
{
	struct backlog *feeds = link->setup.feeds;
	uint8_t bytes[READ_SIZE];
	ssize_t size;

	if (feeds && feeds->memory > feeds->limit) {
		DL_APPEND(feeds->paused, link);
		update_watch(link);
		return;
	}
	size = recv(link->watch.fd, bytes, sizeof(bytes), 0);
	if (size > 0)
		deliver(link, reader_of(bytes, size));
	else if (!size)
		end(link, NULL);
	else if (errno != EAGAIN && errno != EINTR)
		end(link, strerror(errno));
}

static void on_ready(void *owner, uint32_t events)
{
	struct link *link = owner;

	if (link->socket_full && (events & ~EPOLLIN))
		flush(link);
	if (!link->prev && (events & ~EPOLLOUT))
		receive(link);
}

struct link *link_create(const struct link_setup *setup)
{
	struct link *link = must_calloc(1, sizeof(*link));

	link->setup = *setup;
	link->watch =
		(struct watch){ .fd = -1, .ready = on_ready, .owner = link };
	link->flush = (struct timer){ .expired = flush, .owner = link };
	return link;
}

void link_destroy(struct link *link)
{
	if (!link)
		return;
	link_close(link);
	recvq_clear(&link->incoming);
	free(link);
}

void link_attach(struct link *link, int fd)
{
	link->watch.fd = fd;
	update_watch(link);
	flush_soon(link);
}

void link_set_feeds(struct link *link, struct backlog *feeds)
{
	link->setup.feeds = feeds;
}

bool link_is_up(const struct link *link)
{
	return link->watch.fd >= 0;
}

bool link_is_backed_up(const struct link *link)
{
	const struct backlog *backlog = link->setup.fills;

	return backlog && backlog->memory > backlog->limit;
}

void link_send(struct link *link, enum frame_type type, uint32_t node,
	       struct slice payload)
{
	if (link->finishing || link->sending_over)
		return;
	sendq_push(&link->outgoing, type, node, payload);
	flush_soon(link);
}

void link_send_blob(struct link *link, enum frame_type type, uint32_t node,
		    struct blob *payload)
{
	link_send(link, type, node,
		  (struct slice){ .blob = payload, .size = payload->size });
	blob_drop(payload);
}

void link_send_u32(struct link *link, enum frame_type type, uint32_t node,
		   uint32_t value)
{
	struct blob *payload = blob_create();

	blob_put_u32(payload, value);
	link_send_blob(link, type, node, payload);
}

void link_send_report(struct link *link, enum frame_type type, uint32_t node,
		      const struct report *report)
{
	link_send_blob(link, type, node, report_encode(report));
}

void link_forward(struct link *link, const struct frame *frame, uint32_t node)
{
	link_send_blob(link, frame->type, node,
		       blob_from(frame->payload.data, frame->payload.size));
}

void link_divert(struct link *from, struct link *to)
{
	if (to->finishing || to->sending_over)
		sendq_clear(&from->outgoing);
	sendq_move(&to->outgoing, &from->outgoing);
	flush_soon(to);
	recount(from);
}

void link_finish(struct link *link)
{
	link->finishing = true;
	flush_soon(link);
}

void link_close(struct link *link)
{
	link->closed = true;
	loop_cancel(link->setup.loop, &link->flush);
	loop_close(link->setup.loop, &link->watch);
	if (link->prev)
		unpause(link);
	stop_sending(link);
}

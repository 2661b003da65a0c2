#include "server/pmi/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/pmi/session.h"

enum {
	READ_SIZE = 16 * 1024,
	/* More than a socket holds, so a writer that lives on cannot keep us.
	 */
	LAST_READS_MAX = 32,
};

struct channel {
	struct watch watch;
	struct pmi_session session;
	/* Replies that did not fit. Nothing is read until they have gone. */
	struct blob *unsent;
};

struct channels {
	struct server *server;
	struct pmi_service *service;
	struct channel *each;
};

static void hang_up(struct channel *channel)
{
	struct server *server = channel->session.server;

	loop_close(server->loop, &channel->watch);
	roster_lose(server->roster, channel->session.task, PROTOCOL_PMI);
}

/* A rank that has gone is noticed by reading. */
static void flush(struct channel *channel)
{
	struct blob *unsent = channel->unsent;
	ssize_t sent = write(channel->watch.fd, unsent->data, unsent->size);

	if (sent < 0)
		sent = errno == EAGAIN ? 0 : (ssize_t)unsent->size;
	unsent->size -= sent;
	memmove(unsent->data, unsent->data + sent, unsent->size);
	loop_watch(channel->session.server->loop, &channel->watch,
		   unsent->size ? EPOLLOUT : EPOLLIN);
}

static void write_reply(void *owner, struct reader bytes)
{
	struct channel *channel = owner;
	bool waiting = channel->unsent->size;

	if (channel->watch.fd < 0)
		return;
	blob_put(channel->unsent, bytes.data, bytes.size);
	if (!waiting)
		flush(channel);
}

/* Returns whether there may be more. */
static bool read_requests(struct channel *channel)
{
	char bytes[READ_SIZE];
	ssize_t size = read(channel->watch.fd, bytes, sizeof(bytes));

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size > 0 &&
	    pmi_session_feed(&channel->session, reader_of(bytes, size)))
		return true;
	hang_up(channel);
	return false;
}

static void on_ready(void *owner, uint32_t events)
{
	struct channel *channel = owner;

	if (events == EPOLLOUT)
		flush(channel);
	else
		read_requests(channel);
}

/* An abort is not answered, so it may still be unread. */
static void on_task_exiting(void *owner, uint32_t task)
{
	struct channels *channels = owner;
	struct channel *channel = &channels->each[task];

	for (int i = 0; i < LAST_READS_MAX && channel->watch.fd >= 0; i++)
		if (!read_requests(channel))
			break;
	hang_up(channel);
}

static void review(void *owner)
{
	struct channels *channels = owner;

	pmi_service_review(channels->service);
}

static void open_channel(struct channels *channels, uint32_t task, int fd)
{
	struct server *server = channels->server;
	struct channel *channel = &channels->each[task];

	*channel = (struct channel){
		.watch = { .fd = fd, .ready = on_ready, .owner = channel },
		.session = { .server = server,
			     .service = channels->service,
			     .task = task,
			     .write = write_reply,
			     .owner = channel },
		.unsent = blob_create(),
	};
	if (server->job->pids[task] && !fcntl(fd, F_SETFL, O_NONBLOCK))
		loop_watch(server->loop, &channel->watch, EPOLLIN);
	else
		channel->watch.fd = -1;
}

struct channels *channels_create(struct server *server, int first_fd)
{
	struct channels *channels = must_calloc(1, sizeof(*channels));
	uint32_t count = server->own->rank_count;

	channels->server = server;
	channels->service = pmi_service_create(server);
	channels->each = must_calloc(count, sizeof(*channels->each));
	for (uint32_t task = 0; task < count; task++)
		open_channel(channels, task, first_fd + (int)task);
	server->fronts[PROTOCOL_PMI] = (struct front){
		.owner = channels,
		.task_exiting = on_task_exiting,
		.review = review,
	};
	return channels;
}

void channels_destroy(struct channels *channels)
{
	struct server *server = channels->server;

	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		loop_close(server->loop, &channels->each[task].watch);
		pmi_session_clear(&channels->each[task].session);
		blob_drop(channels->each[task].unsent);
	}
	pmi_service_destroy(channels->service);
	free(channels->each);
	free(channels);
}

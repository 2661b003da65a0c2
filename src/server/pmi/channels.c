#include "server/pmi/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "server/isolation.h"
#include "server/pmi/session.h"
#include "server/pmi/speaker.h"

enum {
	READ_SIZE = 16 * 1024,
	/*
	 * More than a socket holds, so a writer that lives on cannot keep us.
	 */
	LAST_READS_MAX = 32,
	SEARCHES_MAX = 4,
	ABORT_PATIENCE_MS = 500,
};

struct channel {
	struct watch watch;
	struct pmi_session session;
	/* Replies that did not fit. Nothing is read until they have gone. */
	struct blob *unsent;

	/*
	 * The program, when it is not the task itself; and the search for it.
	 */
	struct watch speaker;
	struct blob *suspects;
	size_t replied;
	int searches;
	struct timer abort_patience;
};

struct channels {
	struct server *server;
	struct pmi_service *service;
	struct channel *each;
};

static bool is_active(const struct channel *channel)
{
	return roster_is_active(channel->session.server->roster,
				channel->session.task, PROTOCOL_PMI);
}

static void forget_speaker(struct channel *channel)
{
	struct loop *loop = channel->session.server->loop;

	loop_close(loop, &channel->speaker);
	loop_cancel(loop, &channel->abort_patience);
	blob_drop(channel->suspects);
	channel->suspects = NULL;
}

static void note_speaker(struct channel *channel, pid_t pid)
{
	const struct pmi_session *session = &channel->session;

	if (!pid)
		return;
	channel->speaker.fd = pidfd_open(pid, 0);
	if (isolation_of_speaker(session->server->job->pids[session->task],
				 pid))
		pmi_service_keep_apart(session->service, session->task);
}

/* Before each request is answered. */
static void search_for_speaker(struct channel *channel)
{
	const struct server *server = channel->session.server;

	if (!is_active(channel)) {
		forget_speaker(channel);
		channel->searches = 0;
	} else if (channel->suspects) {
		note_speaker(channel, speaker_among(channel->suspects,
						    channel->replied));
		blob_drop(channel->suspects);
		channel->suspects = NULL;
	} else {
		return;
	}
	channel->replied = 0;
	if (channel->speaker.fd >= 0)
		loop_watch(server->loop, &channel->speaker, EPOLLIN);
	else if (channel->searches++ < SEARCHES_MAX)
		channel->suspects = speaker_suspects(
			(pid_t)server->job->pids[channel->session.task]);
}

static void hang_up(struct channel *channel)
{
	struct server *server = channel->session.server;

	forget_speaker(channel);
	loop_close(server->loop, &channel->watch);
	roster_lose(server->roster, channel->session.task, PROTOCOL_PMI);
}

/* Returns what is left. A rank that has gone is noticed by reading. */
static struct reader send_some(const struct channel *channel,
			       struct reader bytes)
{
	ssize_t sent = write(channel->watch.fd, bytes.data, bytes.size);

	if (sent < 0)
		sent = errno == EAGAIN ? 0 : (ssize_t)bytes.size;
	take_bytes(&bytes, sent);
	return bytes;
}

static void watch_for_room(struct channel *channel)
{
	loop_watch(channel->session.server->loop, &channel->watch,
		   channel->unsent->size ? EPOLLOUT : EPOLLIN);
}

static void flush(struct channel *channel)
{
	struct blob *unsent = channel->unsent;
	struct reader rest = send_some(channel, blob_reader(unsent));

	memmove(unsent->data, rest.data, rest.size);
	unsent->size = rest.size;
	watch_for_room(channel);
}

static void write_reply(void *owner, struct reader bytes)
{
	struct channel *channel = owner;

	if (channel->watch.fd < 0)
		return;
	channel->replied += bytes.size;
	if (!channel->unsent->size)
		bytes = send_some(channel, bytes);
	blob_put(channel->unsent, bytes.data, bytes.size);
	watch_for_room(channel);
}

/* MPICH 4.0 waits to be killed, which the step's end would have done. */
static void end_aborted_program(void *owner)
{
	struct channel *channel = owner;

	if (channel->speaker.fd >= 0)
		pidfd_send_signal(channel->speaker.fd, SIGKILL, NULL, 0);
	else if (channel->searches == 1)
		hang_up(channel);
}

static void on_abort(void *owner)
{
	struct channel *channel = owner;
	const struct server *server = channel->session.server;

	if (server->job->spared)
		loop_after(server->loop, &channel->abort_patience,
			   ABORT_PATIENCE_MS);
}

/* Returns whether there may be more. */
static bool read_requests(struct channel *channel)
{
	char bytes[READ_SIZE];
	ssize_t size = read(channel->watch.fd, bytes, sizeof(bytes));

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size > 0) {
		search_for_speaker(channel);
		if (pmi_session_feed(&channel->session, reader_of(bytes, size)))
			return true;
	}
	hang_up(channel);
	return false;
}

/* An abort is not answered, so it may still be unread. */
static void read_last_words(struct channel *channel)
{
	for (int i = 0; i < LAST_READS_MAX && channel->watch.fd >= 0; i++)
		if (!read_requests(channel))
			break;
}

static void on_speaker_gone(void *owner, uint32_t events)
{
	struct channel *channel = owner;
	struct pmi_session *session = &channel->session;
	struct roster *roster = session->server->roster;
	uint32_t program = roster_program(roster, session->task, PROTOCOL_PMI);

	loop_close(session->server->loop, &channel->speaker);
	if (is_active(channel))
		read_last_words(channel);
	loop_cancel(session->server->loop, &channel->abort_patience);
	/* The wrapper may already have started its next one. */
	if (program == roster_program(roster, session->task, PROTOCOL_PMI))
		roster_lose(roster, session->task, PROTOCOL_PMI);
}

static void on_ready(void *owner, uint32_t events)
{
	struct channel *channel = owner;

	if (events == EPOLLOUT)
		flush(channel);
	else
		read_requests(channel);
}

static void on_task_exiting(void *owner, uint32_t task)
{
	struct channels *channels = owner;

	read_last_words(&channels->each[task]);
	hang_up(&channels->each[task]);
}

static void list_waits(void *owner, struct waits *waits)
{
	const struct channels *channels = owner;

	pmi_service_list_waits(channels->service, waits);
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
			     .aborted = on_abort,
			     .owner = channel },
		.unsent = blob_create(),
		.speaker = { .fd = -1,
			     .ready = on_speaker_gone,
			     .owner = channel },
		.abort_patience = { .expired = end_aborted_program,
				    .owner = channel },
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
		.list_waits = list_waits,
	};
	return channels;
}

void channels_destroy(struct channels *channels)
{
	struct server *server = channels->server;

	for (uint32_t task = 0; task < server->own->rank_count; task++) {
		loop_close(server->loop, &channels->each[task].watch);
		forget_speaker(&channels->each[task]);
		pmi_session_clear(&channels->each[task].session);
		blob_drop(channels->each[task].unsent);
	}
	pmi_service_destroy(channels->service);
	free(channels->each);
	free(channels);
}

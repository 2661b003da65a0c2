#include "gaspi/near.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "gaspi/arena.h"
#include "gaspi/health.h"
#include "gaspi/hello.h"
#include "gaspi/launcher.h"
#include "gaspi/ring.h"

#define EVENTS_AT_ONCE 64
#define PACKETS_AT_ONCE 64
#define NO_DESCRIPTORS "too many open files; raise \"ulimit -n\""

/* A socket that we watch. */
struct line {
	int fd;
	struct peer *peer; /* NULL until the caller has said who it is */
	struct line *prev, *next;
};

struct link {
	struct peer *peer;
	struct line *out, *in;
	struct ring *to, *from;
	uint64_t place; /* of `to` */
	struct link *next;
};

static struct {
	int epoll, listener;
	struct line *lines;
	struct link *links;
	atomic_uint mail_seen;
	bool wants_retry;
} near = { .epoll = -1, .listener = -1 };

static struct line *watch(int fd, struct peer *peer)
{
	struct line *line = must_calloc(1, sizeof(*line));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = line };

	*line = (struct line){ .fd = fd, .peer = peer };
	epoll_ctl(near.epoll, EPOLL_CTL_ADD, fd, &event);
	DL_APPEND(near.lines, line);
	return line;
}

/* The line itself stays, as an event that was fetched may point at it. */
static void hang_up(struct line *line)
{
	if (!line || line->fd < 0)
		return;
	epoll_ctl(near.epoll, EPOLL_CTL_DEL, line->fd, NULL);
	close(line->fd);
	line->fd = -1;
}

static struct link *link_of(struct peer *peer)
{
	struct link *link = peer->link;

	if (!link) {
		link = peer->link = must_calloc(1, sizeof(*link));
		link->peer = peer;
		LL_PREPEND(near.links, link);
	}
	return link;
}

static void lose_by_errno(struct peer *peer)
{
	bool has_ended =
		errno == ECONNREFUSED || errno == EPIPE || errno == ECONNRESET;
	const char *cause = errno == EMFILE ? NO_DESCRIPTORS : strerror(errno);

	health_lose(peer->rank, has_ended ? NULL : cause);
}

static int call(struct link *link)
{
	uint64_t name = launcher_socket_of(link->peer->rank);

	if (!link->to)
		link->to = arena_take(sizeof(struct ring), &link->place);
	return link->to ? hello_send(name, link->place) : -1;
}

static void open_link(struct peer *peer)
{
	struct link *link = link_of(peer);

	if (!link->out) {
		int fd = call(link);

		if (fd >= 0)
			link->out = watch(fd, peer);
		else if (errno == EAGAIN || errno == ETOOMANYREFS)
			near.wants_retry = true;
		else
			lose_by_errno(peer);
	}
	if (link->out && link->from)
		peer->linked = true;
}

static void knock(struct link *link)
{
	struct doorstep *doorstep = link->peer->doorstep;

	doorstep->mail++;
	if (doorstep->wants_knock &&
	    atomic_exchange(&doorstep->wants_knock, false))
		hello_knock(link->in->fd);
}

static void *claim(struct peer *peer)
{
	return ring_claim(link_of(peer)->to);
}

static void send_packet(struct peer *peer, size_t size)
{
	ring_commit(link_of(peer)->to, size);
	knock(peer->link);
}

/* Its memory stays mapped, as another thread may be writing to it. */
static void close_link(struct peer *peer)
{
	hang_up(link_of(peer)->out);
	hang_up(link_of(peer)->in);
}

/* Returns true if it has left some for later. */
static bool take_packets(struct link *link)
{
	for (int i = 0; i < PACKETS_AT_ONCE; i++) {
		const void *packet;
		size_t size;

		if (!link->from || link->peer->lost)
			return false;
		packet = ring_peek(link->from, &size);
		if (!packet)
			return false;
		if (!inbox_take(link->peer, packet, size))
			health_lose(link->peer->rank, "it sent a bad packet");
		else if (ring_consume(link->from, size))
			knock(link);
	}
	return true;
}

bool near_has_mail(void)
{
	return engine.doorstep->mail != near.mail_seen;
}

bool near_poll(void)
{
	struct link *link;

	if (!near_has_mail())
		return false;
	near.mail_seen = engine.doorstep->mail;
	LL_FOREACH(near.links, link)
		if (take_packets(link))
			engine.doorstep->mail++;
	return true;
}

bool near_prepare_sleep(void)
{
	engine.doorstep->wants_knock = true;
	return !near_has_mail();
}

bool near_wants_retry(void)
{
	bool wanted = near.wants_retry;

	near.wants_retry = false;
	return wanted;
}

static void welcome(struct line *line, const struct hello *hello, int arena)
{
	struct peer *peer = peer_get(hello->rank);
	struct link *link = link_of(peer);
	struct doorstep *doorstep;

	if (peer->lost || link->in) {
		close(arena);
		hang_up(line);
		return;
	}
	line->peer = peer;
	link->in = line;
	link->from = arena_map(arena, hello->ring_place, sizeof(struct ring));
	doorstep = link->from ? arena_map(arena, 0, sizeof(*doorstep)) : NULL;
	if (!doorstep) {
		lose_by_errno(peer);
		close(arena);
		return;
	}
	peer->arena = arena;
	peer->doorstep = doorstep;
	/* Something to send has the call tried until it goes through. */
	peer_post(op_create(peer, RECORD_PING, NULL, NULL));
	engine.doorstep->mail++;
}

/* Those who have not been let in see us as lost, and we them: so none waits. */
static void stop_listening(void)
{
	if (near.listener < 0)
		return;
	engine_complain("cannot accept a rank of this node: " NO_DESCRIPTORS);
	epoll_ctl(near.epoll, EPOLL_CTL_DEL, near.listener, NULL);
	close(near.listener);
	near.listener = -1;
	for (unsigned int i = 0; i < engine.node_size; i++) {
		struct peer *peer = peer_get(engine.node_ranks[i]);

		if (!peer->doorstep && peer->rank != engine.rank)
			health_lose(peer->rank, NULL);
	}
}

static void hear(struct line *line)
{
	struct hello hello;
	int arena;

	if (line->peer) {
		if (hello_take_knocks(line->fd))
			return;
		while (take_packets(line->peer->link))
			;
		health_lose(line->peer->rank, NULL);
		return;
	}
	arena = hello_receive(line->fd, &hello);
	if (arena >= 0) {
		welcome(line, &hello, arena);
	} else if (errno != EAGAIN) {
		if (errno == EMFILE)
			stop_listening();
		hang_up(line);
	}
}

static void answer_call(void)
{
	int fd = hello_accept(near.listener);

	if (fd >= 0)
		hear(watch(fd, NULL));
	else if (errno == EMFILE || errno == ENFILE)
		stop_listening();
}

void near_serve(void)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(near.epoll, events, EVENTS_AT_ONCE, 0);

	for (int i = 0; i < count; i++) {
		struct line *line = events[i].data.ptr;

		if (!line)
			answer_call();
		else if (line->fd >= 0)
			hear(line);
	}
}

int near_fd(void)
{
	return near.epoll;
}

/* Two sockets and an arena for each neighbour must not crowd the program. */
static void allow_descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (3 * engine.node_size > limit.rlim_cur / 4) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

uint64_t near_open(void)
{
	static const struct carrier carrier = {
		.open = open_link,
		.claim = claim,
		.send = send_packet,
		.close = close_link,
	};
	struct epoll_event event = { .events = EPOLLIN };
	uint64_t name;

	allow_descriptors();
	engine.near = &carrier;
	near.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (near.epoll < 0)
		return 0;
	near.listener = hello_listen(&name);
	if (near.listener < 0 ||
	    epoll_ctl(near.epoll, EPOLL_CTL_ADD, near.listener, &event))
		return 0;
	return name;
}

static void free_link(struct link *link)
{
	struct peer *peer = link->peer;

	if (link->to)
		munmap(link->to, sizeof(struct ring));
	if (link->from)
		munmap(link->from, sizeof(struct ring));
	if (peer->doorstep) {
		munmap(peer->doorstep, sizeof(struct doorstep));
		close(peer->arena);
	}
	peer->link = NULL;
	free(link);
}

void near_close(void)
{
	struct link *link, *next_link;
	struct line *line, *next_line;

	LL_FOREACH_SAFE(near.links, link, next_link)
		free_link(link);
	DL_FOREACH_SAFE(near.lines, line, next_line) {
		hang_up(line);
		free(line);
	}
	if (near.listener >= 0)
		close(near.listener);
	if (near.epoll >= 0)
		close(near.epoll);
	near = (__typeof__(near)){ .epoll = -1, .listener = -1 };
}

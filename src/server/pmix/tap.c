/* It defines read(), which a fortified libc header would do too. */
#undef _FORTIFY_SOURCE

#include "server/pmix/tap.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "server/pmix/upcall.h"

enum {
	COMMAND_FENCE = 3,
	COMMAND_GET = 4,
};

struct pending {
	struct pending *prev, *next;
	uint32_t tag;
	struct tapped_request request;
};

struct tap {
	int fd;
	uint32_t task;
	/* libpmix reads a header and then a body, each into one buffer. */
	struct libpmix_header header;
	size_t header_size, body_size;
	struct pending *pending;
	bool attached;
	UT_hash_handle hh;
};

static const struct server *server;
static _Thread_local bool on_server_thread;
/* Guards all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tap *taps;
static bool notifying;

struct body {
	pmix_proc_t sender;
	pmix_data_buffer_t buffer;
};

static bool unpack(struct body *body, void *into, size_t count,
		   pmix_data_type_t type)
{
	int32_t wanted = (int32_t)count;

	return PMIx_Data_unpack(&body->sender, &body->buffer, into, &wanted,
				type) == PMIX_SUCCESS;
}

static bool unpack_count(struct body *body, size_t *count)
{
	return unpack(body, count, 1, PMIX_SIZE) &&
	       *count <= body->buffer.bytes_used;
}

static void read_fence(struct body *body, struct tapped_request *request)
{
	pmix_proc_t *procs;
	size_t count;

	if (!unpack_count(body, &count))
		return;
	procs = must_calloc(count, sizeof(*procs));
	if (unpack(body, procs, count, PMIX_PROC))
		request->members = upcall_members(procs, count);
	free(procs);
}

static void read_get(struct body *body, struct tapped_request *request)
{
	const struct layout *layout = &server->job->layout;
	char *nspace = NULL;
	pmix_rank_t rank;

	if (unpack(body, &nspace, 1, PMIX_STRING) && nspace &&
	    !strcmp(nspace, server->name) &&
	    unpack(body, &rank, 1, PMIX_PROC_RANK) &&
	    rank < layout->rank_count &&
	    layout->node_of[rank] == server->job->node)
		request->members = rankset_of(&rank, 1);
	free(nspace);
}

/* Returns whether libpmix may keep the rank waiting. */
static bool read_directives(struct body *body, struct tapped_request *request)
{
	bool may_wait = true;
	pmix_info_t *info;
	size_t count;

	if (!unpack_count(body, &count) || !count)
		return true;
	PMIX_INFO_CREATE(info, count);
	if (!info)
		return true;
	unpack(body, info, count, PMIX_INFO);
	for (size_t i = 0; i < count; i++) {
		if (PMIX_CHECK_KEY(&info[i], PMIX_TIMEOUT))
			request->has_timeout = info[i].value.data.uint32 > 0;
		else if (PMIX_CHECK_KEY(&info[i], PMIX_IMMEDIATE))
			may_wait = !PMIX_INFO_TRUE(&info[i]);
	}
	PMIX_INFO_FREE(info, count);
	return may_wait;
}

static void note_request(struct tap *tap, char *bytes, size_t size)
{
	struct body body = { .buffer = { bytes, bytes + size, bytes, size,
					 size } };
	struct tapped_request request = { .task = tap->task };
	struct pending *pending;
	uint8_t command;

	PMIX_LOAD_PROCID(&body.sender, server->name,
			 server->own->ranks[tap->task]);
	if (!unpack(&body, &command, 1, PMIX_COMMAND))
		return;
	request.is_fence = command == COMMAND_FENCE;
	if (request.is_fence)
		read_fence(&body, &request);
	else if (command == COMMAND_GET)
		read_get(&body, &request);
	if (!request.members.range_count || !read_directives(&body, &request)) {
		rankset_clear(&request.members);
		return;
	}
	request.since_ms = now_ms();
	pending = must_calloc(1, sizeof(*pending));
	*pending =
		(struct pending){ .tag = tap->header.tag, .request = request };
	DL_APPEND(tap->pending, pending);
	if (notifying)
		upcall_post_waiting(request.is_fence);
}

static void note_read(struct tap *tap, char *bytes, size_t size)
{
	size_t length;

	if (tap->header_size < sizeof(tap->header)) {
		if (size > sizeof(tap->header) - tap->header_size)
			return;
		memcpy((char *)&tap->header + tap->header_size, bytes, size);
		tap->header_size += size;
	} else {
		tap->body_size += size;
	}
	length = ntohl(tap->header.length);
	if (tap->header_size < sizeof(tap->header) || tap->body_size < length)
		return;
	if (length && tap->body_size == length)
		note_request(tap, bytes + size - length, length);
	tap->header_size = tap->body_size = 0;
}

static void drop_pending(struct tap *tap, struct pending *pending)
{
	DL_DELETE(tap->pending, pending);
	rankset_clear(&pending->request.members);
	free(pending);
}

/* A reply starts with a header of its own, with the request's tag. */
static void note_write(struct tap *tap, const struct iovec *first)
{
	struct libpmix_header header;
	struct pending *pending;

	if (first->iov_len != sizeof(header))
		return;
	memcpy(&header, first->iov_base, sizeof(header));
	DL_SEARCH_SCALAR(tap->pending, pending, tag, header.tag);
	if (pending)
		drop_pending(tap, pending);
}

static struct tap *tap_of(int fd)
{
	struct tap *tap;

	HASH_FIND_INT(taps, &fd, tap);
	return tap;
}

OVERRIDES_LIBC ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t size = syscall(SYS_read, fd, buf, nbytes);
	struct tap *tap;

	if (size <= 0 || !server || on_server_thread)
		return size;
	pthread_mutex_lock(&lock);
	tap = tap_of(fd);
	if (tap)
		note_read(tap, buf, size);
	pthread_mutex_unlock(&lock);
	return size;
}

OVERRIDES_LIBC ssize_t writev(int fd, const struct iovec *iovec, int count)
{
	struct tap *tap;

	if (count > 0 && server && !on_server_thread) {
		pthread_mutex_lock(&lock);
		tap = tap_of(fd);
		if (tap)
			note_write(tap, iovec);
		pthread_mutex_unlock(&lock);
	}
	return syscall(SYS_writev, fd, iovec, count);
}

void taps_open(const struct server *own_server)
{
	on_server_thread = true;
	server = own_server;
}

static void unhook(struct tap *tap)
{
	if (tap && tap->attached) {
		HASH_DEL(taps, tap);
		tap->attached = false;
	}
}

struct tap *tap_attach(int fd, uint32_t task)
{
	struct tap *tap = must_calloc(1, sizeof(*tap));

	tap->fd = fd;
	tap->task = task;
	tap->attached = true;
	pthread_mutex_lock(&lock);
	/* libpmix may have closed that number before its owner has heard. */
	unhook(tap_of(fd));
	HASH_ADD_INT(taps, fd, tap);
	pthread_mutex_unlock(&lock);
	return tap;
}

void tap_detach(struct tap *tap)
{
	pthread_mutex_lock(&lock);
	unhook(tap);
	pthread_mutex_unlock(&lock);
	while (tap->pending)
		drop_pending(tap, tap->pending);
	free(tap);
}

void taps_notify(bool on)
{
	pthread_mutex_lock(&lock);
	notifying = on;
	pthread_mutex_unlock(&lock);
}

void taps_visit(void (*visit)(void *owner,
			      const struct tapped_request *request),
		void *owner)
{
	struct pending *pending;

	pthread_mutex_lock(&lock);
	for (struct tap *tap = taps; tap; tap = tap->hh.next)
		DL_FOREACH(tap->pending, pending)
			visit(owner, &pending->request);
	pthread_mutex_unlock(&lock);
}

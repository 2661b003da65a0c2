/* It defines read(), which a fortified libc header would do too. */
#undef _FORTIFY_SOURCE

#include "server/pmix/tap.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "server/pmix/outlet.h"
#include "server/pmix/readahead.h"
#include "server/pmix/upcall.h"

enum {
	/* An answer seldom finds a rank's socket full. */
	FLUSH_RETRY_MS = 2
};

struct pending {
	/* First, so that it leads back to the whole. */
	struct tapped_request request;
	struct pending *prev, *next;
	struct tap *tap;
	uint32_t tag;
	bool is_connect, passed;
};

/* A request whose reply from libpmix is dropped, unless it is overheard. */
struct taken {
	uint32_t tag;
	struct call *overheard;
	UT_hash_handle hh;
};

struct tap {
	int fd;
	uint32_t task;
	/* The descriptor in its low half, and a count in the other. */
	uint64_t id;
	uint32_t release;
	struct outlet outlet;
	struct timer flush;
	struct taken *taken;
	/* libpmix reads a header and then a body, each into one buffer. */
	struct libpmix_header header;
	size_t header_size, body_size;
	struct pending *pending;
	/* Its first. libpmix has no callback that tells of one. */
	enum {
		COMMIT_NONE,
		COMMIT_SENT,
		COMMIT_DONE
	} commit;
	uint32_t commit_tag;
	bool attached;
	UT_hash_handle hh;
};

static const struct server *server;
static struct {
	call_handler *handle;
	void *owner;
} diversions[CALL_FOR_LIBPMIX + 1];
static _Thread_local bool on_server_thread;
/* Guards all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tap *taps;
static bool notifying;

static bool is_neighbour(pmix_rank_t rank)
{
	const struct layout *layout = &server->job->layout;

	return rank < layout->rank_count &&
	       layout->node_of[rank] == server->job->node;
}

static struct taken *take_over(struct tap *tap, uint32_t tag)
{
	struct taken *taken = must_calloc(1, sizeof(*taken));

	taken->tag = tag;
	HASH_ADD(hh, tap->taken, tag, sizeof(tag), taken);
	return taken;
}

static void run_call(void *context)
{
	struct call *call = context;

	if (dialect_read(call->kind, call->release, blob_reader(call->body),
			 &call->content))
		diversions[call->kind].handle(diversions[call->kind].owner,
					      call);
	else if (call->kind == CALL_LISTEN)
		call_drop(call);
	else
		call_finish(call, PMIX_ERR_BAD_PARAM);
}

static bool divert(struct tap *tap, struct reader body,
		   const struct libpmix_request *sent)
{
	enum call_kind kind = dialect_classify(tap->release, body, sent);
	struct call *call;

	if (!diversions[kind].handle)
		return false;
	call = must_calloc(1, sizeof(*call));
	*call = (struct call){ .kind = kind,
			       .task = tap->task,
			       .release = tap->release,
			       .body = blob_from(body.data, body.size),
			       .connection = tap->id,
			       .tag = tap->header.tag };
	if (kind == CALL_LISTEN || kind == CALL_PULL) {
		take_over(tap, call->tag)->overheard = call;
		return false;
	}
	dialect_disarm((uint8_t *)body.data);
	take_over(tap, call->tag);
	upcall_post_work(run_call, call);
	return true;
}

/*
 * libpmix tells its host only the first local member's timeout, yet restarts
 * its own timer with each one's, and must not be answered once that has run
 * out.
 */
static void hide_later_timeout(struct tapped_request *connect,
			       struct reader body)
{
	char *key = memmem(body.data, body.size, PMIX_TIMEOUT,
			   sizeof(PMIX_TIMEOUT));
	const struct pending *pending;

	for (struct tap *tap = taps; key && tap; tap = tap->hh.next) {
		DL_FOREACH(tap->pending, pending) {
			if (pending->is_connect &&
			    rankset_equals(&pending->request.members,
					   &connect->members)) {
				*key = '_';
				connect->has_timeout = false;
			}
		}
	}
}

static void note_request(struct tap *tap, struct reader body)
{
	struct libpmix_request sent = libpmix_read_request(body);
	struct tapped_request request = {
		.task = tap->task,
		.is_fence = sent.command == COMMAND_FENCE,
		.has_timeout = sent.has_timeout,
	};
	struct pending *pending;

	if (sent.command == COMMAND_COMMIT && tap->commit == COMMIT_NONE) {
		tap->commit = COMMIT_SENT;
		tap->commit_tag = tap->header.tag;
	}
	if (!divert(tap, body, &sent) &&
	    (request.is_fence || sent.command == COMMAND_CONNECT ||
	     sent.command == COMMAND_DISCONNECT ||
	     (sent.command == COMMAND_GET && !sent.immediate &&
	      is_neighbour(sent.procs->rank))))
		request.members = upcall_members(sent.procs, sent.proc_count);
	free(sent.procs);
	if (!request.members.range_count)
		return;
	if (sent.command == COMMAND_CONNECT)
		hide_later_timeout(&request, body);
	request.since_ms = now_ms();
	pending = must_calloc(1, sizeof(*pending));
	*pending = (struct pending){ .request = request,
				     .tap = tap,
				     .tag = tap->header.tag,
				     .is_connect =
					     sent.command == COMMAND_CONNECT };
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
		note_request(tap, reader_of(bytes + size - length, length));
	tap->header_size = tap->body_size = 0;
}

static void drop_pending(struct tap *tap, struct pending *pending)
{
	DL_DELETE(tap->pending, pending);
	rankset_clear(&pending->request.members);
	free(pending);
}

static void note_commit_reply(struct tap *tap, const struct iovec *body)
{
	tap->commit = libpmix_says_success(body) ? COMMIT_DONE : COMMIT_NONE;
	if (tap->commit == COMMIT_DONE)
		upcall_post_commit(server->own->ranks[tap->task]);
}

static bool was_taken_over(struct tap *tap, uint32_t tag,
			   const struct iovec *reply)
{
	bool is_withheld;
	struct call *overheard;
	struct taken *taken;

	HASH_FIND(hh, tap->taken, &tag, sizeof(tag), taken);
	if (!taken)
		return false;
	overheard = taken->overheard;
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(tap->taken, taken);
	free(taken);
	if (!overheard)
		return true;
	is_withheld = reply && overheard->kind == CALL_PULL;
	if (is_withheld)
		overheard->reply = blob_from(reply->iov_base, reply->iov_len);
	upcall_post_work(run_call, overheard);
	return is_withheld;
}

/*
 * A reply is a header, with the request's tag, and a body. Returns whether it
 * is to reach the rank.
 */
static bool note_write(struct tap *tap, const struct iovec parts[2])
{
	struct libpmix_header header;
	struct pending *pending;

	if (parts[0].iov_len != sizeof(header))
		return true;
	memcpy(&header, parts[0].iov_base, sizeof(header));
	if (was_taken_over(tap, header.tag, &parts[1]))
		return false;
	if (tap->commit == COMMIT_SENT && tap->commit_tag == header.tag)
		note_commit_reply(tap, &parts[1]);
	DL_SEARCH_SCALAR(tap->pending, pending, tag, header.tag);
	if (!pending)
		return true;
	if (pending->request.is_fence && !pending->passed)
		libpmix_deny_success(&parts[1], pending->request.has_timeout
							? PMIX_ERR_TIMEOUT
							: PMIX_ERR_UNREACH);
	drop_pending(tap, pending);
	return true;
}

static struct tap *tap_of(int fd)
{
	struct tap *tap;

	HASH_FIND_INT(taps, &fd, tap);
	return tap;
}

OVERRIDES_LIBC ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t size = readahead_read(fd, buf, nbytes);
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
	struct tap *tap = NULL;
	ssize_t size = 0;

	if (server && !on_server_thread) {
		pthread_mutex_lock(&lock);
		tap = tap_of(fd);
		if (tap && count == 2 && !note_write(tap, iovec))
			size = (ssize_t)(iovec[0].iov_len + iovec[1].iov_len);
		else if (tap)
			size = outlet_write(&tap->outlet, fd, iovec, count);
		pthread_mutex_unlock(&lock);
	}
	return tap ? size : readahead_writev(fd, iovec, count);
}

static void flush(struct tap *tap)
{
	if (!outlet_flush(&tap->outlet))
		loop_after(server->loop, &tap->flush, FLUSH_RETRY_MS);
}

static void on_flush_due(void *owner)
{
	pthread_mutex_lock(&lock);
	flush(owner);
	pthread_mutex_unlock(&lock);
}

static void send_reply(struct tap *tap, uint32_t tag, const struct blob *reply)
{
	outlet_add_reply(&tap->outlet, tag, blob_reader(reply));
	flush(tap);
}

void taps_divert(enum call_kind kind, call_handler *handle, void *owner)
{
	diversions[kind].handle = handle;
	diversions[kind].owner = owner;
}

void call_answer(struct call *call, struct blob *reply)
{
	struct tap *tap;

	pthread_mutex_lock(&lock);
	tap = tap_of((int)(call->connection & INT32_MAX));
	if (tap && tap->id == call->connection)
		send_reply(tap, call->tag, reply);
	pthread_mutex_unlock(&lock);
	blob_drop(reply);
	call_drop(call);
}

void call_drop(struct call *call)
{
	dialect_clear(&call->content);
	blob_drop(call->body);
	blob_drop(call->reply);
	free(call);
}

void call_finish(struct call *call, pmix_status_t status)
{
	call_answer(call, dialect_status_reply(call->release, status));
}

void tapped_request_refuse(const struct tapped_request *request)
{
	struct pending *pending = (struct pending *)request;
	struct tap *tap = pending->tap;
	struct blob *reply =
		dialect_status_reply(tap->release, PMIX_ERR_UNREACH);

	take_over(tap, pending->tag);
	send_reply(tap, pending->tag, reply);
	blob_drop(reply);
	drop_pending(tap, pending);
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
	static uint64_t count;
	struct tap *tap = must_calloc(1, sizeof(*tap));

	tap->fd = tap->outlet.fd = fd;
	tap->id = ++count << 32 | (uint32_t)fd;
	tap->flush = (struct timer){ .expired = on_flush_due, .owner = tap };
	tap->task = task;
	tap->attached = true;
	pthread_mutex_lock(&lock);
	/* libpmix may have closed that number before its owner has heard. */
	unhook(tap_of(fd));
	HASH_ADD_INT(taps, fd, tap);
	pthread_mutex_unlock(&lock);
	return tap;
}

void tap_introduce(struct tap *tap, int own_fd, uint32_t release)
{
	tap->outlet.fd = own_fd;
	tap->release = release;
}

void tap_detach(struct tap *tap)
{
	pthread_mutex_lock(&lock);
	unhook(tap);
	pthread_mutex_unlock(&lock);
	while (tap->pending)
		drop_pending(tap, tap->pending);
	while (tap->taken)
		was_taken_over(tap, tap->taken->tag, NULL);
	loop_cancel(server->loop, &tap->flush);
	outlet_clear(&tap->outlet);
	free(tap);
}

static bool is_fence_of(const struct pending *pending,
			const struct rankset *members)
{
	return pending->request.is_fence &&
	       rankset_equals(&pending->request.members, members);
}

bool taps_all_are_in_fence(const struct rankset *members)
{
	const struct layout_node *own = server->own;
	bool *entered = must_calloc(own->rank_count, sizeof(*entered));
	struct pending *pending;
	bool all = true;

	pthread_mutex_lock(&lock);
	for (struct tap *tap = taps; tap; tap = tap->hh.next)
		DL_FOREACH(tap->pending, pending)
			if (is_fence_of(pending, members))
				entered[tap->task] =
					pending->request.is_with_host = true;
	pthread_mutex_unlock(&lock);
	for (uint32_t task = 0; task < own->rank_count && all; task++)
		all = entered[task] || !rankset_has(members, own->ranks[task]);
	free(entered);
	return all;
}

void taps_pass_fence(const struct rankset *members)
{
	struct pending *pending;

	pthread_mutex_lock(&lock);
	for (struct tap *tap = taps; tap; tap = tap->hh.next)
		DL_FOREACH(tap->pending, pending)
			pending->passed |= rankset_equals(
				&pending->request.members, members);
	pthread_mutex_unlock(&lock);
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
	struct pending *pending, *next;

	pthread_mutex_lock(&lock);
	for (struct tap *tap = taps; tap; tap = tap->hh.next)
		DL_FOREACH_SAFE(tap->pending, pending, next)
			visit(owner, &pending->request);
	pthread_mutex_unlock(&lock);
}

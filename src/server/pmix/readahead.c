#include "server/pmix/readahead.h"

#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uthash.h>

#include "server/pmix/peek.h"
#include "server/pmix/shelf.h"
#include "server/pmix/sweep.h"

enum {
	HEADER_SIZE = sizeof(struct libpmix_header),
	/* Room for any get. */
	PEEK_SIZE = 1024,
	/* Our requests' tags are this, plus the rank. */
	FIRST_TAG = 0x70000000,
	/* Past this, copying takes far longer than a round trip. */
	RIDERS_MAX = 256 * 1024,
};

struct client {
	int fd;
	uint32_t rank;
	/* Of the request that libpmix is reading: what is left of its body. */
	size_t body_left;
	/* Its header has only been peeked at. */
	bool header_left;

	/*
	 * The latest get. It stays in the socket while libpmix reads ours,
	 * which keeps libpmix reading.
	 */
	struct libpmix_header header;
	struct libpmix_get get;
	bool is_held, is_open;
	struct sweep sweep;
	uint32_t next_rank, ranks_left, unanswered;
	/* How many to ask other nodes for, should libpmix lack one. */
	uint32_t peek_count;
	uint64_t shelf_version;
	/* The body of our request that libpmix is about to read. */
	struct blob *request;
	struct blob *riders;

	/* A reply with riders that the socket has not taken whole. */
	struct blob *reply;
	size_t reply_sent;
	UT_hash_handle hh;
};

/* Guards all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct server *server;
static struct client *clients;
static struct shelf shelf;
static uint64_t changes;

static void drop(struct blob **blob)
{
	blob_drop(*blob);
	*blob = NULL;
}

static void forget(struct client *client)
{
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(clients, client);
	blob_drop(client->request);
	blob_drop(client->riders);
	blob_drop(client->reply);
	free(client);
}

static void stop_offering(struct client *client, uint32_t rank)
{
	sweep_fall_short(&client->sweep, rank);
	client->ranks_left = 0;
}

static void add_rider(struct client *client, struct reader data)
{
	if (!client->riders)
		client->riders = blob_create();
	blob_put(client->riders, data.data, data.size);
	if (client->riders->size >= RIDERS_MAX && client->ranks_left)
		stop_offering(client, client->next_rank);
}

static void plan(struct client *client, struct libpmix_header header,
		 struct reader body)
{
	uint32_t rank_count = client->sweep.rank_count;
	struct libpmix_get get;

	client->is_open = false;
	drop(&client->riders);
	if (!libpmix_read_plain_get(body, &get) ||
	    strcmp(get.proc.nspace, server->name) != 0 ||
	    get.proc.rank >= rank_count ||
	    ntohl(header.tag) - FIRST_TAG < rank_count) {
		sweep_end(&client->sweep);
		return;
	}
	if (strcmp(get.key, client->get.key) != 0)
		sweep_end(&client->sweep);
	client->header = header;
	client->get = get;
	client->is_open = true;
	if (client->unanswered)
		return;
	client->ranks_left = sweep_advance(&client->sweep, get.proc.rank);
	client->peek_count = client->ranks_left;
	client->next_rank = (get.proc.rank + 1) % rank_count;
	if (client->ranks_left)
		client->shelf_version = shelf_use(&shelf, get.key);
}

/* Returns whether there is one, and then its header. */
static bool make_request(struct client *client, struct libpmix_header *header)
{
	while (client->ranks_left) {
		struct libpmix_get get = client->get;
		const struct blob *shelved;

		get.proc.rank = client->next_rank;
		client->next_rank =
			(client->next_rank + 1) % client->sweep.rank_count;
		client->ranks_left--;
		if (get.proc.rank == client->rank)
			continue;
		shelved = shelf_find(&shelf, client->shelf_version,
				     get.proc.rank);
		if (shelved && shelved->size) {
			add_rider(client, blob_reader(shelved));
			continue;
		}
		client->request = libpmix_write_immediate_get(&get);
		client->unanswered++;
		*header = client->header;
		header->tag = htonl(FIRST_TAG + get.proc.rank);
		header->length = htonl(client->request->size);
		return true;
	}
	return false;
}

static ssize_t try_again(void)
{
	errno = EAGAIN;
	return -1;
}

static ssize_t read_header(struct client *client, struct libpmix_header *header)
{
	uint8_t bytes[PEEK_SIZE];
	ssize_t size;

	if (!client->is_held) {
		size = recvfrom(client->fd, bytes, sizeof(bytes), MSG_PEEK,
				NULL, NULL);
		if (size < HEADER_SIZE)
			return syscall(SYS_read, client->fd, header,
				       HEADER_SIZE);
		memcpy(header, bytes, HEADER_SIZE);
		size -= HEADER_SIZE;
		plan(client, *header,
		     reader_of(bytes + HEADER_SIZE,
			       size < ntohl(header->length)
				       ? 0
				       : ntohl(header->length)));
	} else {
		*header = client->header;
	}
	client->is_held = make_request(client, header);
	if (client->is_held)
		return HEADER_SIZE;
	client->body_left = ntohl(header->length);
	client->header_left = client->body_left;
	return client->header_left
		       ? HEADER_SIZE
		       : syscall(SYS_read, client->fd, header, HEADER_SIZE);
}

static ssize_t read_body(struct client *client, void *buffer, size_t size)
{
	struct libpmix_header seen;
	struct iovec parts[] = {
		{ &seen, client->header_left ? HEADER_SIZE : 0 },
		{ buffer, size },
	};
	ssize_t got = readv(client->fd, parts, COUNT_OF(parts));

	if (got <= 0)
		return got;
	got -= (ssize_t)parts[0].iov_len;
	client->body_left -= got;
	if (client->header_left && !client->body_left && got < PEEK_SIZE)
		libpmix_mend_refresh(buffer, got, server->job);
	client->header_left = false;
	return got ? got : try_again();
}

/* libpmix reads a header and then a body, each into one buffer. */
static ssize_t read_for(struct client *client, void *buffer, size_t size)
{
	if (client->request) {
		size = MIN(size, client->request->size);
		memcpy(buffer, client->request->data, size);
		drop(&client->request);
		return (ssize_t)size;
	}
	if (client->body_left)
		return read_body(client, buffer, size);
	if (size == HEADER_SIZE)
		return read_header(client, buffer);
	return syscall(SYS_read, client->fd, buffer, size);
}

/* The answers come in time for a later get. */
static void peek_from(struct client *client, uint32_t first)
{
	const struct job *job = server->job;
	struct blob *ranks = blob_create();

	for (uint32_t i = 0; i < client->peek_count; i++) {
		uint32_t rank = (first + i) % job->layout.rank_count;

		if (job->layout.node_of[rank] == job->node ||
		    shelf_find(&shelf, shelf.version, rank))
			continue;
		shelf_put(&shelf, shelf.version, rank, reader_of("", 0));
		if (shelf_find(&shelf, shelf.version, rank))
			blob_put(ranks, &rank, sizeof(rank));
	}
	client->peek_count = 0;
	if (ranks->size)
		peek_at(ranks, shelf.key, shelf.version);
	else
		blob_drop(ranks);
}

static void take_answer(struct client *client, uint32_t rank,
			const struct iovec *body)
{
	struct reader data = libpmix_read_get_reply(body);

	client->unanswered--;
	if (!data.size) {
		stop_offering(client, rank);
		if (client->shelf_version == shelf.version)
			peek_from(client, rank);
		return;
	}
	if (server->own->rank_count > 1)
		shelf_put(&shelf, client->shelf_version, rank, data);
	if (client->is_open)
		add_rider(client, data);
}

static void join_riders(struct client *client, struct libpmix_header header,
			const struct iovec *body)
{
	header.length = htonl(body->iov_len + client->riders->size);
	client->reply = blob_from(&header, HEADER_SIZE);
	client->reply_sent = 0;
	blob_put(client->reply, body->iov_base, body->iov_len);
	blob_put(client->reply, client->riders->data, client->riders->size);
}

/* libpmix offers its reply again until it hears that all is sent. */
static ssize_t send_reply(struct client *client, size_t own_size)
{
	ssize_t sent =
		send(client->fd, client->reply->data + client->reply_sent,
		     client->reply->size - client->reply_sent, MSG_NOSIGNAL);

	if (sent < 0)
		return sent;
	client->reply_sent += sent;
	if (client->reply_sent < client->reply->size)
		return try_again();
	drop(&client->reply);
	return (ssize_t)own_size;
}

/* Returns whether it has dealt with the reply. */
static bool write_for(struct client *client, const struct iovec parts[2],
		      ssize_t *result)
{
	struct libpmix_header header;
	uint32_t rank;

	*result = (ssize_t)(HEADER_SIZE + parts[1].iov_len);
	memcpy(&header, parts[0].iov_base, HEADER_SIZE);
	rank = ntohl(header.tag) - FIRST_TAG;
	if (client->unanswered && rank < client->sweep.rank_count) {
		take_answer(client, rank, &parts[1]);
		return true;
	}
	if (client->is_open && header.tag == client->header.tag) {
		if (client->riders && parts[1].iov_len < EXCHANGE_MAX &&
		    libpmix_read_get_reply(&parts[1]).size)
			join_riders(client, header, &parts[1]);
		client->is_open = false;
		drop(&client->riders);
	} else if (!client->reply) {
		/* Whatever it was, it may have changed what libpmix holds. */
		shelf_clear(&shelf);
		changes++;
	}
	if (!client->reply)
		return false;
	*result = send_reply(client, *result);
	return true;
}

static struct client *client_of(int fd)
{
	struct client *client;

	HASH_FIND_INT(clients, &fd, client);
	return client;
}

ssize_t readahead_read(int fd, void *buffer, size_t size)
{
	struct client *client;
	ssize_t result = 0;

	pthread_mutex_lock(&lock);
	client = client_of(fd);
	if (client)
		result = read_for(client, buffer, size);
	pthread_mutex_unlock(&lock);
	return client ? result : syscall(SYS_read, fd, buffer, size);
}

ssize_t readahead_writev(int fd, const struct iovec *parts, int count)
{
	struct client *client;
	ssize_t result = 0;
	bool done = false;

	pthread_mutex_lock(&lock);
	client = client_of(fd);
	if (client && count == 2 && parts[0].iov_len == HEADER_SIZE)
		done = write_for(client, parts, &result);
	pthread_mutex_unlock(&lock);
	return done ? result : syscall(SYS_writev, fd, parts, count);
}

/* libpmix closes a connection itself, and then the number may be anything's. */
OVERRIDES_LIBC int close(int fd)
{
	struct client *client;

	pthread_mutex_lock(&lock);
	client = client_of(fd);
	if (client)
		forget(client);
	pthread_mutex_unlock(&lock);
	return (int)syscall(SYS_close, fd);
}

void readahead_attach(const struct server *own_server, int fd, uint32_t task)
{
	struct client *client = must_calloc(1, sizeof(*client));

	client->fd = fd;
	client->rank = own_server->own->ranks[task];
	client->sweep.rank_count = own_server->job->layout.rank_count;
	pthread_mutex_lock(&lock);
	server = own_server;
	HASH_ADD_INT(clients, fd, client);
	pthread_mutex_unlock(&lock);
}

void readahead_shelve(uint64_t version, uint32_t rank, struct reader data)
{
	struct blob *rider;

	pthread_mutex_lock(&lock);
	if (server && data.size) {
		rider = libpmix_write_rank_data(server->name, rank, data);
		shelf_put(&shelf, version, rank, blob_reader(rider));
		blob_drop(rider);
	}
	pthread_mutex_unlock(&lock);
}

uint64_t readahead_changes(void)
{
	uint64_t count;

	pthread_mutex_lock(&lock);
	count = changes;
	pthread_mutex_unlock(&lock);
	return count;
}

void readahead_close(void)
{
	while (clients)
		forget(clients);
	shelf_clear(&shelf);
}

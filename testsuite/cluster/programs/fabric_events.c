/* Events, the descriptor, and closing. Most scenarios take two ranks. */
#include <sys/epoll.h>

#include "fabric_rank.h"

#define IDLE_MS 1000
#define BURST_MESSAGES 64
#define BURST_WORDS 65536

static int watch_descriptor(struct rank *rank)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, wireup_fd(rank->wireup),
			   &readable));
	return epoll;
}

static void await_descriptor(int epoll)
{
	struct epoll_event ready;

	REQUIRE(epoll_wait(epoll, &ready, 1, TIMEOUT) == 1);
}

static void expect_by_epoll(struct rank *rank, int epoll,
			    enum wireup_event_type type)
{
	struct wireup_event event;
	int rc;

	do {
		await_descriptor(epoll);
		rc = wireup_next_event(rank->wireup, 0, &event);
	} while (rc == -EAGAIN);
	REQUIRE(!rc && event.type == type && event.rank == 1 - rank->number);
}

/* No call of the library blocks here. */
static void use_only_epoll(struct rank *rank)
{
	int epoll = watch_descriptor(rank), other = 1 - rank->number, rc;

	while ((rc = wireup_listen(rank->wireup, 0)) == -EAGAIN)
		await_descriptor(epoll);
	REQUIRE(!rc);
	if (rank->number == 0)
		wireup_connect(rank->wireup, 1, 0, NULL);
	expect_by_epoll(rank, epoll,
			other ? WIREUP_CONNECTED : WIREUP_ACCEPTED);
	rank_greet(rank, &other, 1);
	while ((rc = wireup_barrier(rank->wireup, 0)) == -EAGAIN)
		await_descriptor(epoll);
	REQUIRE(!rc);
	close(epoll);
}

/*
 * sockets drops a hang-up that comes before its fi_accept has returned. Rank 1
 * may accept inside the first barrier, but is done when it enters the second.
 */
static void outwait_accept(struct rank *rank)
{
	const char *name = wireup_info(rank->wireup)->fabric_attr->prov_name;

	if (strcmp(name, "sockets") != 0)
		return;
	rank_barrier(rank);
	rank_barrier(rank);
}

/* Rank 1 asks for the peer only after it has been and gone. */
static void read_after_shutdown(struct rank *rank)
{
	int message = rank->number == 0 ? 42 : 0;

	if (rank->number == 0) {
		REQUIRE(!fi_send(rank_connect(rank, 1).ep, &message,
				 sizeof(message), NULL, 0, NULL));
		rank_complete(rank, 1);
	}
	outwait_accept(rank);
	if (rank->number == 0)
		REQUIRE(!wireup_disconnect(rank->wireup, 1));
	rank_barrier(rank);
	if (rank->number == 0)
		return;
	rank_expect_event(rank, WIREUP_ACCEPTED, 0);
	REQUIRE(!fi_recv(rank_connect(rank, 0).recv_ep, &message,
			 sizeof(message), NULL, 0, NULL));
	rank_complete(rank, 1);
	REQUIRE(message == 42);
	rank_expect_event(rank, WIREUP_SHUTDOWN, 0);
}

/* Rank 1 leaves without waiting, so its port refuses the next connection. */
static void lose_peer(struct rank *rank)
{
	if (rank->number == 0)
		rank_connect(rank, 1);
	rank_barrier(rank);
	if (rank->number == 1) {
		wireup_close(rank->wireup, 0);
		make_file("gone");
		await_file("done");
		return;
	}
	rank_expect_event(rank, WIREUP_CONNECTED, 1);
	rank_expect_event(rank, WIREUP_SHUTDOWN, 1);
	await_file("gone");
	REQUIRE(!wireup_disconnect(rank->wireup, 1));
	REQUIRE(wireup_connect(rank->wireup, 1, TIMEOUT, NULL) ==
		-ECONNREFUSED);
	rank_expect_event(rank, WIREUP_REFUSED, 1);
	puts(wireup_error());
	REQUIRE(!wireup_close(rank->wireup, TIMEOUT));
	make_file("done");
}

/* More than the sockets hold is still queued when rank 0 calls wireup_close. */
static void close_behind_burst(struct rank *rank)
{
	struct wireup_peer peer = rank_connect(rank, 1 - rank->number);
	size_t size = BURST_WORDS * sizeof(int);
	int *words = calloc(BURST_MESSAGES, size);

	REQUIRE(words);
	if (rank->number == 0)
		for (int i = 0; i < BURST_MESSAGES * BURST_WORDS; i++)
			words[i] = i;
	else
		await_file("closing");
	for (size_t i = 0; i < BURST_MESSAGES; i++) {
		int *message = words + i * BURST_WORDS;

		REQUIRE(rank->number == 0 ? !fi_send(peer.ep, message, size,
						     NULL, 0, NULL)
					  : !fi_recv(peer.ep, message, size,
						     NULL, 0, NULL));
	}
	if (rank->number == 0)
		make_file("closing");
	else
		rank_complete(rank, BURST_MESSAGES);
	for (int i = 0; i < BURST_MESSAGES * BURST_WORDS; i++)
		REQUIRE(words[i] == i);
	REQUIRE(!wireup_close(rank->wireup, TIMEOUT));
	free(words);
}

static void listen_with_polled_sender(struct rank *rank)
{
	REQUIRE(!wireup_open(rank->wireup, NULL));
	rank_bind_queue(rank, rank->number ? FI_WAIT_FD : FI_WAIT_NONE);
	REQUIRE(!wireup_listen(rank->wireup, TIMEOUT));
}

static void require_idle(struct rank *rank)
{
	double start = cpu_ms();
	struct wireup_event event;

	REQUIRE(wireup_next_event(rank->wireup, IDLE_MS, &event) == -EAGAIN);
	printf("rank %d used %.1f ms\n", rank->number, cpu_ms() - start);
	REQUIRE(cpu_ms() - start < IDLE_MS / 5.0);
}

static void stay_idle(struct rank *rank)
{
	int other = 1 - rank->number, heard;
	struct wireup_peer peer = rank_connect(rank, other);
	struct wireup_event outcome;

	REQUIRE(!wireup_next_event(rank->wireup, 0, &outcome));
	require_idle(rank);

	/* Completions that nobody takes keep a queue's descriptor readable. */
	REQUIRE(!fi_recv(peer.ep, &heard, sizeof(int), NULL, 0, NULL));
	REQUIRE(!fi_send(peer.ep, &other, sizeof(int), NULL, 0, NULL));
	rank_barrier(rank);
	require_idle(rank);
	rank_complete(rank, 2);
}

/* For three ranks. Rank 2 goes into a barrier without having heard the news. */
static void outlive_rank_1(struct rank *rank, bool kills)
{
	int epoll = watch_descriptor(rank);
	struct wireup_event event;

	rank_barrier(rank);
	if (rank->number == 1 && kills)
		pause();
	if (rank->number == 1)
		_exit(3);
	if (rank->number == 0) {
		if (kills)
			REQUIRE(!wireup_kill(rank->wireup, 1, TIMEOUT));
		expect_by_epoll(rank, epoll, WIREUP_DIED);
		REQUIRE(!wireup_kill(rank->wireup, 1, 0));
	}
	rank_barrier(rank);
	if (rank->number != 0)
		rank_expect_event(rank, WIREUP_DIED, 1);
	REQUIRE(wireup_next_event(rank->wireup, 0, &event) == -EAGAIN);
	rank_listen(rank);
	REQUIRE_ERROR(wireup_connect(rank->wireup, 1, TIMEOUT, NULL),
		      -EHOSTDOWN, "it has died");
	rank_connect(rank, 2 - rank->number);
	rank_greet(rank, &(int){ 2 - rank->number }, 1);
	close(epoll);
}

static void kill_rank_1(struct rank *rank)
{
	outlive_rank_1(rank, true);
}

static void lose_rank_1(struct rank *rank)
{
	outlive_rank_1(rank, false);
}

/* For three ranks, of which 0 and 1 share a node. None is connected. */
static void abandon_rank_0(struct rank *rank)
{
	struct wireup_event event;

	if (rank->number == 0) {
		int from = 0;

		for (int i = 0; i < 2; i++) {
			REQUIRE(!wireup_next_event(rank->wireup, TIMEOUT,
						   &event));
			REQUIRE(event.type == WIREUP_ABANDONED);
			from |= 1 << event.rank;
		}
		REQUIRE(from == (1 << 1 | 1 << 2));
	} else {
		REQUIRE(!wireup_abandon(rank->wireup, 0));
		REQUIRE(!wireup_abandon(rank->wireup, 0));
	}
	rank_barrier(rank);
	REQUIRE(wireup_next_event(rank->wireup, 100, &event) == -EAGAIN);
}

/* For strangers: says where it listens, and connects when they have been. */
static void await_strangers(struct rank *rank)
{
	struct wireup_event event;

	print_listener(rank);
	while (access("strangers-done", F_OK)) {
		if (wireup_next_event(rank->wireup, 10, &event))
			continue;
		if (event.type == WIREUP_REJECTED && event.rank == -1)
			printf("rank %d rejected a stranger\n", rank->number);
		else
			REQUIRE(!access("strangers-done", F_OK));
	}
	rank_greet_ring(rank);
}

/*
 * Stands in for a rank of wireup ping --size 4 --count 1, with a bad payload.
 */
static void answer_ping_badly(struct rank *rank)
{
	struct wireup_peer peer;
	int heard;

	rank_barrier(rank);
	peer = rank_connect(rank, 0);
	REQUIRE(!fi_recv(peer.ep, &heard, sizeof(int), NULL, 0, NULL));
	rank_complete(rank, 1);
	REQUIRE(!fi_send(peer.ep, &heard, sizeof(int), NULL, 0, NULL));
	rank_complete(rank, 1);
	REQUIRE(!wireup_exchange(rank->wireup, "ping", "", 1, TIMEOUT));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "epoll", rank_open, use_only_epoll },
		{ "shutdown", NULL, read_after_shutdown },
		{ "lost", NULL, lose_peer },
		{ "close", NULL, close_behind_burst },
		{ "close-polled", listen_with_polled_sender,
		  close_behind_burst },
		{ "idle", NULL, stay_idle },
		{ "kill", do_nothing, kill_rank_1 },
		{ "death", do_nothing, lose_rank_1 },
		{ "abandon", NULL, abandon_rank_0 },
		{ "strangers", NULL, await_strangers },
		{ "bad-ping", NULL, answer_ping_badly },
		{ 0 },
	};

	return rank_main(argc, argv, scenarios);
}

/* What differs on a connectionless provider. */
#include <poll.h>

#include "fabric_rank.h"

#define IDLE_MS 500

static void ask_for_everyone(struct rank *rank)
{
	struct pollfd readable = { wireup_fd(rank->wireup), POLLIN, 0 };
	struct fid_ep *ep = wireup_endpoint(rank->wireup);
	fi_addr_t previous = FI_ADDR_UNSPEC;

	for (int i = 0; i < rank->size; i++) {
		struct wireup_peer peer;

		rank_expect_no_event(rank);
		REQUIRE(!wireup_connect(rank->wireup, i, 0, &peer));
		REQUIRE(ep && peer.ep == ep && peer.recv_ep == ep);
		REQUIRE(peer.addr != FI_ADDR_UNSPEC && peer.addr != previous);
		previous = peer.addr;
		REQUIRE(poll(&readable, 1, TIMEOUT) == 1);
		rank_expect_event(rank, WIREUP_CONNECTED, i);
	}
}

/* The others stay out of the library while rank 0 asks for them. */
static void share_endpoint(struct rank *rank)
{
	int *others = rank_others(rank);

	if (rank->number != 0)
		await_file("asked");
	ask_for_everyone(rank);
	make_file("asked");
	rank_barrier(rank);
	rank_greet(rank, others, rank->size - 1);
	rank_greet(rank, &rank->number, 1);
	for (int i = 0; i < rank->size; i++)
		REQUIRE(!wireup_disconnect(rank->wireup, i));
	rank_greet_ring(rank);
	REQUIRE(!wireup_close(rank->wireup, TIMEOUT));
	REQUIRE(!wireup_endpoint(rank->wireup));
	free(others);
}

/* Rank 1 reads the message in the barrier, before it has asked for rank 0. */
static void send_early(struct rank *rank)
{
	int message = rank->number == 0 ? 42 : 0;
	struct wireup_peer peer;

	if (rank->number == 0) {
		peer = rank_connect(rank, 1);
		POST(rank, fi_send(peer.ep, &message, sizeof(message), NULL,
				   peer.addr, NULL));
		rank_complete(rank, 1);
	}
	rank_barrier(rank);
	if (rank->number == 0)
		return;
	rank_drive(rank);
	peer = rank_connect(rank, 0);
	REQUIRE(!fi_recv(peer.recv_ep, &message, sizeof(message), NULL,
			 peer.addr, NULL));
	rank_complete(rank, 1);
	REQUIRE(message == 42);
}

static void stay_idle(struct rank *rank)
{
	struct wireup_event event;
	double start;

	rank_greet_ring(rank);
	rank_expect_event(rank, WIREUP_CONNECTED, 1 - rank->number);
	start = cpu_ms();
	REQUIRE(wireup_next_event(rank->wireup, IDLE_MS, &event) == -EAGAIN);
	REQUIRE(cpu_ms() - start < IDLE_MS / 5.0);
}

/* A shared context, which only connected endpoints need, rules nothing out. */
static void open_best(struct rank *rank)
{
	struct fi_ep_attr ep = { .rx_ctx_cnt = FI_SHARED_CONTEXT };
	struct fi_info hints = { .caps = FI_MSG | FI_RMA, .ep_attr = &ep };
	const struct fi_info *info;

	REQUIRE(!wireup_open_best(rank->wireup, &hints, FI_ATOMIC));
	info = wireup_info(rank->wireup);
	printf("%s: %s %s atomics\n", info->fabric_attr->prov_name,
	       info->ep_attr->type == FI_EP_RDM ? "FI_EP_RDM" : "FI_EP_MSG",
	       info->caps & FI_ATOMIC ? "with" : "without");
}

static void be_refused(struct rank *rank)
{
	int other = 1 - rank->number;
	struct wireup_peer peer;

	REQUIRE(wireup_connect(rank->wireup, other, TIMEOUT, &peer) < 0);
	REQUIRE(!peer.ep);
	rank_expect_event(rank, WIREUP_REFUSED, other);
	puts(wireup_error());
}

/* The queues of shm have no descriptor. */
static void listen_with_polled_queue(struct rank *rank)
{
	rank_open_provider(rank);
	rank_bind_queue(rank, FI_WAIT_NONE);
	REQUIRE(!wireup_listen(rank->wireup, TIMEOUT));
}

static void listen_with_mixed_types(struct rank *rank)
{
	if (rank->number == 1)
		setenv("CONNECTIONLESS", "1", 1);
	rank_listen(rank);
	REQUIRE(!wireup_endpoint(rank->wireup) == (rank->number == 0));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "share", NULL, share_endpoint },
		{ "early", NULL, send_early },
		{ "idle", NULL, stay_idle },
		{ "best", do_nothing, open_best },
		{ "unreachable", listen_with_polled_queue, be_refused },
		{ "mixed", listen_with_mixed_types, be_refused },
		{ 0 },
	};

	return rank_main(argc, argv, scenarios);
}

/* Asking for peers. */
#include "fabric_rank.h"

#define CROSSING_ROUNDS 100

/* sockets opens further connections of its own. */
static void require_connections(const struct rank *rank, int count)
{
	const char *provider =
		wireup_info(rank->wireup)->fabric_attr->prov_name;

	REQUIRE(!strcmp(provider, "sockets") || count_connections() == count);
}

/* Only rank 0 asks, and only for the last rank. */
static void connect_on_first_use(struct rank *rank)
{
	int last = rank->size - 1, partner = last - rank->number;
	bool involved = rank->number == 0 || rank->number == last;

	REQUIRE(count_connections() == 0);
	rank_barrier(rank);
	if (rank->number == 0)
		REQUIRE(rank_connect(rank, last).ep ==
			rank_connect(rank, last).ep);
	rank_barrier(rank);
	if (involved) {
		rank_expect_event(rank,
				  partner ? WIREUP_CONNECTED : WIREUP_ACCEPTED,
				  partner);
		rank_greet(rank, &partner, 1);
	}
	rank_expect_no_event(rank);
	require_connections(rank, involved);
}

static void connect_many(struct rank *rank)
{
	int *others = rank_others(rank), count = rank->size - 1;
	struct wireup_peer *peers = calloc(count, sizeof(*peers));

	REQUIRE(peers);
	REQUIRE(!wireup_connect_many(rank->wireup, others, count, TIMEOUT,
				     peers));
	for (int i = 0; i < count; i++)
		REQUIRE(peers[i].ep == rank_connect(rank, others[i]).ep);
	rank_greet(rank, others, count);
	free(peers);
	free(others);
}

/* The lower ranks get a head start, and do not use it. */
static void connect_many_unasked(struct rank *rank)
{
	int last = rank->size - 1;

	if (rank->number == last) {
		connect_many(rank);
		return;
	}
	rank_expect_event(rank, WIREUP_ACCEPTED, last);
	rank_greet(rank, &last, 1);
}

static void connect_to_self(struct rank *rank)
{
	for (int round = 0; round < 3; round++) {
		rank_connect(rank, rank->number);
		rank_expect_event(rank, WIREUP_CONNECTED, rank->number);
		rank_greet(rank, &rank->number, 1);
		REQUIRE(!wireup_disconnect(rank->wireup, rank->number));
		rank_expect_no_event(rank);
	}
}

/* Each peer is announced once. Returns how many had asked first. */
static int await_peers(struct rank *rank)
{
	bool *seen = calloc(rank->size, sizeof(*seen));
	struct wireup_event event;
	int accepted = 0;

	REQUIRE(seen);
	for (int i = 1; i < rank->size; i++) {
		REQUIRE(!wireup_next_event(rank->wireup, TIMEOUT, &event));
		REQUIRE(event.type == WIREUP_CONNECTED ||
			event.type == WIREUP_ACCEPTED);
		REQUIRE(!seen[event.rank]);
		seen[event.rank] = true;
		accepted += event.type == WIREUP_ACCEPTED;
	}
	free(seen);
	return accepted;
}

/*
 * No barrier follows the disconnects, so a fast rank's next request also meets
 * a slow rank's old connection. With two connections for a pair, the greetings
 * would go astray.
 */
static void cross_requests(struct rank *rank)
{
	int *others = rank_others(rank), count = rank->size - 1, accepted = 0;

	for (int round = 0; round < CROSSING_ROUNDS; round++) {
		int rc = wireup_connect_many(rank->wireup, others, count, 0,
					     NULL);

		REQUIRE(!rc || rc == -EAGAIN);
		accepted += await_peers(rank);
		rank_greet(rank, others, count);
		rank_barrier(rank);
		if (round == CROSSING_ROUNDS - 1)
			break;
		for (int i = 0; i < count; i++)
			REQUIRE(!wireup_disconnect(rank->wireup, others[i]));
	}
	rank_barrier(rank);
	rank_expect_no_event(rank);
	require_connections(rank, count);
	printf("rank %d accepted %d\n", rank->number, accepted);
	free(others);
}

/* Rank 1 stays out of the library until rank 0 has made a file. */
static void time_out(struct rank *rank)
{
	struct wireup_peer peer;
	double start;

	if (rank->number == 1) {
		make_file("away");
		await_file("back");
	} else {
		await_file("away");
		REQUIRE(wireup_connect(rank->wireup, 1, 0, &peer) == -EAGAIN);
		REQUIRE(!peer.ep);
		start = wall_ms();
		REQUIRE_ERROR(wireup_connect(rank->wireup, 1, 300, &peer),
			      -EAGAIN, "300 ms for rank 1");
		REQUIRE(wall_ms() - start >= 300);
		make_file("back");
	}
	rank_greet_ring(rank);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "first-use", NULL, connect_on_first_use },
		{ "many", NULL, connect_many },
		{ "many-unasked", NULL, connect_many_unasked },
		{ "self", NULL, connect_to_self },
		{ "crossing", NULL, cross_requests },
		{ "timeout", NULL, time_out },
		{ 0 },
	};

	return rank_main(argc, argv, scenarios);
}

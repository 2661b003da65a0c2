#include "fabric_rank.h"

#include <dirent.h>
#include <netdb.h>
#include <sys/socket.h>
#include <time.h>

#include <rdma/fi_tagged.h>

struct tcp_socket {
	bool listens;
	char host[NI_MAXHOST];
	char port[NI_MAXSERV];
};

void rank_abort(const char *condition, const char *file, int line)
{
	fprintf(stderr, "rank %s: %s:%d: failed: %s; latest error: %s\n",
		getenv("PMIX_RANK"), file, line, condition, wireup_error());
	_exit(1);
}

void do_nothing(struct rank *rank)
{
}

void rank_join(struct rank *rank)
{
	REQUIRE(!wireup_init(&rank->wireup));
	rank->number = wireup_rank(rank->wireup);
	rank->size = wireup_size(rank->wireup);
	rank->cq = NULL;
}

void rank_bind_queue(struct rank *rank, enum fi_wait_obj wait)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_MSG,
				   .wait_obj = wait };

	REQUIRE(!fi_cq_open(wireup_domain(rank->wireup), &attr, &rank->cq,
			    NULL));
	REQUIRE(!wireup_bind(rank->wireup, &rank->cq->fid,
			     FI_TRANSMIT | FI_RECV));
}

enum fi_ep_type endpoint_type(void)
{
	return getenv("CONNECTIONLESS") ? FI_EP_RDM : FI_EP_UNSPEC;
}

void rank_open_provider(struct rank *rank)
{
	struct fi_ep_attr ep = { .type = endpoint_type() };
	struct fi_info hints = { .caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV,
				 .ep_attr = &ep };

	REQUIRE(!wireup_open(rank->wireup, ep.type ? &hints : NULL));
}

void rank_open(struct rank *rank)
{
	rank_open_provider(rank);
	rank_bind_queue(rank, FI_WAIT_FD);
}

void rank_listen(struct rank *rank)
{
	rank_open(rank);
	REQUIRE(!wireup_listen(rank->wireup, TIMEOUT));
}

void rank_leave(struct rank *rank)
{
	REQUIRE(!wireup_close(rank->wireup, TIMEOUT));
	REQUIRE(!rank->cq || !fi_close(&rank->cq->fid));
	REQUIRE(!wireup_finalize(rank->wireup));
}

int rank_main(int argc, char **argv, const struct scenario *scenario)
{
	struct rank rank;

	REQUIRE(argc == 2);
	while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
		scenario++;
	REQUIRE(scenario->name);
	setlinebuf(stdout);
	rank_join(&rank);
	(scenario->start ? scenario->start : rank_listen)(&rank);
	scenario->run(&rank);
	rank_leave(&rank);
	printf("rank %d passed\n", rank.number);
	return 0;
}

void rank_drive(struct rank *rank)
{
	fi_cq_read(rank->cq, NULL, 0);
	usleep(200);
}

void rank_barrier(struct rank *rank)
{
	REQUIRE(!wireup_barrier(rank->wireup, TIMEOUT));
}

struct wireup_peer rank_connect(struct rank *rank, int peer)
{
	struct wireup_peer result;

	REQUIRE(!wireup_connect(rank->wireup, peer, TIMEOUT, &result));
	return result;
}

void rank_expect_event(struct rank *rank, enum wireup_event_type type, int peer)
{
	struct wireup_event event;

	REQUIRE(!wireup_next_event(rank->wireup, TIMEOUT, &event));
	REQUIRE(event.type == type);
	REQUIRE(event.rank == peer);
	REQUIRE((event.error < 0) == (type == WIREUP_REFUSED));
}

void rank_expect_no_event(struct rank *rank)
{
	struct wireup_event event;

	REQUIRE(wireup_next_event(rank->wireup, 0, &event) == -EAGAIN);
}

void rank_complete(struct rank *rank, int count)
{
	struct fi_cq_msg_entry entry;

	while (count--)
		REQUIRE(fi_cq_sread(rank->cq, &entry, 1, NULL, TIMEOUT) == 1);
}

/* Connectionless tcp heeds a receive's address only if it is tagged. */
static void trade(struct rank *rank, struct wireup_peer peer, const void *sent,
		  void *heard, size_t size)
{
	if (wireup_endpoint(rank->wireup)) {
		REQUIRE(!fi_trecv(peer.recv_ep, heard, size, NULL, peer.addr, 0,
				  0, NULL));
		POST(rank,
		     fi_tsend(peer.ep, sent, size, NULL, peer.addr, 0, NULL));
	} else {
		REQUIRE(!fi_recv(peer.recv_ep, heard, size, NULL, peer.addr,
				 NULL));
		REQUIRE(!fi_send(peer.ep, sent, size, NULL, peer.addr, NULL));
	}
}

void rank_greet(struct rank *rank, const int *peers, int count)
{
	struct {
		int from, to;
	} *sent = calloc(count, sizeof(*sent)),
	  *heard = calloc(count, sizeof(*heard));

	REQUIRE(sent && heard);
	for (int i = 0; i < count; i++) {
		struct wireup_peer peer;

		REQUIRE(!wireup_connect(rank->wireup, peers[i], 0, &peer));
		sent[i].from = rank->number;
		sent[i].to = peers[i];
		heard[i].from = -1;
		trade(rank, peer, &sent[i], &heard[i], sizeof(*sent));
	}
	rank_complete(rank, 2 * count);
	for (int i = 0; i < count; i++)
		REQUIRE(heard[i].from == peers[i] &&
			heard[i].to == rank->number);
	free(sent);
	free(heard);
}

void rank_greet_ring(struct rank *rank)
{
	int peers[] = { (rank->number + 1) % rank->size,
			(rank->number + rank->size - 1) % rank->size };
	int count = peers[0] == peers[1] ? 1 : 2;

	REQUIRE(!wireup_connect_many(rank->wireup, peers, count, TIMEOUT,
				     NULL));
	rank_greet(rank, peers, count);
}

int *rank_others(const struct rank *rank)
{
	int *others = calloc(rank->size, sizeof(*others));

	REQUIRE(others);
	for (int i = 0; i < rank->size - 1; i++)
		others[i] = (rank->number + 1 + i) % rank->size;
	return others;
}

static bool describe_socket(int fd, struct tcp_socket *found)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address), flag_size = sizeof(int);
	int listens;

	if (getsockname(fd, (struct sockaddr *)&address, &size) ||
	    (address.ss_family != AF_INET && address.ss_family != AF_INET6))
		return false;
	REQUIRE(!getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens,
			    &flag_size));
	REQUIRE(!getnameinfo((struct sockaddr *)&address, size, found->host,
			     sizeof(found->host), found->port,
			     sizeof(found->port),
			     NI_NUMERICHOST | NI_NUMERICSERV));
	found->listens = listens;
	/* Slurm's pmix plugin leaves a listener of its own in its tasks. */
	return strcmp(found->host, listens ? "0.0.0.0" : "127.0.0.1") != 0;
}

/* Returns how many there are, and one of them. */
static int find_sockets(bool listening, struct tcp_socket *found)
{
	DIR *descriptors = opendir("/proc/self/fd");
	struct tcp_socket candidate;
	struct dirent *entry;
	int count = 0;

	REQUIRE(descriptors);
	while ((entry = readdir(descriptors))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (describe_socket(fd, &candidate) &&
		    candidate.listens == listening) {
			*found = candidate;
			count++;
		}
	}
	closedir(descriptors);
	return count;
}

int count_connections(void)
{
	struct tcp_socket unused;

	return find_sockets(false, &unused);
}

void print_listener(const struct rank *rank)
{
	struct tcp_socket listener;

	REQUIRE(find_sockets(true, &listener) == 1);
	printf("rank %d listens on %s %s\n", rank->number, listener.host,
	       listener.port);
}

void make_file(const char *name)
{
	FILE *file = fopen(name, "w");

	REQUIRE(file && !fclose(file));
}

void await_file(const char *name)
{
	double start = wall_ms();

	while (access(name, F_OK)) {
		REQUIRE(wall_ms() - start < TIMEOUT);
		usleep(5000);
	}
}

static double clock_ms(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

double wall_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

double cpu_ms(void)
{
	return clock_ms(CLOCK_PROCESS_CPUTIME_ID);
}

/*
 * connects ring|pairs libwireup|known|published: a lap of listening and a lap
 * of connecting, under the referee. "known" uses plain libfabric on the same
 * provider, takes addresses from the board, and has the lower rank dial.
 * "published" is the same, with addresses from plain PMIx.
 */
#include <pmix.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <stdlib.h>
#include <string.h>
#include <wireup.h>

#include "board.h"

#define ADDRESS_KEY "address"

static struct wireup *wireup;
static struct board *board;
static struct fid_cq *cq;
static struct fid_eq *eq;
static int self, peers[BOARD_MAX_RANKS];
static size_t peer_count;
static bool publishes;

static void check(long rc)
{
	if (rc < 0)
		errx(1, "rank %d: %s", self, wireup_error());
}

static void check_fabric(long rc, const char *call)
{
	if (rc < 0)
		errx(1, "rank %d: %s: %s", self, call, fi_strerror((int)-rc));
}

#define FABRIC(call) check_fabric(call, #call)

static void choose_peers(bool ring, int size)
{
	for (int step = 1; step < size; step++)
		if (!ring || step == 1 || step == size - 1)
			peers[peer_count++] = (self + step) % size;
}

static void connect_with_libwireup(void)
{
	check(wireup_bind(wireup, &cq->fid, FI_TRANSMIT | FI_RECV));
	board_line_up(board);
	check(wireup_listen(wireup, WIREUP_FOREVER));
	board_lap(board, "listen", 1);
	check(wireup_connect_many(wireup, peers, peer_count, WIREUP_FOREVER,
				  NULL));
	board_lap(board, "connect", 1);
}

static void publish_address(void)
{
	pmix_value_t address = { PMIX_BYTE_OBJECT,
				 .data.bo = { board->addresses[self],
					      BOARD_ADDRESS_SIZE } };
	pmix_info_t collect = { PMIX_COLLECT_DATA,
				.value = { PMIX_BOOL, .data.flag = true } };

	if (PMIx_Put(PMIX_GLOBAL, ADDRESS_KEY, &address) || PMIx_Commit() ||
	    PMIx_Fence(NULL, 0, &collect, 1))
		errx(1, "rank %d cannot publish its address", self);
}

static const void *address_of(int rank)
{
	/* No namespace stands for our own. */
	pmix_proc_t owner = { .rank = rank };
	pmix_value_t *address;

	if (!publishes)
		return board->addresses[rank];
	if (PMIx_Get(&owner, ADDRESS_KEY, NULL, 0, &address))
		errx(1, "rank %d cannot get the address of rank %d", self,
		     rank);
	return address->data.bo.bytes;
}

static void listen_plainly(struct fi_info *info)
{
	struct fi_eq_attr attr = { .wait_obj = FI_WAIT_FD };
	size_t size = BOARD_ADDRESS_SIZE;
	struct fid_pep *listener;

	FABRIC(fi_eq_open(wireup_fabric(wireup), &attr, &eq, NULL));
	board_line_up(board);
	FABRIC(fi_passive_ep(wireup_fabric(wireup), info, &listener, NULL));
	FABRIC(fi_pep_bind(listener, &eq->fid, 0));
	FABRIC(fi_listen(listener));
	FABRIC(fi_getname(&listener->fid, board->addresses[self], &size));
	if (publishes)
		publish_address();
	board_lap(board, "listen", 1);
}

static struct fid_ep *open_endpoint(struct fi_info *info)
{
	struct fid_ep *ep;

	FABRIC(fi_endpoint(wireup_domain(wireup), info, &ep, NULL));
	FABRIC(fi_ep_bind(ep, &eq->fid, 0));
	FABRIC(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV));
	FABRIC(fi_enable(ep));
	return ep;
}

static void connect_plainly(struct fi_info *info)
{
	for (size_t i = 0; i < peer_count; i++)
		if (self < peers[i])
			FABRIC(fi_connect(open_endpoint(info),
					  address_of(peers[i]), NULL, 0));
	for (size_t connected = 0; connected < peer_count;) {
		struct fi_eq_cm_entry entry;
		uint32_t event;

		FABRIC(fi_eq_sread(eq, &event, &entry, sizeof(entry), -1, 0));
		if (event == FI_CONNREQ)
			FABRIC(fi_accept(open_endpoint(entry.info), NULL, 0));
		else if (event == FI_CONNECTED)
			connected++;
		else
			errx(1, "rank %d: unexpected event %u", self, event);
	}
	board_lap(board, "connect", 1);
}

int main(int argc, char **argv)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_CONTEXT,
				   .wait_obj = FI_WAIT_FD };

	if (argc != 3)
		errx(2, "usage: connects ring|pairs libwireup|known|published");
	check(wireup_init(&wireup));
	self = wireup_rank(wireup);
	board = board_join(wireup_size(wireup));
	choose_peers(!strcmp(argv[1], "ring"), wireup_size(wireup));
	check(wireup_open(wireup, NULL));
	FABRIC(fi_cq_open(wireup_domain(wireup), &attr, &cq, NULL));
	check(wireup_barrier(wireup, WIREUP_FOREVER));

	publishes = !strcmp(argv[2], "published");
	if (publishes || !strcmp(argv[2], "known")) {
		struct fi_info *info = fi_dupinfo(wireup_info(wireup));

		listen_plainly(info);
		connect_plainly(info);
	} else {
		connect_with_libwireup();
	}
	check(wireup_close(wireup, WIREUP_FOREVER));
	/* It leaves the step even though our queues keep the domain open. */
	(void)wireup_finalize(wireup);
	return 0;
}

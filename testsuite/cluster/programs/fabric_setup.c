/* From wireup_init to wireup_listen, and the collectives. */
#include <dlfcn.h>

#include <rdma/fi_rma.h>

#include "fabric_rank.h"

static void show_address(struct rank *rank)
{
	print_listener(rank);
	rank_barrier(rank);
	rank_greet_ring(rank);
}

static void listen_with_rma(struct rank *rank)
{
	struct fi_fabric_attr fabric = { .prov_name = "no-such-provider" };
	struct fi_domain_attr domain = { .mr_mode = FI_MR_VIRT_ADDR |
						    FI_MR_ALLOCATED |
						    FI_MR_PROV_KEY };
	struct fi_ep_attr ep = { .type = endpoint_type() };
	struct fi_info hints = { .caps = FI_MSG | FI_RMA,
				 .ep_attr = &ep,
				 .fabric_attr = &fabric,
				 .domain_attr = &domain };
	const struct fi_info *info;

	REQUIRE_ERROR(wireup_open(rank->wireup, &hints), -FI_ENODATA,
		      "no-such-provider");
	fabric.prov_name = getenv("HINTED_PROVIDER");
	REQUIRE(fabric.prov_name && !wireup_open(rank->wireup, &hints));
	info = wireup_info(rank->wireup);
	REQUIRE(!strcmp(info->fabric_attr->prov_name, fabric.prov_name));
	REQUIRE(info->caps & FI_RMA);
	rank_bind_queue(rank, FI_WAIT_FD);
	REQUIRE(!wireup_listen(rank->wireup, TIMEOUT));
}

/* The target only waits in a barrier, which has to move the data. */
static void write_to_next(struct rank *rank)
{
	uint64_t mode = wireup_info(rank->wireup)->domain_attr->mr_mode;
	int next = (rank->number + 1) % rank->size, target = -1;
	struct iovec source = { &rank->number, sizeof(int) };
	struct fi_rma_iov ours = { .len = sizeof(int) }, theirs;
	struct fi_msg_rma message = { .msg_iov = &source,
				      .iov_count = 1,
				      .rma_iov = &theirs,
				      .rma_iov_count = 1 };
	struct fid_mr *region;

	REQUIRE(!fi_mr_reg(wireup_domain(rank->wireup), &target, sizeof(target),
			   FI_REMOTE_WRITE, 0, 1, 0, &region, NULL));
	ours.addr = mode & FI_MR_VIRT_ADDR ? (uintptr_t)&target : 0;
	ours.key = fi_mr_key(region);
	REQUIRE(!wireup_exchange(rank->wireup, "region", &ours, sizeof(ours),
				 TIMEOUT));
	REQUIRE(wireup_lookup(rank->wireup, "region", next, &theirs,
			      sizeof(theirs)) == sizeof(theirs));
	for (int writer = 0; writer < rank->size; writer++) {
		if (writer == rank->number) {
			struct wireup_peer peer = rank_connect(rank, next);

			message.addr = peer.addr;
			POST(rank,
			     fi_writemsg(peer.ep, &message,
					 FI_COMPLETION | FI_DELIVERY_COMPLETE));
			rank_complete(rank, 1);
		}
		rank_barrier(rank);
	}
	REQUIRE(target == (rank->number + rank->size - 1) % rank->size);
	REQUIRE(!fi_close(&region->fid));
}

static void use_own_queues(struct rank *rank)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_MSG,
				   .wait_obj = FI_WAIT_FD };
	struct wireup *wireup = rank->wireup;
	struct fid_cq *sends, *receives;
	struct fi_cq_msg_entry entry;
	struct wireup_peer peer;
	int heard = -1;

	REQUIRE(!wireup_open(wireup, NULL));
	REQUIRE(!fi_cq_open(wireup_domain(wireup), &attr, &sends, NULL));
	REQUIRE(!fi_cq_open(wireup_domain(wireup), &attr, &receives, NULL));
	REQUIRE(!wireup_bind(wireup, &sends->fid, FI_TRANSMIT));
	REQUIRE(!wireup_bind(wireup, &receives->fid, FI_RECV));
	REQUIRE(!wireup_listen(wireup, TIMEOUT));

	peer = rank_connect(rank, 1 - rank->number);
	REQUIRE(!fi_recv(peer.ep, &heard, sizeof(int), NULL, 0, &heard));
	REQUIRE(!fi_send(peer.ep, &rank->number, sizeof(int), NULL, 0, rank));
	REQUIRE(fi_cq_sread(sends, &entry, 1, NULL, TIMEOUT) == 1);
	REQUIRE(entry.op_context == rank);
	REQUIRE(fi_cq_sread(receives, &entry, 1, NULL, TIMEOUT) == 1);
	REQUIRE(entry.op_context == &heard && heard == 1 - rank->number);

	REQUIRE(!wireup_close(wireup, TIMEOUT));
	REQUIRE(!fi_close(&sends->fid) && !fi_close(&receives->fid));
}

static bool has_loaded_libfabric(void)
{
	return dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void exchange_without_fabric(struct rank *rank)
{
	struct wireup *wireup = rank->wireup;
	int first = 100 + rank->number, second = 200 + rank->number, got, rc;

	REQUIRE(!wireup_exchange(wireup, "a", &first, sizeof(int), TIMEOUT));
	if (rank->number == 0)
		usleep(200000);
	do
		rc = wireup_exchange(wireup, "b", &second, sizeof(int), 10);
	while (rc == -EAGAIN);
	REQUIRE(!rc);
	for (int i = 0; i < rank->size; i++) {
		REQUIRE(wireup_lookup(wireup, "a", i, &got, sizeof(int)) > 0);
		REQUIRE(got == 100 + i);
		REQUIRE(wireup_lookup(wireup, "b", i, &got, sizeof(int)) > 0);
		REQUIRE(got == 200 + i);
	}
	REQUIRE_ERROR(wireup_exchange(wireup, "a", &got, 1, 0), -EEXIST, "a");
	REQUIRE_ERROR(wireup_exchange(wireup, "", &got, 1, 0), -EINVAL, "name");
	REQUIRE_ERROR(wireup_exchange(wireup, "c", NULL, 0, 0), -EINVAL,
		      "no data");
	REQUIRE_ERROR(wireup_lookup(wireup, "c", 0, &got, 4), -ENOENT, "\"c\"");
	REQUIRE_ERROR(wireup_lookup(wireup, "a", 0, &got, 1), -EMSGSIZE,
		      "4 bytes");
	REQUIRE(!has_loaded_libfabric());
	rank_listen(rank);
	REQUIRE(has_loaded_libfabric());
}

static void call_out_of_order(struct rank *rank)
{
	struct fi_ep_attr unreliable = { .type = FI_EP_DGRAM };
	struct fi_info hints = { .ep_attr = &unreliable };
	struct wireup *wireup = rank->wireup;

	REQUIRE(!wireup_info(wireup) && !wireup_domain(wireup));
	REQUIRE_ERROR(wireup_listen(wireup, 0), -EINVAL, "wireup_open");
	REQUIRE_ERROR(wireup_bind(wireup, NULL, 0), -EINVAL, "wireup_open");
	REQUIRE_ERROR(wireup_open(wireup, &hints), -ENOSYS, "FI_EP_MSG");
	rank_open(rank);
	REQUIRE_ERROR(wireup_open(wireup, NULL), -EALREADY, "only one");
	REQUIRE_ERROR(wireup_connect(wireup, 0, 0, NULL), -ENOTCONN,
		      "wireup_listen");
	REQUIRE(!wireup_listen(wireup, TIMEOUT));
	REQUIRE_ERROR(wireup_bind(wireup, &rank->cq->fid, FI_RECV), -EINVAL,
		      "wireup_listen");
	REQUIRE_ERROR(wireup_connect(wireup, -1, 0, NULL), -EINVAL,
		      "no rank -1");
	REQUIRE_ERROR(wireup_disconnect(wireup, rank->size), -EINVAL,
		      "no rank");
	REQUIRE(!wireup_close(wireup, TIMEOUT));
	REQUIRE_ERROR(wireup_connect(wireup, 0, 0, NULL), -ENOTCONN,
		      "wireup_close");
}

/* Rank 1 finds no provider, and goes straight to wireup_close. */
static void listen_but_for_rank_1(struct rank *rank)
{
	struct fi_fabric_attr fabric = { .prov_name = "no-such-provider" };
	struct fi_info hints = { .fabric_attr = &fabric };

	if (rank->number == 1) {
		REQUIRE(wireup_open(rank->wireup, &hints) == -FI_ENODATA);
		return;
	}
	rank_listen(rank);
	REQUIRE_ERROR(wireup_connect(rank->wireup, 1, WIREUP_FOREVER, NULL),
		      -EHOSTDOWN, "no-such-provider");
	puts(wireup_error());
}

static void show_node_ranks(struct rank *rank)
{
	const int *ranks;
	int count = wireup_node_ranks(rank->wireup, &ranks);

	printf("rank %d is with", rank->number);
	for (int i = 0; i < count; i++)
		printf(" %d", ranks[i]);
	putchar('\n');
	REQUIRE(!has_loaded_libfabric());
}

static void use_two_handles(struct rank *rank)
{
	struct rank second;

	rank_join(&second);
	rank_listen(&second);
	rank_greet_ring(&second);
	rank_leave(&second);
	rank_greet_ring(rank);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "address", NULL, show_address },
		{ "hints", listen_with_rma, write_to_next },
		{ "queues", do_nothing, use_own_queues },
		{ "exchange", do_nothing, exchange_without_fabric },
		{ "misuse", do_nothing, call_out_of_order },
		{ "no-provider", do_nothing, listen_but_for_rank_1 },
		{ "node", do_nothing, show_node_ranks },
		{ "two-handles", NULL, use_two_handles },
		{ 0 },
	};

	return rank_main(argc, argv, scenarios);
}

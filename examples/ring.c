/*
 * Every rank sends its number to the next one.
 *   cc ring.c -o ring $(pkg-config --cflags --libs wireup)
 *   srun --mpi=wireup -N4 ./ring
 */
#include <err.h>
#include <rdma/fi_endpoint.h>
#include <stdio.h>
#include <wireup.h>

#define TIMEOUT 30000 /* milliseconds */

static void check(long rc)
{
	if (rc < 0)
		errx(1, "%s", wireup_error());
}

int main(void)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_CONTEXT,
				   .wait_obj = FI_WAIT_FD };
	struct wireup_peer peers[2], *left = &peers[0], *right = &peers[1];
	struct fi_cq_entry done;
	struct fid_cq *cq;
	struct wireup *w;

	check(wireup_init(&w));
	int rank = wireup_rank(w), size = wireup_size(w), heard = -1;
	int neighbours[2] = { (rank + size - 1) % size, (rank + 1) % size };

	check(wireup_open(w, NULL)); /* or your own fi_info hints */
	if (fi_cq_open(wireup_domain(w), &attr, &cq, NULL))
		errx(1, "cannot open a completion queue");
	check(wireup_bind(w, &cq->fid, FI_TRANSMIT | FI_RECV));
	check(wireup_listen(w, TIMEOUT));
	check(wireup_connect_many(w, neighbours, 2, TIMEOUT, peers));

	if (fi_recv(left->recv_ep, &heard, sizeof(int), NULL, left->addr, NULL))
		errx(1, "cannot post a receive");
	if (fi_send(right->ep, &rank, sizeof(int), NULL, right->addr, NULL))
		errx(1, "cannot send");
	for (int i = 0; i < 2; i++)
		if (fi_cq_sread(cq, &done, 1, NULL, TIMEOUT) != 1)
			errx(1, "a transfer failed");
	printf("rank %d of %d heard from rank %d\n", rank, size, heard);

	check(wireup_close(w, TIMEOUT));
	fi_close(&cq->fid);
	check(wireup_finalize(w));
	return 0;
}

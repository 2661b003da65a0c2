#include "gaspi/rma.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

#define TRANSFERS_MAX 256

struct transfer {
	struct work work;
	struct rma_request request;
	bool abandoned; /* it has ended for us, but not for the provider */
	uint64_t operands[2], old;
	struct transfer *prev, *next;
};

static struct transfer *transfers;
static atomic_uint under_way;

bool rma_is_under_way(void)
{
	return under_way;
}

static void forget(struct transfer *transfer)
{
	DL_DELETE(transfers, transfer);
	free(transfer);
}

static void end(struct transfer *transfer, bool failed)
{
	transfer->abandoned = true;
	transfer->request.peer->transfers--;
	under_way--;
	transfer->request.on_end(transfer->request.context, failed);
}

static void on_complete(struct work *work, int error, size_t size)
{
	struct transfer *transfer = (struct transfer *)work;

	if (!transfer->abandoned) {
		far_check(transfer->request.peer, -error);
		end(transfer, error);
	}
	forget(transfer);
}

static struct transfer *create(const struct rma_request *request)
{
	struct transfer *transfer = must_calloc(1, sizeof(*transfer));

	transfer->work.complete = on_complete;
	transfer->request = *request;
	DL_APPEND(transfers, transfer);
	return transfer;
}

static bool check_post(struct transfer *transfer, ssize_t result)
{
	if (!far_check(transfer->request.peer, result)) {
		forget(transfer);
		return false;
	}
	transfer->request.peer->transfers++;
	under_way++;
	return true;
}

bool rma_start(const struct rma_request *request)
{
	const struct wireup_peer *handle = far_handle(request->peer);
	void *descriptor = region_descriptor(request->region);
	struct iovec local = { request->memory, request->size };
	struct fi_rma_iov remote = { request->remote.address, request->size,
				     request->remote.key };
	struct fi_msg_rma message = { .msg_iov = &local,
				      .desc = &descriptor,
				      .iov_count = 1,
				      .addr = handle->addr,
				      .rma_iov = &remote,
				      .rma_iov_count = 1 };
	ssize_t result;

	if (request->peer->transfers >= TRANSFERS_MAX)
		return false;
	message.context = create(request);
	if (request->reads)
		result = fi_readmsg(handle->ep, &message, FI_COMPLETION);
	else
		result = fi_writemsg(handle->ep, &message,
				     FI_COMPLETION | FI_DELIVERY_COMPLETE);
	return check_post(message.context, result);
}

static void end_op(void *op, bool failed)
{
	peer_end_transfer(op, failed);
}

static struct rma_request request_for(struct op *op)
{
	return (struct rma_request){
		.peer = op->peer,
		.remote = { op->view->key.address + op->record.offset,
			    op->view->key.key },
		.on_end = end_op,
		.context = op,
	};
}

bool rma_transfer_op(struct op *op)
{
	struct rma_request request = request_for(op);
	size_t most = provider.info->ep_attr->max_msg_size;

	request.reads = op->record.type == RECORD_READ;
	request.memory = op->local->memory + op->local_offset;
	request.region = op->local->region;
	request.size = op->record.size < most ? op->record.size : most;
	if (!rma_start(&request))
		return false;
	op->local_offset += request.size;
	op->record.offset += request.size;
	op->record.size -= request.size;
	return true;
}

static void on_atomic_complete(struct work *work, int error, size_t size)
{
	struct transfer *transfer = (struct transfer *)work;
	struct op *op = transfer->request.context;

	if (!transfer->abandoned)
		op->answer[0] = transfer->old;
	on_complete(work, error, size);
}

bool rma_atomic_op(struct op *op)
{
	const struct wireup_peer *handle = far_handle(op->peer);
	struct rma_request request = request_for(op);
	struct transfer *transfer = create(&request);
	uint64_t *operands = transfer->operands;
	ssize_t result;

	transfer->work.complete = on_atomic_complete;
	memcpy(operands, op->operands, sizeof(op->operands));
	if (op->record.type == RECORD_FETCH_ADD)
		result = fi_fetch_atomic(
			handle->ep, &operands[0], 1, NULL, &transfer->old, NULL,
			handle->addr, request.remote.address,
			request.remote.key, FI_UINT64, FI_SUM, transfer);
	else
		result = fi_compare_atomic(
			handle->ep, &operands[1], 1, NULL, &operands[0], NULL,
			&transfer->old, NULL, handle->addr,
			request.remote.address, request.remote.key, FI_UINT64,
			FI_CSWAP, transfer);
	return check_post(transfer, result);
}

void rma_abandon(const struct peer *peer)
{
	struct transfer *transfer;

	DL_FOREACH(transfers, transfer)
		if (!transfer->abandoned &&
		    (!peer || transfer->request.peer == peer))
			end(transfer, true);
}

void rma_close(void)
{
	struct transfer *transfer, *next;

	rma_abandon(NULL);
	DL_FOREACH_SAFE(transfers, transfer, next)
		free(transfer);
	transfers = NULL;
}

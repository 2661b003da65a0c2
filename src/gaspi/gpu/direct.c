#include "gaspi/gpu/direct.h"

#include <stdlib.h>
#include <utlist.h>

#include "gaspi/gpu/ipc.h"
#include "gaspi/gpu/memory.h"

#define UNDER_WAY_MAX 64
/* A copy of memory that is not pinned keeps its caller, who has the lock. */
#define HOST_STRIDE (4 * PIECE_SIZE)

struct direct {
	struct op *op;
	struct gpu *gpu;
	char *local, *remote;
	uint64_t left, stride;
	struct copy *copy;
	struct direct *prev, *next;
};

static struct direct *under_way;
static unsigned int count;

static void copy_next(struct direct *direct)
{
	uint64_t size =
		direct->left < direct->stride ? direct->left : direct->stride;

	if (direct->op->record.type == RECORD_READ)
		direct->copy = gpu_copy(direct->gpu, LANE_IN, direct->local,
					direct->remote, size);
	else
		direct->copy = gpu_copy(direct->gpu, LANE_OUT, direct->remote,
					direct->local, size);
	direct->local += size;
	direct->remote += size;
	direct->left -= size;
}

/* NULL for a rank that uses none: a context would cost it hundreds of MiB. */
static struct gpu *gpu_for(const struct op *op)
{
	return op->local->device ? memory_of(op->local)->gpu : gpus;
}

static enum outcome find_remote(const struct op *op, struct gpu *gpu,
				char **memory)
{
	struct view *view = op->view;

	if (op->peer->rank == engine.rank) {
		*memory = segments_by_id[view->description.id].memory;
		return OUTCOME_DONE;
	}
	if (view->description.kind == MEMORY_DEVICE)
		return ipc_map(view, gpu, memory);
	view_map(view);
	*memory = view->memory;
	return view->board && view->board->open ? OUTCOME_DONE : OUTCOME_FAILED;
}

enum device_answer direct_start(struct op *op)
{
	bool on_devices = op->local->device &&
			  op->view->description.kind == MEMORY_DEVICE;
	struct gpu *gpu = gpu_for(op);
	char *remote = NULL;
	enum outcome outcome =
		gpu ? find_remote(op, gpu, &remote) : OUTCOME_FAILED;
	struct direct *direct;

	if (outcome == OUTCOME_FAILED)
		return DEVICE_DECLINES;
	if (outcome == OUTCOME_PENDING || count == UNDER_WAY_MAX)
		return DEVICE_WAITS;
	direct = must_calloc(1, sizeof(*direct));
	*direct = (struct direct){
		.op = op,
		.gpu = gpu,
		.local = op->local->memory + op->local_offset,
		.remote = remote + op->record.offset,
		.left = op->record.size,
		.stride = on_devices ? UINT64_MAX : HOST_STRIDE,
	};
	if (op->peer->rank == engine.rank)
		segments_by_id[op->view->description.id].uses++;
	DL_APPEND(under_way, direct);
	count++;
	copy_next(direct);
	return DEVICE_STARTS;
}

static void end(struct direct *direct, bool failed)
{
	struct op *op = direct->op;

	if (op->peer->rank == engine.rank)
		segments_by_id[op->view->description.id].uses--;
	DL_DELETE(under_way, direct);
	count--;
	free(direct);
	peer_end_transfer(op, failed);
}

bool direct_advance(void)
{
	struct direct *direct, *next;
	bool moved = false;

	DL_FOREACH_SAFE(under_way, direct, next) {
		enum outcome outcome = gpu_copy_poll(direct->copy);

		if (outcome == OUTCOME_PENDING)
			continue;
		moved = true;
		if (outcome == OUTCOME_DONE && direct->left)
			copy_next(direct);
		else
			end(direct, outcome == OUTCOME_FAILED);
	}
	return moved;
}

bool direct_is_empty(void)
{
	return !under_way;
}

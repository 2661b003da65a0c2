#include "gaspi/gpu/paths.h"

#include <stdlib.h>
#include <string.h>

#include "gaspi/gpu/direct.h"
#include "gaspi/gpu/ipc.h"
#include "gaspi/gpu/pipeline.h"
#include "gaspi/health.h"
#include "gaspi/provider.h"

static atomic_bool busy;

static struct spot spot_in(const struct description *description,
			   uint64_t offset)
{
	return (struct spot){ description->id, description->generation,
			      offset };
}

static enum device_answer start_pipeline(struct op *op)
{
	struct spot remote = spot_in(&op->view->description, op->record.offset);

	if (provider.info->ep_attr->max_msg_size < PIECE_SIZE)
		return DEVICE_DECLINES;
	if (!pipeline_has_room(op->peer))
		return DEVICE_WAITS;
	if (op->record.type == RECORD_WRITE)
		pipeline_write(op->peer, op->local, op->local_offset, remote,
			       op->record.size, op);
	else
		pipeline_read(
			op->peer, remote,
			spot_in(&op->local->description, op->local_offset),
			op->record.size, op);
	return DEVICE_STARTS;
}

static bool is_far(const struct peer *peer)
{
	return peer->carrier == engine.far;
}

static enum device_answer start(struct op *op)
{
	busy = true;
	return is_far(op->peer) ? start_pipeline(op) : direct_start(op);
}

void paths_take_note(struct letter *letter)
{
	struct note note = { 0 };
	bool fits = letter->size == sizeof(note) && is_far(letter->sender);

	if (fits)
		memcpy(&note, letter->data, sizeof(note));
	busy = true;
	if (!fits || !pipeline_take_note(letter->sender, &note))
		health_lose(letter->sender->rank, "it sent a bad packet");
	free(letter);
}

bool paths_are_busy(void)
{
	return busy;
}

bool paths_poll(void)
{
	bool moved;

	if (!busy)
		return false;
	moved = direct_advance();
	moved |= pipeline_advance();
	busy = !direct_is_empty() || !pipeline_is_empty();
	return moved;
}

bool paths_want_retry(void)
{
	return !direct_is_empty() || pipeline_needs_polling();
}

void paths_open(void)
{
	static const struct device_paths paths = { start, ipc_unmap,
						   gpus_flush_rdma };

	engine.device_paths = &paths;
}

void paths_close(void)
{
	engine.device_paths = NULL;
	while (busy) {
		gpus_drain();
		paths_poll();
	}
	ipc_unmap(NULL);
	stages_close();
}

#include "gaspi/gpu/stages.h"

#include <stdlib.h>
#include <utlist.h>

#include "gaspi/gpu/memory.h"
#include "gaspi/gpu/pipeline.h"
#include "gaspi/letter.h"
#include "gaspi/rma.h"

/* In each direction. They are made as they are needed. */
#define BUFFERS_MAX (8 * PIPELINE_WINDOW)

struct buffer {
	void *memory;
	struct gpu *gpu;
	struct region *region;
	struct pool *pool;
	struct buffer *next, *next_made;
};

static struct pool {
	struct buffer *spare;
	unsigned int count; /* without the spoilt ones */
} pools[2];

static struct buffer *made;

struct segment *stage_hold(struct spot spot, uint64_t size)
{
	struct segment *segment =
		spot.segment < SEGMENT_IDS ? segment_find(spot.segment) : NULL;

	if (!segment || segment->description.generation != spot.generation ||
	    !is_within(&segment->description, spot.offset, size))
		return NULL;
	segment->uses++;
	return segment;
}

void stage_let_go(struct segment *segment)
{
	segment->uses--;
}

static void destroy(struct buffer *buffer)
{
	region_close(buffer->region);
	if (buffer->memory)
		ON_GPU(buffer->gpu, driver.free_pinned(buffer->memory));
	free(buffer);
}

static bool add_buffer(struct pool *pool, struct gpu *gpu, bool incoming)
{
	struct buffer *buffer = must_calloc(1, sizeof(*buffer));
	int result =
		ON_GPU(gpu, driver.allocate_pinned(&buffer->memory, PIECE_SIZE,
						   CU_PINNED_FOR_ALL_CONTEXTS));

	buffer->gpu = gpu;
	buffer->pool = pool;
	if (driver_check(result, "allocate pinned memory"))
		buffer->region =
			region_open(buffer->memory, PIECE_SIZE, !incoming);
	if (!buffer->region) {
		destroy(buffer);
		return false;
	}
	LL_PREPEND(pool->spare, buffer);
	LL_PREPEND2(made, buffer, next_made);
	pool->count++;
	return true;
}

enum outcome stage_take_buffer(struct stretch *stretch, bool incoming)
{
	struct pool *pool = &pools[incoming];

	if (!stretch->segment->device)
		return OUTCOME_DONE;
	if (!pool->spare && pool->count == BUFFERS_MAX)
		return OUTCOME_PENDING;
	if (!pool->spare &&
	    !add_buffer(pool, memory_of(stretch->segment)->gpu, incoming))
		return OUTCOME_FAILED;
	stretch->buffer = pool->spare;
	pool->spare = pool->spare->next;
	return OUTCOME_DONE;
}

void stage_return_buffer(struct buffer *buffer, bool spoilt)
{
	if (spoilt)
		buffer->pool->count--;
	else
		LL_PREPEND(buffer->pool->spare, buffer);
}

struct copy *stage_copy(const struct stretch *stretch, bool incoming)
{
	struct gpu *gpu = memory_of(stretch->segment)->gpu;
	void *device = stretch->segment->memory + stretch->offset;
	void *host = stretch->buffer->memory;

	return incoming ? gpu_copy(gpu, LANE_IN, device, host, stretch->size)
			: gpu_copy(gpu, LANE_OUT, host, device, stretch->size);
}

enum outcome stage_poll_copy(struct copy *copy)
{
	return gpu_copy_poll(copy);
}

static struct region *region_of(const struct stretch *stretch)
{
	return stretch->buffer ? stretch->buffer->region
			       : stretch->segment->region;
}

void stage_expose(const struct stretch *stretch, struct note *offer)
{
	struct remote_key key = region_key(region_of(stretch));

	offer->address = key.address + (stretch->buffer ? 0 : stretch->offset);
	offer->key = key.key;
}

static void end_fetch(void *piece, bool failed)
{
	pipeline_fetched(piece, failed);
}

bool stage_fetch(struct peer *peer, const struct note *offer,
		 const struct stretch *stretch, struct piece *piece)
{
	struct rma_request request = {
		.peer = peer,
		.reads = true,
		.memory = stretch->buffer
				  ? stretch->buffer->memory
				  : stretch->segment->memory + stretch->offset,
		.region = region_of(stretch),
		.remote = { offer->address, offer->key },
		.size = stretch->size,
		.on_end = end_fetch,
		.context = piece,
	};

	/* A connectionless provider brings notes from peers without a link. */
	if (!peer->linked)
		peer->carrier->open(peer);
	return peer->linked && rma_start(&request);
}

void stage_send(struct peer *peer, const struct note *note)
{
	letter_post(peer,
		    letter_create((struct heading){ .kind = LETTER_PIPELINE },
				  note, sizeof(*note)));
}

/* Once the engine has stopped, all that is under way has to fail. */
bool stage_is_lost(const struct peer *peer)
{
	return peer->lost || !engine.device_paths;
}

void stage_finish(struct op *op, bool failed)
{
	peer_end_transfer(op, failed);
}

void stages_close(void)
{
	struct buffer *buffer, *next;

	LL_FOREACH_SAFE2(made, buffer, next, next_made)
	destroy(buffer);
	made = NULL;
	pools[0] = pools[1] = (struct pool){ 0 };
}

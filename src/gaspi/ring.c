#include "gaspi/ring.h"

#include <string.h>

#define HEADER sizeof(uint64_t)

static unsigned int after(unsigned int position, size_t size)
{
	size_t span =
		(HEADER + size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	size_t to_end = RING_SIZE - position % RING_SIZE;

	return position + (span < to_end ? span : to_end);
}

static bool has_room(struct ring *ring)
{
	return after(ring->written, PACKET_SIZE) - ring->read <= RING_SIZE;
}

void *ring_claim(struct ring *ring)
{
	if (!has_room(ring)) {
		ring->wants_room = true;
		if (!has_room(ring))
			return NULL;
	}
	return ring->bytes + ring->written % RING_SIZE + HEADER;
}

void ring_commit(struct ring *ring, size_t size)
{
	uint64_t header = size;

	memcpy(ring->bytes + ring->written % RING_SIZE, &header, HEADER);
	atomic_store_explicit(&ring->written, after(ring->written, size),
			      memory_order_release);
}

const void *ring_peek(struct ring *ring, size_t *size)
{
	unsigned int position = ring->read;
	const char *start = ring->bytes + position % RING_SIZE;
	uint64_t header;

	if (position == ring->written)
		return NULL;
	memcpy(&header, start, HEADER);
	*size = header <= PACKET_SIZE ? header : 0;
	return start + HEADER;
}

bool ring_consume(struct ring *ring, size_t size)
{
	ring->read = after(ring->read, size);
	return ring->wants_room && atomic_exchange(&ring->wants_room, false);
}

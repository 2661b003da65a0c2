/* Packets from one process to another, in memory that they share. */
#ifndef WIREUP_GASPI_RING_H
#define WIREUP_GASPI_RING_H

#include <stddef.h>

#include "gaspi/engine.h"
#include "gaspi/record.h"

#define RING_SIZE (128 * 1024)

/* All zeros is an empty one. */
struct ring {
	_Alignas(CACHE_LINE) atomic_uint written;
	_Alignas(CACHE_LINE) atomic_uint read;
	atomic_bool wants_room;
	/* A packet runs on past the end, and the next begins at the start. */
	_Alignas(CACHE_LINE) char bytes[RING_SIZE + PACKET_SIZE + CACHE_LINE];
};

/* Room for PACKET_SIZE bytes, or NULL. */
void *ring_claim(struct ring *ring);
void ring_commit(struct ring *ring, size_t size);

/* The oldest packet, or NULL. */
const void *ring_peek(struct ring *ring, size_t *size);
/* Returns true if the writer has been waiting for room. */
bool ring_consume(struct ring *ring, size_t size);

#endif

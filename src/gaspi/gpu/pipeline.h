/*
 * Moves data between nodes when the provider cannot reach a device. A transfer
 * goes in pieces, of which several are under way, each in one of three stages:
 *
 *	the source copies it from its device to a pinned buffer, and offers it;
 *	the destination fetches it into a buffer of its own,
 *	copies it to its device, and releases it.
 *
 * An end in host memory needs neither buffer nor copy. A read is a write that
 * the peer is asked to make. This is only the logic: stages.h does the work.
 */
#ifndef WIREUP_GASPI_GPU_PIPELINE_H
#define WIREUP_GASPI_GPU_PIPELINE_H

#include "gaspi/gpu/stages.h"

/* The most pieces, and the most reads, that one rank has open with another. */
#define PIPELINE_WINDOW 8

/* Whether another write or read would get under way soon. */
bool pipeline_has_room(const struct peer *peer);

/*
 * Both need room, and end in stage_finish at a later pipeline_advance. `from`
 * has to last until then.
 */
void pipeline_write(struct peer *peer, struct segment *from, uint64_t offset,
		    struct spot to, uint64_t size, struct op *op);
void pipeline_read(struct peer *peer, struct spot from, struct spot to,
		   uint64_t size, struct op *op);

/* Returns false if the note breaks the protocol. */
bool pipeline_take_note(struct peer *peer, const struct note *note);
void pipeline_fetched(struct piece *piece, bool failed);

/* Returns true if anything has moved. */
bool pipeline_advance(void);
bool pipeline_is_empty(void);
/* Whether something waits of which neither a note nor a fetch will tell. */
bool pipeline_needs_polling(void);

#endif

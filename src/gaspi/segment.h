/* This rank's own segments. */
#ifndef WIREUP_GASPI_SEGMENT_H
#define WIREUP_GASPI_SEGMENT_H

#include "gaspi/engine.h"
#include "gaspi/record.h"

#define SEGMENT_IDS 256

struct segment;

/* Memory that the CPU cannot touch. The copies block, with the lock held. */
struct device {
	bool (*copy_in)(struct segment *segment, uint64_t offset,
			const void *from, size_t size);
	bool (*copy_out)(struct segment *segment, uint64_t offset, void *to,
			 size_t size);
	void (*release)(struct segment *segment);
};

/* A segment's notifications. It is always in the arena. */
struct board {
	atomic_bool open; /* until the segment is deleted */
	_Alignas(CACHE_LINE) atomic_uint notifications[];
};

enum segment_state {
	SEGMENT_FREE,
	SEGMENT_CHANGING,
	SEGMENT_READY,
};

struct segment {
	_Atomic enum segment_state state;
	atomic_uint uses; /* by ops, which its deletion waits for */
	struct description description;
	char *memory;
	struct board *board;
	const struct device *device; /* with MEMORY_DEVICE */
	void *device_context;
	struct region *region; /* NULL in a step of one node */
	bool *has_key;	       /* by rank; NULL until one has */
};

extern struct segment segments_by_id[SEGMENT_IDS];

static inline struct segment *segment_find(gaspi_segment_id_t id)
{
	struct segment *segment = &segments_by_id[id];

	return segment->state == SEGMENT_READY ? segment : NULL;
}

/* As segment_find, for a call that may wait. It ends once the segment goes. */
struct segment *segment_watch(gaspi_segment_id_t id);
/* Takes NULL too. */
void segment_unwatch(struct segment *segment);
/* Its deletion waits for such calls. */
bool segment_is_watched(const struct segment *segment);

static inline bool segment_is_going(const struct segment *segment)
{
	return segment->state == SEGMENT_CHANGING;
}

static inline bool is_within(const struct description *description,
			     uint64_t offset, uint64_t size)
{
	return offset <= description->size &&
	       size <= description->size - offset;
}

/* `outside` is the error for an offset past the end. */
static inline gaspi_return_t check_range(const struct description *description,
					 uint64_t offset, uint64_t size,
					 gaspi_return_t outside)
{
	if (is_within(description, offset, size))
		return GASPI_SUCCESS;
	return offset >= description->size ? outside : GASPI_ERR_INV_COMMSIZE;
}

/* Where a shared segment's memory begins, counted from its board. */
size_t board_size(const struct description *description);
/* What a segment takes of its arena. */
size_t arena_size(const struct description *description);

/*
 * Takes a free id, and makes the board. `memory` is NULL for MEMORY_SHARED. The
 * segment is the caller's alone until segment_publish or segment_free.
 */
gaspi_return_t segment_prepare(gaspi_segment_id_t id, enum memory_kind kind,
			       void *memory, uint64_t size,
			       struct segment **result);
void segment_free(struct segment *segment);

/* The rest needs the lock. */

void segment_publish(struct segment *segment);
/* The rank gets a key, which a deletion has to take back. */
void segment_note_key(struct segment *segment, unsigned int rank);

/* The caller has checked the range. Only a device can fail. */
bool segment_copy_in(struct segment *segment, uint64_t offset, const void *from,
		     size_t size);
bool segment_copy_out(struct segment *segment, uint64_t offset, void *to,
		      size_t size);
bool segment_atomic(struct segment *segment, enum record_type type,
		    uint64_t offset, const uint64_t operands[2], uint64_t *old);

/* Needs no lock, as all who share a word use the CPU's atomics on it. */
uint64_t apply_atomic(void *word, enum record_type type,
		      const uint64_t operands[2]);

#endif

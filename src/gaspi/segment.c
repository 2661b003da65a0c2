#include "gaspi/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gaspi/arena.h"
#include "gaspi/view.h"

struct segment segments_by_id[SEGMENT_IDS];

/* Apart from the segments, which every transfer reads. */
static struct {
	_Alignas(CACHE_LINE) atomic_uint count;
} watchers[SEGMENT_IDS];

struct segment *segment_watch(gaspi_segment_id_t id)
{
	struct segment *segment = &segments_by_id[id];

	watchers[id].count++;
	if (segment_find(id))
		return segment;
	segment_unwatch(segment);
	return NULL;
}

void segment_unwatch(struct segment *segment)
{
	if (segment && !--watchers[segment - segments_by_id].count &&
	    segment_is_going(segment))
		engine_announce();
}

bool segment_is_watched(const struct segment *segment)
{
	return watchers[segment - segments_by_id].count;
}

size_t board_size(const struct description *description)
{
	return round_to_pages(sizeof(struct board) +
			      description->notifications * sizeof(atomic_uint));
}

size_t arena_size(const struct description *description)
{
	size_t size;

	if (__builtin_add_overflow(
		    board_size(description),
		    description->kind == MEMORY_SHARED ? description->size : 0,
		    &size))
		return SIZE_MAX;
	return size;
}

gaspi_return_t segment_prepare(gaspi_segment_id_t id, enum memory_kind kind,
			       void *memory, uint64_t size,
			       struct segment **result)
{
	static atomic_uint generations;
	struct segment *segment = &segments_by_id[id];
	struct description *description = &segment->description;
	enum segment_state expected = SEGMENT_FREE;

	if (!size)
		return GASPI_ERR_INV_SEGSIZE;
	if (id >= engine.config.segment_max ||
	    !atomic_compare_exchange_strong(&segment->state, &expected,
					    SEGMENT_CHANGING))
		return GASPI_ERR_INV_SEG;
	*description = (struct description){
		.size = size,
		.generation = ++generations,
		.notifications = engine.config.notification_num,
		.rank = engine.rank,
		.id = id,
		.kind = kind,
		.is_askew = (uintptr_t)memory % sizeof(uint64_t) != 0,
	};
	segment->board =
		arena_take(arena_size(description), &description->place);
	if (!segment->board) {
		engine_complain("cannot allocate segment %u of %lu bytes: %s",
				id, size,
				errno == EFBIG ? "raise \"ulimit -f\""
					       : strerror(errno));
		segment->state = SEGMENT_FREE;
		return GASPI_ERR_MEMALLOC;
	}
	if (kind == MEMORY_SHARED)
		memory = (char *)segment->board + board_size(description);
	segment->memory = memory;
	*result = segment;
	return GASPI_SUCCESS;
}

void segment_publish(struct segment *segment)
{
	segment->board->open = true;
	view_learn(&segment->description);
	segment->state = SEGMENT_READY;
}

void segment_note_key(struct segment *segment, unsigned int rank)
{
	if (!segment->has_key)
		segment->has_key = must_calloc(engine.size, sizeof(bool));
	segment->has_key[rank] = true;
}

void segment_free(struct segment *segment)
{
	if (segment->device)
		segment->device->release(segment);
	if (segment->board)
		arena_give_back(segment->board, segment->description.place,
				arena_size(&segment->description));
	free(segment->has_key);
	segment->has_key = NULL;
	segment->device = NULL;
	segment->state = SEGMENT_FREE;
}

bool segment_copy_in(struct segment *segment, uint64_t offset, const void *from,
		     size_t size)
{
	if (segment->device)
		return segment->device->copy_in(segment, offset, from, size);
	memcpy(segment->memory + offset, from, size);
	return true;
}

bool segment_copy_out(struct segment *segment, uint64_t offset, void *to,
		      size_t size)
{
	if (segment->device)
		return segment->device->copy_out(segment, offset, to, size);
	memcpy(to, segment->memory + offset, size);
	return true;
}

uint64_t apply_atomic(void *word, enum record_type type,
		      const uint64_t operands[2])
{
	_Atomic uint64_t *target = word;
	uint64_t old = operands[0];

	if (type == RECORD_FETCH_ADD)
		return atomic_fetch_add(target, operands[0]);
	atomic_compare_exchange_strong(target, &old, operands[1]);
	return old;
}

/* On a device the lock makes it atomic: all callers come through here. */
bool segment_atomic(struct segment *segment, enum record_type type,
		    uint64_t offset, const uint64_t operands[2], uint64_t *old)
{
	uint64_t word;

	if ((uintptr_t)(segment->memory + offset) % sizeof(word))
		return false;
	if (!segment->device) {
		*old = apply_atomic(segment->memory + offset, type, operands);
		return true;
	}
	if (!segment_copy_out(segment, offset, &word, sizeof(word)))
		return false;
	*old = apply_atomic(&word, type, operands);
	return segment_copy_in(segment, offset, &word, sizeof(word));
}

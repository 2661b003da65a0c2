#include "gaspi/view.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "gaspi/arena.h"
#include "gaspi/peer.h"

struct view *_Atomic *_Atomic views_by_id[SEGMENT_IDS];

static bool is_ours(const struct view *view)
{
	return view->description.rank == engine.rank;
}

void view_release(struct view *view)
{
	if (!view || --view->holders)
		return;
	if (view->board && !is_ours(view))
		munmap(view->board, arena_size(&view->description));
	free(view);
}

static void point_at_segment(struct view *view)
{
	struct segment *segment = &segments_by_id[view->description.id];

	if (segment->device)
		return;
	view->memory = segment->memory;
	view->doorstep = engine.doorstep;
	view->board = segment->board;
}

void view_learn(const struct description *description)
{
	struct view *view,
		*old = view_latest(description->id, description->rank);

	if (old && (int32_t)(description->generation -
			     old->description.generation) <= 0)
		return;
	if (!views_by_id[description->id])
		views_by_id[description->id] =
			must_calloc(engine.size, sizeof(struct view *));
	view = must_calloc(1, sizeof(*view));
	view->description = *description;
	view->holders = 1;
	view->previous = old;
	if (old) {
		old->gone = true;
		view_release(old->previous);
	}
	if (is_ours(view))
		point_at_segment(view);
	views_by_id[description->id][description->rank] = view;
}

void view_map(struct view *view)
{
	const struct description *description = &view->description;
	struct peer *peer = peer_get(description->rank);
	struct board *board;

	if (view->board || description->kind != MEMORY_SHARED ||
	    !peer->doorstep)
		return;
	/* If it fails, the link still reaches the segment. */
	board = arena_map(peer->arena, description->place,
			  arena_size(description));
	if (!board)
		return;
	view->memory = (char *)board + board_size(description);
	view->doorstep = peer->doorstep;
	view->board = board;
}

void views_close(void)
{
	for (int id = 0; id < SEGMENT_IDS; id++) {
		for (unsigned int rank = 0;
		     views_by_id[id] && rank < engine.size; rank++) {
			struct view *view = view_latest(id, rank);

			if (view)
				view_release(view->previous);
			view_release(view);
		}
		free(views_by_id[id]);
		views_by_id[id] = NULL;
	}
}

/* What we know of any rank's segments, ours too, and how we reach them. */
#ifndef WIREUP_GASPI_VIEW_H
#define WIREUP_GASPI_VIEW_H

#include "gaspi/segment.h"

enum key_state {
	KEY_UNKNOWN,
	KEY_ASKED,
	KEY_HELD,
};

/* What RMA needs to reach a region's first byte. */
struct remote_key {
	uint64_t address, key;
};

struct view {
	struct description description;
	atomic_bool gone;

	/* Once `board` is set, loads and stores reach the segment. */
	struct board *_Atomic board;
	char *memory;
	struct doorstep *doorstep; /* its owner's */

	enum key_state key_state;
	struct remote_key key;
	unsigned int transfers; /* that are using the key */

	atomic_uint open_questions; /* atomics that timed out */
	unsigned int holders;
	/* Outlives its place in the table, for a thread that just found it. */
	struct view *previous;
};

extern struct view *_Atomic *_Atomic views_by_id[SEGMENT_IDS];

/* Needs no lock. Also gives one that is gone. */
static inline struct view *view_latest(gaspi_segment_id_t id, unsigned int rank)
{
	struct view *_Atomic *by_rank = views_by_id[id];

	return by_rank ? by_rank[rank] : NULL;
}

/* Needs no lock. */
static inline struct view *view_find(gaspi_segment_id_t id, unsigned int rank)
{
	struct view *view = view_latest(id, rank);
	struct board *board;

	if (!view || view->gone)
		return NULL;
	board = view->board;
	return !board || board->open ? view : NULL;
}

/* Then loads and stores, also those just made, have met blank memory. */
static inline bool view_is_emptied(const struct view *view)
{
	return view->board && !view->doorstep->is_inhabited;
}

/* A dead neighbour's segments look deleted, but are to fail as for any loss. */
static inline struct view *view_to_use(gaspi_segment_id_t id, unsigned int rank)
{
	struct view *view = view_find(id, rank);

	if (view)
		return view;
	view = view_latest(id, rank);
	return view && view_is_emptied(view) ? view : NULL;
}

/* Ignores a description that is older than the one we have. */
void view_learn(const struct description *description);
/* Maps a neighbour's segment, if that can be done by now. */
void view_map(struct view *view);
void view_release(struct view *view);
void views_close(void);

#endif

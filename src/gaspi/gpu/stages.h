/* What the pipeline needs of the engine, the provider and the devices. */
#ifndef WIREUP_GASPI_GPU_STAGES_H
#define WIREUP_GASPI_GPU_STAGES_H

#include <stdbool.h>
#include <stdint.h>

#ifndef PIECE_SIZE
#define PIECE_SIZE (1024 * 1024UL)
#endif

struct buffer;
struct copy;
struct op;
struct peer;
struct piece;
struct segment;

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_DONE,
	OUTCOME_FAILED,
};

/* A byte of a segment, as another rank names it. */
struct spot {
	uint32_t segment, generation;
	uint64_t offset;
};

enum note_type {
	NOTE_OFFER,   /* `size` bytes for `to` lie at `address` under `key` */
	NOTE_RELEASE, /* the offer is done with */
	NOTE_REQUEST, /* write `size` bytes from `from` to `to` */
	NOTE_REPORT,  /* the request is done with */
};

/* An answer repeats the ticket. */
struct note {
	uint32_t type;
	uint32_t failed;
	uint64_t ticket;
	uint64_t size;
	struct spot from, to;
	uint64_t address, key;
};

/* A piece in its segment, and in its buffer if the segment is a device's. */
struct stretch {
	struct segment *segment;
	uint64_t offset, size;
	struct buffer *buffer;
};

/* Keeps a segment from being deleted. NULL unless it has that range. */
struct segment *stage_hold(struct spot spot, uint64_t size);
void stage_let_go(struct segment *segment);

/* Gives it a buffer, if it needs one. Neither direction starves the other. */
enum outcome stage_take_buffer(struct stretch *stretch, bool incoming);
/* A fetch that has failed may yet write: it leaves its buffer `spoilt`. */
void stage_return_buffer(struct buffer *buffer, bool spoilt);

/* Between a stretch's buffer and its segment. */
struct copy *stage_copy(const struct stretch *stretch, bool incoming);
/* Frees the copy unless it is pending. */
enum outcome stage_poll_copy(struct copy *copy);

/* Fills in the address and the key. */
void stage_expose(const struct stretch *stretch, struct note *offer);
/* Ends in pipeline_fetched. Returns false to be called again. */
bool stage_fetch(struct peer *peer, const struct note *offer,
		 const struct stretch *stretch, struct piece *piece);

void stage_send(struct peer *peer, const struct note *note);
bool stage_is_lost(const struct peer *peer);
void stage_finish(struct op *op, bool failed);

/* Frees the buffers, once the pipeline is empty and the endpoints closed. */
void stages_close(void);

#endif

#include "common/sendq.h"

#include <stdlib.h>
#include <utlist.h>

struct queued_frame {
	struct queued_frame *prev, *next;
	uint8_t header[FRAME_HEADER_SIZE];
	enum lane lane;
	struct slice payload;
};

static size_t memory_of(const struct queued_frame *frame)
{
	return sizeof(*frame) + sizeof(struct blob) + frame->payload.size;
}

static void enqueue(struct sendq *queue, struct queued_frame *frame)
{
	struct queued_frame *after = NULL;

	queue->memory += memory_of(frame);
	for (enum lane lane = 0; lane <= frame->lane; lane++)
		if (queue->last_of[lane] &&
		    (!after || queue->last_of[lane] != queue->frames))
			after = queue->last_of[lane];
	/* A frame that is partly sent cannot be overtaken. */
	if (!after && queue->head_sent)
		after = queue->frames;
	DL_APPEND_ELEM(queue->frames, after, frame);
	queue->last_of[frame->lane] = frame;
}

static struct queued_frame *dequeue(struct sendq *queue)
{
	struct queued_frame *frame = queue->frames;

	DL_DELETE(queue->frames, frame);
	if (queue->last_of[frame->lane] == frame)
		queue->last_of[frame->lane] = NULL;
	queue->memory -= memory_of(frame);
	queue->head_sent = 0;
	return frame;
}

static void drop_head(struct sendq *queue)
{
	struct queued_frame *frame = dequeue(queue);

	blob_drop(frame->payload.blob);
	free(frame);
}

void sendq_push(struct sendq *queue, enum frame_type type, uint32_t node,
		struct slice payload)
{
	struct queued_frame *frame = must_calloc(1, sizeof(*frame));

	frame_write_header(frame->header, type, node, payload.size);
	frame->lane = frame_lane(type);
	frame->payload = payload;
	if (payload.blob)
		blob_hold(payload.blob);
	enqueue(queue, frame);
}

size_t sendq_gather(const struct sendq *queue, struct iovec *vectors,
		    size_t room)
{
	size_t skip = queue->head_sent;
	size_t count = 0;

	for (struct queued_frame *frame = queue->frames;
	     frame && count + 2 <= room; frame = frame->next) {
		const struct slice *payload = &frame->payload;

		if (skip < FRAME_HEADER_SIZE) {
			vectors[count].iov_base = frame->header + skip;
			vectors[count++].iov_len = FRAME_HEADER_SIZE - skip;
			skip = 0;
		} else {
			skip -= FRAME_HEADER_SIZE;
		}
		if (payload->size) {
			vectors[count].iov_base =
				payload->blob->data + payload->offset + skip;
			vectors[count++].iov_len = payload->size - skip;
		}
		skip = 0;
	}
	return count;
}

void sendq_advance(struct sendq *queue, size_t sent)
{
	while (sent && queue->frames) {
		size_t left = FRAME_HEADER_SIZE + queue->frames->payload.size -
			      queue->head_sent;

		if (sent < left) {
			queue->head_sent += sent;
			return;
		}
		sent -= left;
		drop_head(queue);
	}
}

void sendq_move(struct sendq *to, struct sendq *from)
{
	while (from->frames)
		enqueue(to, dequeue(from));
}

void sendq_clear(struct sendq *queue)
{
	while (queue->frames)
		drop_head(queue);
}

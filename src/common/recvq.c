#include "common/recvq.h"

#include <sys/param.h>

/* Sets `size` to the length of the frame, as far as `bytes` tell it. */
static enum recv_result parse(struct reader bytes, struct frame *frame,
			      size_t *size)
{
	const uint8_t *header = take_bytes(&bytes, FRAME_HEADER_SIZE);
	uint32_t length;

	*size = FRAME_HEADER_SIZE;
	if (!header)
		return RECV_NEED_MORE;
	length = frame_read_header(header, frame);
	if (frame->version != WIRE_VERSION)
		return RECV_OTHER_VERSION;
	if (length > FRAME_PAYLOAD_MAX)
		return RECV_TOO_LONG;
	*size += length;
	if (bytes.size < length)
		return RECV_NEED_MORE;
	frame->payload = reader_of(bytes.data, length);
	return RECV_FRAME;
}

enum recv_result recvq_next(struct recvq *queue, struct reader *input,
			    struct frame *frame)
{
	enum recv_result result;
	size_t size;

	if (queue->delivered)
		recvq_clear(queue);
	if (!queue->partial) {
		result = parse(*input, frame, &size);
		if (result == RECV_FRAME)
			take_bytes(input, size);
		if (result != RECV_NEED_MORE || !input->size)
			return result;
		queue->partial = blob_create();
	}
	for (;;) {
		result = parse(blob_reader(queue->partial), frame, &size);
		if (result != RECV_NEED_MORE || !input->size)
			break;
		size = MIN(size - queue->partial->size, input->size);
		blob_put(queue->partial, take_bytes(input, size), size);
	}
	queue->delivered = result == RECV_FRAME;
	return result;
}

void recvq_clear(struct recvq *queue)
{
	blob_drop(queue->partial);
	*queue = (struct recvq){ 0 };
}

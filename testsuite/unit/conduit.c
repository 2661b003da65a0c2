#include "conduit.h"

#include "harness.h"

enum {
	VECTORS_MAX = 8
};

static struct blob *write_some(struct sendq *queue)
{
	struct iovec vectors[VECTORS_MAX];
	size_t count =
		sendq_gather(queue, vectors, 2 + random_below(VECTORS_MAX - 1));
	struct blob *written = blob_create();
	struct reader offered;

	for (size_t i = 0; i < count; i++)
		blob_put(written, vectors[i].iov_base, vectors[i].iov_len);
	offered = blob_reader(written);
	written->size = take_random_piece(&offered).size;
	sendq_advance(queue, written->size);
	return written;
}

static void read_piece(struct recvq *queue, struct reader piece,
		       frame_taker *take, void *owner)
{
	enum recv_result result;
	struct frame frame;

	while ((result = recvq_next(queue, &piece, &frame)) == RECV_FRAME)
		take(owner, &frame);
	EXPECT(result == RECV_NEED_MORE && !piece.size);
}

void conduit_move(struct conduit *conduit, frame_taker *take, void *owner)
{
	struct blob *written = write_some(&conduit->outgoing);
	struct reader bytes = blob_reader(written);

	while (bytes.size)
		read_piece(&conduit->incoming, take_random_piece(&bytes), take,
			   owner);
	blob_drop(written);
}

void conduit_clear(struct conduit *conduit)
{
	sendq_clear(&conduit->outgoing);
	recvq_clear(&conduit->incoming);
}

struct slice whole_blob(struct blob *blob)
{
	return (struct slice){ .blob = blob, .size = blob->size };
}

/*
 * The input is a GASPI peer's packets, each after two bytes of length. We have
 * a segment, and a read and a write of our own under way.
 */
#include "../unit/gaspi_mirror.h"
#include "target.h"

#define SEGMENT_SIZE 20000
#define TURNS 50

static void begin(void)
{
	struct segment *segment;

	mirror_open();
	segment = mirror_add_segment(0, SEGMENT_SIZE);
	mirror_post(RECORD_READ, segment, SEGMENT_SIZE - 64, 0, 64);
	mirror_post(RECORD_WRITE, segment, 0, SEGMENT_SIZE - 8, 8);
	mirror_post(RECORD_NOTIFY, segment, 0, 1, 0);
	letter_post(mirror.peer,
		    letter_create((struct heading){ 0 }, "text", 4));
	peers_flush(RECEIPTS_SEND);
}

static void run(struct reader input)
{
	begin();
	while (input.size && !mirror.peer->lost) {
		size_t size = take_u8(&input) << 8;
		struct blob *packet = take_copy(&input, size | take_u8(&input));

		if (!inbox_take(mirror.peer, packet->data, packet->size))
			peer_lose(mirror.peer);
		blob_drop(packet);
	}
	for (int turn = 0; turn < TURNS && !mirror_is_quiet(); turn++) {
		peers_flush(RECEIPTS_SEND);
		mirror_deliver_packet();
	}
	peer_lose(mirror.peer);
	assert(mirror.ended == 3);
	mirror_close();
}

static void make_seeds(void)
{
	struct blob *seed = blob_create();

	begin();
	for (int type = RECORD_FETCH_ADD; type <= RECORD_REVOKE; type++) {
		struct op *op =
			op_create(mirror.peer, type, view_latest(0, 1), NULL);

		if (type == RECORD_REGISTER)
			op->description = op->view->description;
		peer_post(op);
	}
	while (!mirror_is_quiet()) {
		peers_flush(RECEIPTS_SEND);
		if (!mirror.packets)
			continue;
		put_u8(seed, mirror.packets->size >> 8);
		put_u8(seed, mirror.packets->size);
		blob_put(seed, mirror.packets->bytes, mirror.packets->size);
		mirror_deliver_packet();
	}
	mirror_close();
	save_seed(seed);
}

const struct target gaspi_target = { "gaspi", run, make_seeds };

#include "gaspi/ring.h"
#include "harness.h"

#define PACKETS 400

/* It starts just before its counters wrap round. */
SEEDED_TEST(a_ring_keeps_packets_whole_and_tells_a_waiting_writer, 20)
{
	struct ring *ring = aligned_alloc(CACHE_LINE, sizeof(*ring));
	size_t sizes[PACKETS], size;
	int written = 0, read = 0;
	bool writer_waits = false;

	memset(ring, 0, sizeof(*ring));
	ring->written = ring->read = -RING_SIZE;
	while (read < PACKETS) {
		const unsigned char *packet;

		while (!writer_waits && written < PACKETS && !one_in(30)) {
			void *room = ring_claim(ring);

			writer_waits = !room;
			if (!room)
				break;
			sizes[written] =
				one_in(2) ? PACKET_SIZE
					  : 1 + random_size(PACKET_SIZE - 1);
			memset(room, written, sizes[written]);
			ring_commit(ring, sizes[written++]);
		}
		while (!one_in(5) && (packet = ring_peek(ring, &size))) {
			EXPECT(read < written && size == sizes[read]);
			EXPECT(packet[0] == read % 256 &&
			       !memcmp(packet, packet + 1, size - 1));
			read++;
			writer_waits &= !ring_consume(ring, size);
		}
		EXPECT(!writer_waits || read < written);
	}
	free(ring);
}

/*
 * Takes wireup-server's place on two nodes, as one that the job's user had
 * taken over would: it sends the other node all that it can, and reads nothing.
 * In a step of one node, it talks to the hub.
 */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/job.h"
#include "common/wire.h"

int main(void)
{
	static uint8_t frame[FRAME_HEADER_SIZE + FRAME_PAYLOAD_MAX];
	size_t sent = 0, size = 0;
	struct job job;

	if (job_decode(reader_of_file(SERVER_FD_JOB), &job))
		return EXIT_FAILURE;
	for (uint32_t count = 0;;) {
		ssize_t more;

		/* Empty frames, too, cost whoever queues them. */
		if (sent == size) {
			uint32_t length =
				count++ % 1000 ? 0 : FRAME_PAYLOAD_MAX;

			frame_write_header(frame,
					   job.layout.node_count > 1
						   ? FRAME_CHUNK
						   : FRAME_SPAN,
					   !job.node, length);
			size = FRAME_HEADER_SIZE + length;
			sent = 0;
		}
		more = send(SERVER_FD_PLUGIN, frame + sent, size - sent, 0);
		if (more > 0)
			sent += more;
		else
			usleep(1000);
	}
}

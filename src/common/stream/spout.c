#include "common/stream/spout.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Moves past what is written. Returns an errno, or 0 even if some is left. */
static int write_some(int fd, struct reader *bytes)
{
	while (bytes->size) {
		ssize_t size = write(fd, bytes->data, bytes->size);

		if (size >= 0)
			take_bytes(bytes, size);
		else if (errno != EINTR)
			return errno == EAGAIN ? 0 : errno;
	}
	return 0;
}

static void drop_waiting(struct spout *spout)
{
	loop_watch(spout->loop, &spout->watch, 0);
	blob_drop(spout->waiting);
	spout->waiting = NULL;
	spout->written = 0;
}

static void on_room(void *owner, uint32_t events)
{
	struct spout *spout = owner;
	struct reader rest = blob_reader(spout->waiting);
	int error;

	take_bytes(&rest, spout->written);
	error = write_some(spout->watch.fd, &rest);
	spout->written = spout->waiting->size - rest.size;
	if (rest.size && !error)
		return;
	drop_waiting(spout);
	spout->drained(spout->owner, error);
}

void spout_open(struct spout *spout, struct loop *loop, int fd,
		void (*drained)(void *owner, int error), void *owner)
{
	*spout = (struct spout){
		.loop = loop,
		.watch = { .fd = fd, .ready = on_room, .owner = spout },
		.owner = owner,
		.drained = drained,
	};
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void spout_close(struct spout *spout)
{
	drop_waiting(spout);
	loop_close(spout->loop, &spout->watch);
}

bool spout_is_open(const struct spout *spout)
{
	return spout->watch.fd >= 0;
}

bool spout_is_busy(const struct spout *spout)
{
	return spout->waiting;
}

/* A file cannot be watched, and never needs to be. */
int spout_write(struct spout *spout, struct reader bytes)
{
	int error = spout->waiting ? 0 : write_some(spout->watch.fd, &bytes);

	if (error || !bytes.size)
		return error;
	if (!spout->waiting)
		spout->waiting = blob_create();
	blob_put(spout->waiting, bytes.data, bytes.size);
	loop_watch(spout->loop, &spout->watch, EPOLLOUT);
	return 0;
}

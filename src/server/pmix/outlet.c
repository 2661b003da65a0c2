#include "server/pmix/outlet.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>

#include "server/pmix/readahead.h"

void outlet_clear(struct outlet *outlet)
{
	blob_drop(outlet->queue);
	outlet->queue = NULL;
	outlet->sent = 0;
}

void outlet_add_reply(struct outlet *outlet, uint32_t tag, struct reader body)
{
	struct libpmix_header header = { .tag = tag,
					 .length = htonl(body.size) };

	if (!outlet->queue)
		outlet->queue = blob_create();
	blob_put(outlet->queue, &header, sizeof(header));
	blob_put(outlet->queue, body.data, body.size);
}

bool outlet_flush(struct outlet *outlet)
{
	while (outlet->queue && !outlet->is_lent) {
		ssize_t size =
			send(outlet->fd, outlet->queue->data + outlet->sent,
			     outlet->queue->size - outlet->sent,
			     MSG_DONTWAIT | MSG_NOSIGNAL);

		if (size < 0 && errno == EAGAIN)
			break;
		/* libpmix finds out by itself that the rank has gone. */
		outlet->sent += size < 0 ? 0 : size;
		if (size < 0 || outlet->sent == outlet->queue->size)
			outlet_clear(outlet);
	}
	return !outlet->queue;
}

ssize_t outlet_write(struct outlet *outlet, int fd, const struct iovec *parts,
		     int count)
{
	size_t offered = 0;
	ssize_t size;

	if (!outlet->is_lent && !outlet_flush(outlet))
		return -1;
	for (int i = 0; i < count; i++)
		offered += parts[i].iov_len;
	size = readahead_writev(fd, parts, count);
	outlet->is_lent = size < 0 ? errno == EAGAIN : (size_t)size < offered;
	return size;
}

#include "net/greeting.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

enum handshake_result greeting_read(struct handshake *handshake, int fd)
{
	uint8_t bytes[HANDSHAKE_FRAME_MAX];
	ssize_t size = recv(fd, bytes, handshake_wanted(handshake), 0);

	if (size > 0)
		return handshake_feed(handshake, bytes, size);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return HANDSHAKE_CONTINUE;
	return HANDSHAKE_REFUSED;
}

bool greeting_write(struct handshake *handshake, int fd)
{
	ssize_t size = (ssize_t)handshake->output_size;

	/* A new socket's buffer always has room for these few bytes. */
	handshake->output_size = 0;
	return !size || send(fd, handshake->output, size, MSG_NOSIGNAL) == size;
}

void set_no_delay(int fd)
{
	int on = 1;

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

#include "gaspi/hello.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "gaspi/arena.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

/* A hello with room for one descriptor. */
struct message {
	struct msghdr header;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct message *message, struct hello *hello)
{
	*message = (struct message){
		.header = { .msg_iov = &message->data,
			    .msg_iovlen = 1,
			    .msg_control = message->control,
			    .msg_controllen = sizeof(message->control) },
		.data = { hello, sizeof(*hello) },
	};
}

static socklen_t address_of(uint64_t name, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       sprintf(address->sun_path + 1, "wireup-gaspi-%016" PRIx64, name);
}

static int give_up(int fd, int error)
{
	if (fd >= 0)
		close(fd);
	errno = error;
	return -1;
}

static bool is_our_user(int fd)
{
	struct ucred other;
	socklen_t size = sizeof(other);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &other, &size) &&
	       other.uid == geteuid();
}

int hello_listen(uint64_t *name)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
	struct sockaddr_un address;
	socklen_t size;

	if (fd < 0 || getrandom(name, sizeof(*name), 0) < 0)
		return give_up(fd, errno);
	*name |= 1;
	size = address_of(*name, &address);
	if (bind(fd, (struct sockaddr *)&address, size) ||
	    listen(fd, SOMAXCONN))
		return give_up(fd, errno);
	return fd;
}

int hello_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCKET_FLAGS);

	return fd < 0 || is_our_user(fd) ? fd : give_up(fd, EACCES);
}

int hello_send(uint64_t name, uint64_t ring_place)
{
	struct hello hello = { .rank = engine.rank, .ring_place = ring_place };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
	struct sockaddr_un address;
	socklen_t size = address_of(name, &address);
	int arena = arena_fd();
	struct message message;
	struct cmsghdr *rights;

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, size))
		return give_up(fd, errno);
	/* A dead rank's name can pass to anyone. */
	if (!is_our_user(fd))
		return give_up(fd, EACCES);
	memcpy(hello.secret, engine.secret, SECRET_SIZE);
	prepare(&message, &hello);
	rights = CMSG_FIRSTHDR(&message.header);
	rights->cmsg_len = CMSG_LEN(sizeof(arena));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &arena, sizeof(arena));
	if (sendmsg(fd, &message.header, MSG_NOSIGNAL) < 0)
		return give_up(fd, errno);
	return fd;
}

int hello_receive(int fd, struct hello *hello)
{
	struct message message;
	struct cmsghdr *rights;
	int arena = -1;
	ssize_t size;

	prepare(&message, hello);
	size = recvmsg(fd, &message.header, MSG_CMSG_CLOEXEC);
	if (size < 0)
		return -1;
	if (message.header.msg_flags & MSG_CTRUNC)
		return give_up(-1, EMFILE);
	rights = CMSG_FIRSTHDR(&message.header);
	if (rights && rights->cmsg_type == SCM_RIGHTS)
		memcpy(&arena, CMSG_DATA(rights), sizeof(arena));
	if (arena < 0 || size != sizeof(*hello) ||
	    !engine_is_secret(hello->secret) || hello->rank >= engine.size ||
	    engine_node_index(hello->rank) < 0)
		return give_up(arena, EACCES);
	return arena;
}

void hello_knock(int fd)
{
	send(fd, "", 1, MSG_NOSIGNAL);
}

bool hello_take_knocks(int fd)
{
	char knocks[64];
	ssize_t size = recv(fd, knocks, sizeof(knocks), 0);

	return size > 0 || (size < 0 && errno == EAGAIN);
}

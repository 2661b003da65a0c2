#include "common/loopback.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/*
	 * The kernel makes no part of a list larger than the reader's buffer.
	 */
	ANSWER_SIZE = 8192
};

struct question {
	struct nlmsghdr header;
	struct inet_diag_req_v2 request;
};

/* Lacking the connection, the kernel would name a listener there. */
static bool is_users(const struct inet_diag_msg *socket,
		     const struct sockaddr_in *callee, uid_t user)
{
	return socket->idiag_state == TCP_ESTABLISHED &&
	       socket->idiag_uid == user &&
	       socket->id.idiag_dport == callee->sin_port &&
	       socket->id.idiag_dst[0] == callee->sin_addr.s_addr;
}

/* The kernel has each part ready before it is read. */
static enum caller read_answer(int fd, const struct sockaddr_in *callee,
			       uid_t user, size_t *unread)
{
	_Alignas(struct nlmsghdr) char bytes[ANSWER_SIZE];
	ssize_t size;

	while ((size = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0) {
		for (struct nlmsghdr *part = (struct nlmsghdr *)bytes;
		     NLMSG_OK(part, size); part = NLMSG_NEXT(part, size)) {
			if (part->nlmsg_type != SOCK_DIAG_BY_FAMILY) {
				errno = -*(int *)NLMSG_DATA(part);
				return errno ? CALLER_UNKNOWN : CALLER_STRANGER;
			}
			if (!is_users(NLMSG_DATA(part), callee, user))
				continue;
			if (unread)
				*unread = ((struct inet_diag_msg *)NLMSG_DATA(
						   part))
						  ->idiag_rqueue;
			return CALLER_USER;
		}
	}
	return CALLER_UNKNOWN;
}

/* Without a caller, it asks about all of them. */
static enum caller ask_kernel(const struct sockaddr_in *caller,
			      const struct sockaddr_in *callee, uid_t user,
			      size_t *unread)
{
	struct question question = {
		.header = { .nlmsg_len = sizeof(question),
			    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags =
				    NLM_F_REQUEST | (caller ? 0 : NLM_F_DUMP) },
		.request = { .sdiag_family = AF_INET,
			     .sdiag_protocol = IPPROTO_TCP,
			     .idiag_states = 1 << TCP_ESTABLISHED },
		.request.id = {
			.idiag_sport = caller ? caller->sin_port : 0,
			.idiag_dport = callee->sin_port,
			.idiag_src = { caller ? caller->sin_addr.s_addr : 0 },
			.idiag_dst = { callee->sin_addr.s_addr },
			.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
		},
	};
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
			NETLINK_SOCK_DIAG);
	enum caller answer = CALLER_UNKNOWN;

	if (fd < 0)
		return answer;
	if (send(fd, &question, sizeof(question), 0) > 0)
		answer = read_answer(fd, callee, user, unread);
	close(fd);
	return answer;
}

static bool ask_about_peer(int fd, uid_t user, size_t *unread)
{
	struct sockaddr_in own = { 0 }, peer = { 0 };
	socklen_t size = sizeof(own);

	return !getsockname(fd, (struct sockaddr *)&own, &size) &&
	       !getpeername(fd, (struct sockaddr *)&peer, &size) &&
	       ask_kernel(&peer, &own, user, unread) == CALLER_USER;
}

bool loopback_peer_is(int fd, uid_t user)
{
	return ask_about_peer(fd, user, NULL);
}

size_t loopback_unread(int fd)
{
	size_t received = 0;
	int unsent = 0;

	ioctl(fd, SIOCOUTQNSD, &unsent);
	ask_about_peer(fd, getuid(), &received);
	return unsent + received;
}

enum caller loopback_screen_callers(int listener, uid_t user)
{
	struct sockaddr_in own = { 0 };
	struct tcp_info queue = { 0 };
	socklen_t own_size = sizeof(own), queue_size = sizeof(queue);
	enum caller caller;

	/* Counted first, so that the answer covers all that are hung up on. */
	if (getsockopt(listener, IPPROTO_TCP, TCP_INFO, &queue, &queue_size) ||
	    getsockname(listener, (struct sockaddr *)&own, &own_size))
		return CALLER_UNKNOWN;
	caller = ask_kernel(NULL, &own, user, NULL);
	/* For a listener, that field is the length of its queue. */
	while (caller == CALLER_STRANGER && queue.tcpi_unacked--) {
		int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (fd < 0)
			break;
		close(fd);
	}
	return caller;
}

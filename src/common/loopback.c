#include "common/loopback.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

struct question {
	struct nlmsghdr header;
	struct inet_diag_req_v2 request;
};

struct answer {
	struct nlmsghdr header;
	struct inet_diag_msg socket;
};

static bool ask_kernel(const struct question *question, struct answer *answer)
{
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
			NETLINK_SOCK_DIAG);
	bool answered;

	if (fd < 0)
		return false;
	/* The kernel answers within send(). What follows the answer is cut. */
	answered = send(fd, question, sizeof(*question), 0) > 0 &&
		   recv(fd, answer, sizeof(*answer), MSG_DONTWAIT) ==
			   sizeof(*answer);
	close(fd);
	return answered && answer->header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool loopback_peer_is(int fd, uid_t user)
{
	struct sockaddr_in own = { 0 }, peer = { 0 };
	socklen_t size = sizeof(own);
	struct answer answer;
	struct question question = {
		.header = { .nlmsg_len = sizeof(question),
			    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST },
		.request = { .sdiag_family = AF_INET,
			     .sdiag_protocol = IPPROTO_TCP },
	};

	if (getsockname(fd, (struct sockaddr *)&own, &size) ||
	    getpeername(fd, (struct sockaddr *)&peer, &size))
		return false;
	question.request.id = (struct inet_diag_sockid){
		.idiag_sport = peer.sin_port,
		.idiag_dport = own.sin_port,
		.idiag_src = { peer.sin_addr.s_addr },
		.idiag_dst = { own.sin_addr.s_addr },
		.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	/* Lacking the connection, the kernel would name a listener there. */
	return ask_kernel(&question, &answer) &&
	       answer.socket.idiag_state == TCP_ESTABLISHED &&
	       answer.socket.idiag_uid == user;
}

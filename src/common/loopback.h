/* Who is at the other end of a loopback connection, by the kernel's word. */
#ifndef WIREUP_LOOPBACK_H
#define WIREUP_LOOPBACK_H

#include <stdbool.h>
#include <sys/types.h>

enum caller {
	CALLER_STRANGER,
	CALLER_USER,
	/* The kernel does not tell, and errno says why. */
	CALLER_UNKNOWN,
};

/*
 * Whether `user` opened the peer of an accepted IPv4 connection. False also
 * when the peer has closed it, since the kernel then forgets its owner.
 */
bool loopback_peer_is(int fd, uid_t user);
/* How much of what was written to it our own user's peer has yet to read. */
size_t loopback_unread(int fd);
/*
 * Whether `user` is calling a non-blocking listener, found without accepting:
 * the call stays queued for whoever serves it. If only strangers are calling,
 * hangs up on them.
 */
enum caller loopback_screen_callers(int listener, uid_t user);

#endif

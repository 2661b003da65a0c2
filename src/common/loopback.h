/* Who is at the other end of a loopback connection, by the kernel's word. */
#ifndef WIREUP_LOOPBACK_H
#define WIREUP_LOOPBACK_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether `user` opened the peer of an accepted IPv4 connection. False also
 * when the peer has closed it, since the kernel then forgets its owner.
 */
bool loopback_peer_is(int fd, uid_t user);

#endif

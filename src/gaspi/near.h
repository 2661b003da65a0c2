/*
 * The carrier within a node. Each of two ranks calls the other's Unix socket,
 * and hands over its arena, in which it writes a ring. After that the sockets
 * only wake a sleeper, and tell of a death.
 */
#ifndef WIREUP_GASPI_NEAR_H
#define WIREUP_GASPI_NEAR_H

#include "gaspi/peer.h"

/* Returns the random name of our socket, or 0 with errno set. */
uint64_t near_open(void);
void near_close(void);

/* Readable when near_serve has something to do. */
int near_fd(void);
/* Needs no lock. */
bool near_has_mail(void);

/* The rest needs the lock. */

void near_serve(void);
/* Takes packets. Returns true if anything has changed. */
bool near_poll(void);
/* Has neighbours knock from now on. Returns false if there is mail already. */
bool near_prepare_sleep(void);
/* Whether a call must be tried again, though nothing will announce the time. */
bool near_wants_retry(void);

#endif

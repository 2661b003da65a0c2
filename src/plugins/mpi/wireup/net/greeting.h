/* The handshake's I/O, for the dialer and the listener alike. */
#ifndef WIREUP_GREETING_H
#define WIREUP_GREETING_H

#include "common/handshake.h"

/* Reads what the handshake wants, and not a byte more. */
enum handshake_result greeting_read(struct handshake *handshake, int fd);
/* Sends the handshake's output, if it has any. */
bool greeting_write(struct handshake *handshake, int fd);
void set_no_delay(int fd);

#endif

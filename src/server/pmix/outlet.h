/*
 * The sending side of a rank's connection, which libpmix and the server share.
 * It keeps each one's messages whole. The caller keeps their threads apart.
 */
#ifndef WIREUP_PMIX_OUTLET_H
#define WIREUP_PMIX_OUTLET_H

#include <sys/uio.h>

#include "common/blob.h"

/* The owner fills in the descriptor, and zeroes the rest. */
struct outlet {
	int fd;
	/* libpmix has yet to write the rest of a message. */
	bool is_lent;
	/* The server's messages, or NULL, and how much of them has gone. */
	struct blob *queue;
	size_t sent;
};

void outlet_clear(struct outlet *outlet);
/* The tag is in the byte order of the request's header. */
void outlet_add_reply(struct outlet *outlet, uint32_t tag, struct reader body);
/* Returns whether all of the server's messages have gone. */
bool outlet_flush(struct outlet *outlet);
/* libpmix's writev(), which offers all that is left of one message. */
ssize_t outlet_write(struct outlet *outlet, int fd, const struct iovec *parts,
		     int count);

#endif

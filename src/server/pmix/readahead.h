/*
 * With the hash store, a rank's first get from each other rank is a round trip
 * to the server. A client keeps all ranks' data that a reply holds, though. So
 * for a rank that asks for one after another, libpmix is also asked for those
 * that come next, and its answers ride on the reply.
 */
#ifndef WIREUP_PMIX_READAHEAD_H
#define WIREUP_PMIX_READAHEAD_H

#include "server/pmix/release.h"
#include "server/server.h"

/* On the server's thread, before libpmix gets the descriptor. */
void readahead_attach(const struct server *server, int fd, uint32_t task);
/* Takes another node's rank's data, as that node's libpmix has packed it. */
void readahead_shelve(uint64_t version, uint32_t rank, struct reader data);
/* Grows whenever what libpmix holds of local ranks may have changed. */
uint64_t readahead_changes(void);
/* After libpmix has stopped. */
void readahead_close(void);

/* What libpmix's read() and writev() do, on any descriptor. */
ssize_t readahead_read(int fd, void *buffer, size_t size);
ssize_t readahead_writev(int fd, const struct iovec *parts, int count);

#endif

/*
 * The hub's part in `wireup tail` and `wireup feed`: it passes the messages of
 * streams between such a viewer and the servers.
 *
 * On a viewer's link `node` is the server. The hub first sends the viewer's
 * flow id and the layout, in chunks, and later FRAME_GONE for each node that
 * is.
 */
#ifndef WIREUP_VIEWERS_H
#define WIREUP_VIEWERS_H

#include "common/link.h"
#include "net/office.h"

struct viewers;

struct viewers_setup {
	struct office *office;
	void *owner;
	/* NULL for a node that is not linked. */
	struct link *(*link_of)(void *owner, uint32_t node);
	/* A server waits for a slow sink to take its ranks' last lines. */
	void (*draining)(void *owner);
};

/* The office destroys it. */
struct viewers *viewers_open(const struct viewers_setup *setup);
/* Takes over a socket to one for whom Slurm has vouched. */
void viewers_adopt(struct viewers *viewers, int fd);

#endif

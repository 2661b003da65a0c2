/* The PMI front: the I/O between each task's PMI_FD and its session. */
#ifndef WIREUP_PMI_CHANNELS_H
#define WIREUP_PMI_CHANNELS_H

#include "server/server.h"

struct channels;

/* Takes over one descriptor for each task, from `first_fd` on. */
struct channels *channels_create(struct server *server, int first_fd);
void channels_destroy(struct channels *channels);

#endif

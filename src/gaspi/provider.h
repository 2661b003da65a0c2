/* The libfabric domain, and what far.c and rma.c both have in it. */
#ifndef WIREUP_GASPI_PROVIDER_H
#define WIREUP_GASPI_PROVIDER_H

#include <rdma/fi_domain.h>

#include "gaspi/launcher.h"
#include "gaspi/view.h"

struct provider {
	const struct fi_info *info; /* NULL in a step of one node */
	struct fid_cq *cq;
	int fd; /* the queue's, or -1 if it has to be polled */
};

extern struct provider provider;

/* Loads libfabric. After a failure, wireup_listen still tells the others. */
gaspi_return_t provider_open(void);
/* After wireup_close, and after all regions are closed. */
void provider_close(void);

/* Whether its atomics and the CPU's may work on the same word. */
bool provider_shares_atomics(void);
/* Writes up to this size land before the sends that follow them. */
uint64_t provider_ordered_size(void);

/* Registered memory. All of these need the lock. */
struct region;

/* Returns NULL, after a message, if it fails. Peers can reach it `by_key`. */
struct region *region_open(void *memory, size_t size, bool by_key);
/* Of a CUDA device, for peers too. Returns NULL, in silence, if it fails. */
struct region *region_open_on_device(void *memory, size_t size, int device);
/* These two take NULL. */
void region_close(struct region *region);
void *region_descriptor(const struct region *region);
struct remote_key region_key(const struct region *region);

#endif

/*
 * One descriptor that is readable when any of some libfabric queues needs work.
 *
 * A queue's own descriptor can stay readable with nothing for us to do: it
 * holds completions or messages that the caller has not taken, the process is
 * out of descriptors, or the provider never resets it. So a watch wakes on
 * edges only, and comes back by a timer, ever more slowly, to a queue that is
 * not quiet.
 */
#ifndef WIREUP_API_WATCH_H
#define WIREUP_API_WATCH_H

#include <stdbool.h>

#include <rdma/fabric.h>

struct watch;

int watch_create(struct watch **result);
void watch_destroy(struct watch *watch);
int watch_fd(const struct watch *watch);

int watch_add_fd(struct watch *watch, int fd);

/* A queue without a descriptor is never quiet. */
int watch_add_queue(struct watch *watch, struct fid_fabric *fabric,
		    struct fid *fid, bool has_fd);
void watch_remove_queues(struct watch *watch);

/* Call before the work: the descriptor is not readable until there is more. */
void watch_clear(struct watch *watch);

/* Call after the work: true if any more of it will come with an edge. */
bool watch_is_quiet(struct watch *watch);

void watch_wake_soon(struct watch *watch);
void watch_wake_now(struct watch *watch);

#endif

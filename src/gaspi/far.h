/* The carrier between nodes: packets as libfabric's messages. */
#ifndef WIREUP_GASPI_FAR_H
#define WIREUP_GASPI_FAR_H

#include "gaspi/peer.h"
#include "gaspi/provider.h"

/* After wireup_listen. */
gaspi_return_t far_open(void);
/* After wireup_close. */
void far_close(void);

/* The rest needs the lock. The first two do nothing in a step of one node. */

/* Takes completions. Returns true if there were any. */
bool far_poll(void);
/* Whether the provider has put off work, and nothing will announce its time. */
bool far_wants_retry(void);
/* Arms provider.fd. Returns false if there is work already. */
bool far_prepare_sleep(void);
/* libwireup has reported that the connection is up. */
void far_take_connection(unsigned int rank);
/* It has reported a shutdown. Returns true if we had agreed on that. */
bool far_take_shutdown(unsigned int rank);
/* Whether the provider is done with every packet for a living peer. */
bool far_is_idle(void);

/* For rma.c. */

/* What the provider has of ours, until its completion. */
struct work {
	struct fi_context2 context;
	/* `error` is 0 or libfabric's; `size` is that of a received message. */
	void (*complete)(struct work *work, int error, size_t size);
};

const struct wireup_peer *far_handle(const struct peer *peer);
/* Takes the result of a post: true if it is under way. */
bool far_check(struct peer *peer, ssize_t result);

#endif

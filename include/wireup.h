/*
 * libwireup turns the ranks of a step into connected libfabric endpoints.
 *
 *	wireup_init		join the step
 *	wireup_open		pick a provider and open its domain
 *	wireup_bind		name your queues
 *	wireup_listen		publish an address (collective)
 *	wireup_connect		get a peer; use it with plain libfabric
 *	wireup_close		wait for all, close the endpoints (collective)
 *	wireup_finalize		leave, after closing what you opened
 *
 * Errors: a call that fails returns a negative errno or libfabric code, and
 * wireup_error() then says what failed and where.
 *
 * Timeouts are in milliseconds: 0 does not wait, and WIREUP_FOREVER has no
 * limit. When the time runs out the call returns -EAGAIN, the work goes on, and
 * the same call picks it up again.
 *
 * Threads: the library starts none, and accepts connections only inside calls
 * that take a timeout. Those calls also drive the bound queues, but take no
 * completion from them. One thread at a time may use a handle.
 */
#ifndef WIREUP_H
#define WIREUP_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <rdma/fabric.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WIREUP_FOREVER (-1)

/* The longest name of an exchange. */
#define WIREUP_NAME_MAX 32

struct wireup;

/*
 * How to reach a rank. The library owns the endpoints, which stay valid until
 * wireup_disconnect or wireup_close, also after the peer has shut down. On a
 * connectionless provider all peers have the same endpoint, and differ in addr.
 */
struct wireup_peer {
	struct fid_ep *ep;	/* for sends, RMA and atomics */
	struct fid_ep *recv_ep; /* for receives: ep, unless the peer is you */
	fi_addr_t addr;		/* the address argument of all of them */
};

/*
 * A connectionless provider accepts, shuts down and rejects nothing. Later
 * releases may add types: ignore those that you do not know.
 */
enum wireup_event_type {
	WIREUP_CONNECTED = 1, /* the peer accepted our request */
	WIREUP_ACCEPTED,      /* we accepted the peer's request */
	WIREUP_REFUSED,	      /* a connection that we asked for failed */
	WIREUP_SHUTDOWN,      /* the peer disconnected or died */
	WIREUP_REJECTED,      /* we turned away one or more strangers */
	WIREUP_DIED,	      /* the rank is dead, and the step goes on */
	WIREUP_ABANDONED,     /* the rank has called wireup_abandon on us */
};

struct wireup_event {
	enum wireup_event_type type;
	int rank;  /* -1 for WIREUP_REJECTED */
	int error; /* negative for WIREUP_REFUSED, otherwise 0 */
};

/* Describes this thread's latest failure or WIREUP_REFUSED event. */
const char *wireup_error(void);

/* Joins the step through its PMIx server. Does not load libfabric. */
int wireup_init(struct wireup **result);

/*
 * Frees the handle, which may be NULL, even when it fails. First close what you
 * opened on the domain. Without wireup_close, messages under way may be lost.
 */
int wireup_finalize(struct wireup *wireup);

int wireup_rank(const struct wireup *wireup);
int wireup_size(const struct wireup *wireup);

/* Returns how many ranks this node has. The library owns the ascending list. */
int wireup_node_ranks(struct wireup *wireup, const int **ranks);

/*
 * Opens the first provider that fits the hints, on an address that other nodes
 * can reach. NULL asks for FI_MSG. The endpoints are connected ones unless the
 * hints ask for FI_EP_RDM. After a failure, other hints may be tried.
 */
int wireup_open(struct wireup *wireup, const struct fi_info *hints);

/*
 * wireup_open for a program that works with both types of endpoint: hints
 * without a type get the best provider of either. Each capability in wishes is
 * then added if that provider has it. wireup_info has the outcome.
 */
int wireup_open_best(struct wireup *wireup, const struct fi_info *hints,
		     uint64_t wishes);

/* What wireup_open chose, or NULL. The library owns all three. */
const struct fi_info *wireup_info(const struct wireup *wireup);
struct fid_fabric *wireup_fabric(const struct wireup *wireup);
struct fid_domain *wireup_domain(const struct wireup *wireup);

/*
 * Has every endpoint bound to a completion queue, counter or shared context of
 * yours, with the flags of fi_ep_bind. Call it before wireup_listen.
 */
int wireup_bind(struct wireup *wireup, struct fid *fid, uint64_t flags);

/*
 * Starts to listen, and waits until every rank has published its address. A
 * rank that cannot listen publishes why, and connecting to it fails at once.
 */
int wireup_listen(struct wireup *wireup, int timeout);

/*
 * The one endpoint of a connectionless provider, from the first call of
 * wireup_listen until wireup_close. Otherwise NULL.
 */
struct fid_ep *wireup_endpoint(const struct wireup *wireup);

/*
 * Connects to a rank, unless that is done or under way. If the peer asks at the
 * same time, both get the one connection. A failure stands until the peer
 * connects to us or wireup_disconnect clears it. peer may be NULL.
 */
int wireup_connect(struct wireup *wireup, int rank, int timeout,
		   struct wireup_peer *peer);

/*
 * The same for many ranks at once. Waits until each has connected or failed,
 * and returns the first failure. Ranks that are not connected get a NULL ep.
 */
int wireup_connect_many(struct wireup *wireup, const int *ranks, size_t count,
			int timeout, struct wireup_peer *peers);

/*
 * Closes the connection to a rank at once, or gives up making it, and drops its
 * events. The two can connect again when both have disconnected.
 */
int wireup_disconnect(struct wireup *wireup, int rank);

/*
 * Disconnects a rank that the fabric does not reach, and tells it so through
 * the launcher. It gets WIREUP_ABANDONED, once. Does not wait.
 */
int wireup_abandon(struct wireup *wireup, int rank);

/*
 * A descriptor for poll or epoll. When it is readable, call wireup_next_event
 * until that returns -EAGAIN, then repeat any collective or kill under way.
 */
int wireup_fd(const struct wireup *wireup);

/* Takes the next event. Events that nobody takes do not pile up. */
int wireup_next_event(struct wireup *wireup, int timeout,
		      struct wireup_event *event);

/* Has the launcher kill a rank. The step goes on, and all get WIREUP_DIED. */
int wireup_kill(struct wireup *wireup, int rank, int timeout);

/*
 * Collectives go through the launcher, and need no fabric. Every living rank
 * must call them, wireup_listen and wireup_close in the same order.
 */
int wireup_barrier(struct wireup *wireup, int timeout);

/* Every rank gives at least one byte, under a name that is used only once. */
int wireup_exchange(struct wireup *wireup, const char *name, const void *data,
		    size_t size, int timeout);

/* Copies what a rank gave in a finished exchange, and returns its size. */
ssize_t wireup_lookup(struct wireup *wireup, const char *name, int rank,
		      void *buffer, size_t size);

/*
 * Keeps accepting and sending until every rank has called it, then closes all
 * endpoints. It closes them also when it fails, so it cannot be picked up
 * again. Call it after wireup_open even if that failed: it tells the others.
 */
int wireup_close(struct wireup *wireup, int timeout);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

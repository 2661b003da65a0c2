/* The public calls for connections and their events. */
#include <errno.h>
#include <sys/param.h>

#include "api/clock.h"
#include "api/handle.h"

/* How long a call for several ranks waits for the next lower one to call us. */
#define PATIENCE_MS 10
#define PATIENCE_MS_A_RANK 2
#define PATIENCE_MS_MAX 200

struct wanted {
	const int *ranks;
	size_t count;
	size_t settled; /* this many at the front have connected or failed */
};

static int check_connectable(struct wireup *wireup, int rank)
{
	if (!wireup->peers || wireup->phase != PHASE_LISTENING)
		return error_set(-ENOTCONN, "connections exist only between a "
					    "successful wireup_listen and "
					    "wireup_close");
	return handle_check_rank(wireup, rank);
}

static int all_have_settled(struct wireup *wireup, void *argument)
{
	struct wanted *wanted = argument;
	struct wireup_peer peer;

	for (; wanted->settled < wanted->count; wanted->settled++)
		if (peers_get(wireup->peers, wanted->ranks[wanted->settled],
			      &peer) == -EAGAIN)
			return -EAGAIN;
	return 0;
}

/* Goes backwards, so that the first failure is the one that is left. */
static int collect(struct wireup *wireup, const struct wanted *wanted,
		   struct wireup_peer *peers)
{
	int result = 0;

	for (size_t i = wanted->count; i-- > 0;) {
		struct wireup_peer unused;
		int rc = peers_get(wireup->peers, wanted->ranks[i],
				   peers ? &peers[i] : &unused);

		if (rc)
			result = rc;
	}
	return result;
}

static int none_needs_dialing(struct wireup *wireup, void *argument)
{
	struct wanted *wanted = argument;

	for (; wanted->settled < wanted->count; wanted->settled++)
		if (peers_need_dialing(wireup->peers,
				       wanted->ranks[wanted->settled]))
			return -EAGAIN;
	return 0;
}

static size_t count_undialed(const struct wireup *wireup,
			     const struct wanted *wanted)
{
	size_t count = 0;

	for (size_t i = wanted->settled; i < wanted->count; i++)
		count += peers_need_dialing(wireup->peers, wanted->ranks[i]);
	return count;
}

/* In all, it is at most a quarter of the timeout. */
static int patience(size_t count, int64_t start_ns, int timeout)
{
	int ms = (int)MIN(PATIENCE_MS + PATIENCE_MS_A_RANK * count,
			  PATIENCE_MS_MAX);

	return timeout < 0 ? ms : MIN(ms, time_left(start_ns, timeout / 4));
}

/*
 * Ranks that ask for several peers mostly ask for each other, and requests that
 * cross make two connections, of which the lower rank's stays. So that one gets
 * a head start, for as long as calls keep coming. Its time is taken off the
 * timeout.
 */
static int let_lower_ranks_dial(struct wireup *wireup, struct wanted wanted,
				int *timeout)
{
	int64_t start_ns = now_ns();
	int rc = peers_dial(wireup->peers, wanted.ranks, wanted.count,
			    step_rank(wireup->step));
	size_t before = SIZE_MAX, left;

	while (!rc && (left = count_undialed(wireup, &wanted)) &&
	       left < before) {
		before = left;
		rc = handle_wait(wireup, none_needs_dialing, &wanted,
				 patience(wanted.count, start_ns, *timeout),
				 "a connection");
		rc = rc == -EAGAIN ? 0 : rc;
	}
	*timeout = time_left(start_ns, *timeout);
	return rc;
}

static int dial_all(struct wireup *wireup, const struct wanted *wanted,
		    int *timeout)
{
	int rc = 0;

	for (size_t i = 0; i < wanted->count && !rc; i++)
		rc = check_connectable(wireup, wanted->ranks[i]);
	if (!rc && wanted->count > 1 && *timeout &&
	    !peers_endpoint(wireup->peers))
		rc = let_lower_ranks_dial(wireup, *wanted, timeout);
	return rc ? rc
		  : peers_dial(wireup->peers, wanted->ranks, wanted->count, 0);
}

int wireup_connect_many(struct wireup *wireup, const int *ranks, size_t count,
			int timeout, struct wireup_peer *peers)
{
	struct wanted wanted = { .ranks = ranks, .count = count };
	bool had_event = peers_have_event(wireup->peers);
	int outcome, left = timeout, rc = dial_all(wireup, &wanted, &left);

	if (rc)
		return rc;
	/* Asking for a connected peer costs no system call. */
	if (all_have_settled(wireup, &wanted))
		rc = handle_wait(wireup, all_have_settled, &wanted, left,
				 "a connection");
	outcome = collect(wireup, &wanted, peers);
	if (outcome || had_event != peers_have_event(wireup->peers))
		handle_signal_caller(wireup);
	if (rc == -EAGAIN)
		return error_set(rc, "waited %d ms for rank %d to connect",
				 timeout, ranks[wanted.settled]);
	return rc ? rc : outcome;
}

int wireup_connect(struct wireup *wireup, int rank, int timeout,
		   struct wireup_peer *peer)
{
	return wireup_connect_many(wireup, &rank, 1, timeout, peer);
}

int wireup_disconnect(struct wireup *wireup, int rank)
{
	int rc = check_connectable(wireup, rank);

	if (rc)
		return rc;
	peers_disconnect(wireup->peers, rank);
	handle_signal_caller(wireup);
	return 0;
}

int wireup_abandon(struct wireup *wireup, int rank)
{
	int rc = wireup_disconnect(wireup, rank);

	return rc ? rc
		  : notices_send_farewell(step_notices(wireup->step), rank);
}

struct fid_ep *wireup_endpoint(const struct wireup *wireup)
{
	return peers_endpoint(wireup->peers);
}

int wireup_fd(const struct wireup *wireup)
{
	return watch_fd(wireup->own_watch);
}

static int has_taken_event(struct wireup *wireup, void *result)
{
	struct notices *notices = step_notices(wireup->step);
	struct wireup_event *event = result;
	int rank;

	if (peers_take_event(wireup->peers, event))
		return 0;
	if ((rank = notices_take(notices, NOTICE_DEATH)) >= 0)
		*event = (struct wireup_event){ WIREUP_DIED, rank, 0 };
	else if ((rank = notices_take(notices, NOTICE_FAREWELL)) >= 0)
		*event = (struct wireup_event){ WIREUP_ABANDONED, rank, 0 };
	if (rank >= 0)
		return 0;
	kills_acknowledge(step_kills(wireup->step));
	return -EAGAIN;
}

int wireup_next_event(struct wireup *wireup, int timeout,
		      struct wireup_event *event)
{
	return handle_wait(wireup, has_taken_event, event, timeout, "an event");
}

/*
 * The connections of wireup ping. Only a pair's leader asks for one, so that it
 * times a whole connect, and a failure shows the direction that is blocked.
 */
#include <errno.h>

#include "cli/ping.h"

/* The accepting side may hear of a connection a little after the leader. */
#define ACCEPT_GRACE_MS 500

static void poll_connection(struct ping *ping, struct side *side)
{
	struct wireup_peer peer;
	int rc = wireup_connect(ping->wireup, side->peer, 0, &peer);

	if (rc == -EAGAIN)
		return;
	if (rc) {
		ping_fail_side(ping, side, "%s", wireup_error());
		return;
	}
	side->ep = side->leads ? peer.ep : peer.recv_ep;
	side->addr = peer.addr;
	side->connect_us = ping_now_us() - side->dialed_at_us;
	side->state = SIDE_CONNECTED;
}

/* False if no event came in time. */
static bool handle_event(struct ping *ping, int timeout_ms)
{
	struct wireup_event event;

	if (wireup_next_event(ping->wireup, timeout_ms, &event))
		return false;
	for (int i = 0; i < ping->side_count; i++)
		if (ping->sides[i].state == SIDE_CONNECTING &&
		    ping->sides[i].peer == event.rank)
			poll_connection(ping, &ping->sides[i]);
	return true;
}

static struct side *first_unconnected(struct ping *ping, bool leads)
{
	for (int i = 0; i < ping->side_count; i++)
		if (ping->sides[i].state == SIDE_CONNECTING &&
		    ping->sides[i].leads == leads)
			return &ping->sides[i];
	return NULL;
}

static void await_sides(struct ping *ping, bool leads, int limit_ms)
{
	double start_us = ping_now_us();
	int left_ms;

	while (first_unconnected(ping, leads) &&
	       (left_ms = ping_left_ms(start_us, limit_ms)))
		if (!handle_event(ping, left_ms))
			return;
}

void ping_connect_led_sides(struct ping *ping)
{
	struct side *side;

	for (int i = 0; i < ping->side_count; i++) {
		side = &ping->sides[i];
		side->dialed_at_us = ping_now_us();
		if (side->leads)
			poll_connection(ping, side);
	}
	await_sides(ping, true, ping->options.timeout_ms);
	while ((side = first_unconnected(ping, true)))
		ping_fail_side(ping, side,
			       "no connection to rank %d within %d s",
			       side->peer, ping->options.timeout_ms / 1000);
}

void ping_accept_other_sides(struct ping *ping)
{
	struct side *side;

	await_sides(ping, false, ACCEPT_GRACE_MS);
	while ((side = first_unconnected(ping, false)))
		ping_fail_side(ping, side, "rank %d did not connect",
			       side->peer);
}

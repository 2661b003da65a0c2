/* Which pairs a rank is part of, and how its side of each ends. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli/ping.h"

#define MESSAGE_SIZE 768

static void add_side(struct ping *ping, int peer, bool leads)
{
	struct side *side = &ping->sides[ping->side_count++];

	side->peer = peer;
	side->leads = leads;
	side->send.side = side;
	side->receive.side = side;
}

bool ping_plan_sides(struct ping *ping)
{
	int rank = ping->rank, size = ping->size;
	bool is_ring = !ping->options.all_pairs && size > 2;

	ping->sides = calloc(is_ring ? 2 : size + 1, sizeof(*ping->sides));
	if (!ping->sides)
		return false;
	/* A lone rank is both of its neighbours; a ring of two is one pair. */
	if (is_ring || size == 1) {
		add_side(ping, (rank + 1) % size, true);
		add_side(ping, (rank + size - 1) % size, false);
	} else {
		for (int peer = 0; peer < size; peer++)
			if (peer != rank)
				add_side(ping, peer, rank < peer);
	}
	ping->unfinished = ping->side_count;
	return true;
}

void ping_fail(struct ping *ping, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(stderr, "wireup ping: rank %d on %s: %s\n", ping->rank,
		ping->host, message);
	ping->failed = true;
}

void ping_pass_side(struct ping *ping, struct side *side)
{
	side->state = SIDE_PASSED;
	ping->unfinished--;
}

void ping_fail_side(struct ping *ping, struct side *side, const char *format,
		    ...)
{
	char cause[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	ping_fail(ping, "pair %d-%d failed: %s",
		  side->leads ? ping->rank : side->peer,
		  side->leads ? side->peer : ping->rank, cause);
	side->state = SIDE_FAILED;
	ping->unfinished--;
}

double ping_now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int ping_left_ms(double start_us, int limit_ms)
{
	int spent_ms = (int)((ping_now_us() - start_us) / 1e3);

	return spent_ms < limit_ms ? limit_ms - spent_ms : 0;
}

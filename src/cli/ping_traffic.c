/*
 * The messages of wireup ping. All pairs run at once, so none holds up another.
 */
#include <string.h>

#include "cli/ping.h"

/* Differs for every sender, receiver, round and offset. */
struct pattern {
	uint64_t state;
};

static struct pattern pattern_of(int sender, int receiver, int round)
{
	return (struct pattern){ ((uint64_t)sender << 42) +
				 ((uint64_t)receiver << 21) + (uint64_t)round };
}

static uint8_t next_byte(struct pattern *pattern)
{
	/* Knuth's linear congruential generator. */
	pattern->state =
		pattern->state * 6364136223846793005U + 1442695040888963407U;
	return pattern->state >> 56;
}

static void fill(struct ping *ping, struct side *side)
{
	struct pattern pattern =
		pattern_of(ping->rank, side->peer, side->send.posted);

	for (int i = 0; i < ping->options.size; i++)
		side->send.buffer[i] = next_byte(&pattern);
}

static bool is_intact(struct ping *ping, struct side *side, size_t size)
{
	struct pattern pattern =
		pattern_of(side->peer, ping->rank, side->receive.completed);

	if (size != (size_t)ping->options.size)
		return false;
	for (size_t i = 0; i < size; i++)
		if (side->receive.buffer[i] != next_byte(&pattern))
			return false;
	return true;
}

/* fi_strerror would need libfabric linked in. */
static const char *describe_error(int code)
{
	if (code == FI_ECANCELED)
		return "the connection was lost";
	if (code == FI_ETRUNC)
		return "a message was too long";
	return strerror(code);
}

static void *descriptor(const struct ping *ping)
{
	return ping->region ? fi_mr_desc(ping->region) : NULL;
}

static ssize_t post_receive(struct ping *ping, struct side *side)
{
	side->receive.posted++;
	return fi_recv(side->ep, side->receive.buffer, ping->options.size,
		       descriptor(ping), side->addr, &side->receive);
}

static ssize_t post_send(struct ping *ping, struct side *side)
{
	fill(ping, side);
	side->send.posted++;
	side->sent_at_us = ping_now_us();
	return fi_send(side->ep, side->send.buffer, ping->options.size,
		       descriptor(ping), side->addr, &side->send);
}

static bool is_free(const struct ping *ping, const struct transfer *transfer)
{
	return transfer->posted == transfer->completed &&
	       transfer->posted < ping->options.count;
}

static void advance(struct ping *ping, struct side *side)
{
	int sends_due = side->receive.completed + side->leads;
	ssize_t rc = 0;

	if (is_free(ping, &side->receive))
		rc = post_receive(ping, side);
	if (!rc && is_free(ping, &side->send) && side->send.posted < sends_due)
		rc = post_send(ping, side);
	if (rc)
		ping_fail_side(ping, side, "cannot post a transfer: %s",
			       describe_error((int)-rc));
	else if (side->send.completed == ping->options.count &&
		 side->receive.completed == ping->options.count)
		ping_pass_side(ping, side);
}

static void note_round_trip(struct side *side)
{
	double round_trip_us = ping_now_us() - side->sent_at_us;

	if (!side->receive.completed ||
	    round_trip_us < side->best_round_trip_us)
		side->best_round_trip_us = round_trip_us;
}

static void on_completion(struct ping *ping,
			  const struct fi_cq_msg_entry *entry)
{
	struct transfer *transfer = entry->op_context;
	struct side *side = transfer->side;

	if (side->state != SIDE_CONNECTED)
		return;
	if (transfer == &side->receive) {
		note_round_trip(side);
		if (!is_intact(ping, side, entry->len)) {
			ping_fail_side(ping, side,
				       "message %d from rank %d is damaged",
				       transfer->completed + 1, side->peer);
			return;
		}
	}
	transfer->completed++;
	advance(ping, side);
}

static void on_error(struct ping *ping)
{
	struct fi_cq_err_entry entry = { 0 };
	struct transfer *transfer;

	if (fi_cq_readerr(ping->cq, &entry, 0) != 1 || !entry.op_context)
		return;
	transfer = entry.op_context;
	if (transfer->side->state == SIDE_CONNECTED)
		ping_fail_side(ping, transfer->side, "a transfer failed: %s",
			       describe_error(entry.err));
}

static void await_completions(struct ping *ping, double start_us)
{
	int left_ms;

	while (ping->unfinished &&
	       (left_ms = ping_left_ms(start_us, ping->options.timeout_ms))) {
		struct fi_cq_msg_entry entry;
		ssize_t rc = fi_cq_sread(ping->cq, &entry, 1, NULL, left_ms);

		if (rc == 1) {
			on_completion(ping, &entry);
		} else if (rc == -FI_EAVAIL) {
			on_error(ping);
		} else if (rc < 0 && rc != -FI_EAGAIN && rc != -FI_EINTR &&
			   rc != -FI_ETIMEDOUT) {
			ping_fail(ping, "fi_cq_sread: %s",
				  describe_error((int)-rc));
			return;
		}
	}
}

void ping_exchange_messages(struct ping *ping)
{
	struct side *end = ping->sides + ping->side_count;
	double start_us = ping_now_us();

	for (struct side *side = ping->sides; side < end; side++)
		if (side->state == SIDE_CONNECTED)
			advance(ping, side);
	await_completions(ping, start_us);
	for (struct side *side = ping->sides; side < end; side++)
		if (side->state == SIDE_CONNECTED)
			ping_fail_side(ping, side,
				       "only %d of %d messages from rank %d "
				       "came within %d s",
				       side->receive.completed,
				       ping->options.count, side->peer,
				       ping->options.timeout_ms / 1000);
}

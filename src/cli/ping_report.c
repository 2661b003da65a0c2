/* Sums up each rank's pairs, and has rank 0 print the sum of all. */
#include <stdio.h>
#include <string.h>

#include "cli/ping.h"

#define EXCHANGE "ping"

struct spread {
	double min;
	double max;
	double sum;
	int slowest_leader;
	int slowest_peer;
};

/* A pair is counted by the side that leads it. */
struct summary {
	long long pairs;
	long long passed;
	struct spread connect_ms;
	struct spread latency_us;
	bool failed;
};

static void merge_spread(struct spread *total, const struct spread *part)
{
	if (part->min < total->min)
		total->min = part->min;
	if (part->max > total->max) {
		total->max = part->max;
		total->slowest_leader = part->slowest_leader;
		total->slowest_peer = part->slowest_peer;
	}
	total->sum += part->sum;
}

static void merge(struct summary *total, const struct summary *part)
{
	if (!total->passed) {
		total->connect_ms = part->connect_ms;
		total->latency_us = part->latency_us;
	} else if (part->passed) {
		merge_spread(&total->connect_ms, &part->connect_ms);
		merge_spread(&total->latency_us, &part->latency_us);
	}
	total->pairs += part->pairs;
	total->passed += part->passed;
	total->failed |= part->failed;
}

static struct spread spread_of(double value, int leader, int peer)
{
	return (struct spread){ value, value, value, leader, peer };
}

static void sum_own_pairs(const struct ping *ping, struct summary *own)
{
	memset(own, 0, sizeof(*own));
	own->failed = ping->failed;
	for (int i = 0; i < ping->side_count; i++) {
		const struct side *side = &ping->sides[i];
		struct summary pair = {
			.pairs = 1,
			.passed = side->state == SIDE_PASSED,
			.connect_ms = spread_of(side->connect_us / 1e3,
						ping->rank, side->peer),
			.latency_us = spread_of(side->best_round_trip_us / 2,
						ping->rank, side->peer),
		};

		if (side->leads)
			merge(own, &pair);
	}
}

static bool sum_all_ranks(struct ping *ping, struct summary *total)
{
	for (int rank = 0; rank < ping->size; rank++) {
		struct summary part = { 0 };

		if (wireup_lookup(ping->wireup, EXCHANGE, rank, &part,
				  sizeof(part)) < 0) {
			ping_fail(ping, "no results from rank %d: %s", rank,
				  wireup_error());
			return false;
		}
		merge(total, &part);
	}
	return true;
}

static void print_spread(const char *label, const char *unit,
			 const struct spread *spread, long long count)
{
	printf("%-9s min %.1f %s, mean %.1f %s, max %.1f %s (pair %d-%d)\n",
	       label, spread->min, unit, spread->sum / (double)count, unit,
	       spread->max, unit, spread->slowest_leader, spread->slowest_peer);
}

static void print_summary(const struct ping *ping, const struct summary *total)
{
	const struct fi_info *info = wireup_info(ping->wireup);

	if (info)
		printf("provider  %s on %s\n", info->fabric_attr->prov_name,
		       info->domain_attr->name);
	printf("pattern   %s of %d rank%s, %d round trips of %d bytes\n",
	       ping->options.all_pairs ? "all pairs" : "ring", ping->size,
	       ping->size == 1 ? "" : "s", ping->options.count,
	       ping->options.size);
	if (total->passed) {
		print_spread("connect", "ms", &total->connect_ms,
			     total->passed);
		print_spread("latency", "us", &total->latency_us,
			     total->passed);
	}
	printf("pairs     %lld passed, %lld failed\n", total->passed,
	       total->pairs - total->passed);
	/* A launcher may end this rank as soon as another exits with 1. */
	fflush(stdout);
}

bool ping_report(struct ping *ping, int timeout_ms)
{
	struct summary own, total = { 0 };

	sum_own_pairs(ping, &own);
	if (wireup_exchange(ping->wireup, EXCHANGE, &own, sizeof(own),
			    timeout_ms)) {
		ping_fail(ping, "cannot gather the results: %s",
			  wireup_error());
		return false;
	}
	if (ping->rank == 0 && sum_all_ranks(ping, &total)) {
		print_summary(ping, &total);
		ping->failed |= total.failed;
	}
	return true;
}

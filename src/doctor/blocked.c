#include "doctor/blocked.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/number.h"
#include "doctor/agent.h"

enum {
	SINGLE_PAIRS_MAX = 4,
	WHY_SIZE = 48,
};

struct blocked_call {
	uint32_t caller, callee, port;
	bool of_ranks;
	char why[WHY_SIZE];
};

/* The blocked pairs of one range. */
struct tally {
	const struct host_names *nodes;
	/* One call for each pair. */
	const struct blocked_call **pairs;
	size_t pair_count;
	/* By node. */
	uint32_t *failed_from, *failed_to;
	/* How many others each node calls, and is called by. */
	uint32_t partners;
};

void blocked_read(struct blocked *blocked, uint32_t caller, uint32_t node_count,
		  char *fields)
{
	struct blocked_call call = { .caller = caller };
	uint32_t slot;

	if (!parse_u32(strsep(&fields, "\t"), &call.callee) ||
	    call.callee >= node_count ||
	    !parse_u32(strsep(&fields, "\t"), &slot) ||
	    !parse_u32(strsep(&fields, "\t"), &call.port) || !fields)
		return;
	call.of_ranks = slot >= SLOT_RANKS_LOW;
	snprintf(call.why, sizeof(call.why), "%s", fields);
	blocked->calls = must_realloc(blocked->calls,
				      (blocked->count + 1) * sizeof(call));
	blocked->calls[blocked->count++] = call;
}

static int compare(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

static int compare_pairs(const struct blocked_call *a,
			 const struct blocked_call *b)
{
	int order = compare(a->caller, b->caller);

	return order ? order : compare(a->callee, b->callee);
}

static int compare_calls(const void *first, const void *second)
{
	const struct blocked_call *a = first, *b = second;
	int order = compare_pairs(a, b);

	return order ? order : compare(a->port, b->port);
}

static void count_pairs(struct tally *tally, const struct blocked *blocked,
			bool of_ranks)
{
	for (size_t i = 0; i < blocked->count; i++) {
		const struct blocked_call *call = &blocked->calls[i];

		if (call->of_ranks != of_ranks ||
		    (tally->pair_count &&
		     !compare_pairs(tally->pairs[tally->pair_count - 1], call)))
			continue;
		tally->pairs[tally->pair_count++] = call;
		tally->failed_from[call->caller]++;
		tally->failed_to[call->callee]++;
	}
}

/* With one partner, the pair itself says it best. */
static bool is_cut_off(const struct tally *tally, uint32_t failures)
{
	return failures == tally->partners && failures > 1;
}

static void separate(struct blob *text)
{
	blob_print(text, "%s", text->size ? "; " : "");
}

static void describe_cut_off(const struct tally *tally,
			     const uint32_t *failures, const char *before,
			     const char *after, struct blob *text)
{
	struct host_names names = { 0 };

	for (uint32_t node = 0; node < tally->nodes->count; node++)
		if (is_cut_off(tally, failures[node]))
			host_names_add(&names, tally->nodes->each[node]);
	if (names.count) {
		char *list = host_names_print(&names);

		separate(text);
		blob_print(text, "%s%s%s", before, list, after);
		free(list);
	}
	host_names_clear(&names);
}

static void describe_pairs(const struct tally *tally, struct blob *text)
{
	size_t singles = 0;

	describe_cut_off(tally, tally->failed_to, "no node reaches ", "", text);
	describe_cut_off(tally, tally->failed_from, "", " can reach no node",
			 text);
	for (size_t i = 0; i < tally->pair_count; i++) {
		const struct blocked_call *pair = tally->pairs[i];

		if (is_cut_off(tally, tally->failed_from[pair->caller]) ||
		    is_cut_off(tally, tally->failed_to[pair->callee]) ||
		    singles++ >= SINGLE_PAIRS_MAX)
			continue;
		separate(text);
		blob_print(text, "%s cannot reach %s",
			   tally->nodes->each[pair->caller],
			   tally->nodes->each[pair->callee]);
	}
	if (singles > SINGLE_PAIRS_MAX)
		blob_print(text, "; and %zu more pairs",
			   singles - SINGLE_PAIRS_MAX);
}

static void report_range(const struct tally *tally, struct host *host,
			 bool of_ranks, uint32_t callers)
{
	struct port_plan plan = slot_plan(
		&host->site, of_ranks ? SLOT_RANKS_LOW : SLOT_LINKS_LOW);
	char *network = site_print(&host->site, SITE_NETWORK);
	char *ports = port_plan_describe(&plan);
	struct blob *text = blob_create();

	if (tally->pair_count == (size_t)callers * tally->partners)
		blob_print(text, "no node reaches another");
	else
		describe_pairs(tally, text);
	found_problem(host->findings, TOPIC_PORTS, "%s: %s (port %u: %s)",
		      of_ranks ? "libwireup's ranks" : "links", blob_text(text),
		      tally->pairs[0]->port, tally->pairs[0]->why);
	findings_advise(host->findings,
			"open TCP %s between the nodes, on %s%s%s", ports,
			network ? "WireupNetwork=" : "their NodeAddr",
			network ? network : "",
			of_ranks || !host->site.may_relay
				? ""
				: "; until then start-up goes through srun");
	blob_drop(text);
	free(ports);
	free(network);
}

void blocked_report(struct blocked *blocked, struct host *host,
		    const struct host_names *nodes, uint32_t callers)
{
	uint32_t partners = 0;

	for (uint32_t distance = 0; distance < callers; distance++)
		partners += agent_calls(distance, callers);
	if (blocked->count)
		qsort(blocked->calls, blocked->count, sizeof(*blocked->calls),
		      compare_calls);
	for (int of_ranks = 0; blocked->count && of_ranks < 2; of_ranks++) {
		struct tally tally = {
			.nodes = nodes,
			.pairs = must_calloc(blocked->count, sizeof(void *)),
			.failed_from =
				must_calloc(nodes->count, sizeof(uint32_t)),
			.failed_to =
				must_calloc(nodes->count, sizeof(uint32_t)),
			.partners = partners,
		};

		count_pairs(&tally, blocked, of_ranks);
		if (tally.pair_count)
			report_range(&tally, host, of_ranks, callers);
		free(tally.pairs);
		free(tally.failed_from);
		free(tally.failed_to);
	}
	if (partners && findings_worst(host->findings, TOPIC_NODES) == LEVEL_OK)
		found_ok(host->findings, TOPIC_PORTS,
			 "each node reaches %s%u other%s, for links and ranks",
			 partners + 1 < callers ? "a sample of " : "the ",
			 partners, partners == 1 ? "" : "s");
	free(blocked->calls);
	*blocked = (struct blocked){ 0 };
}

/* Runs one trial, and prints its findings. doc/scaling.md explains the model.
 */
#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/tree.h"
#include "trial.h"

static double nodes = 16, ranks = 64, bytes, uneven, givers, seed = 1, linked;
static double width, carried = -1;
static double latency_us = 50, gbit = 10, frame_us = 5, copy_gbyte = 6;
static double dial_us = 60, lookup_us = 2.5;

static const struct {
	const char *name;
	double *value;
	const char *meaning;
} settings[] = {
	{ "nodes", &nodes, "in the step" },
	{ "ranks", &ranks, "on each node" },
	{ "bytes", &bytes, "that each rank brings" },
	{ "uneven", &uneven, "1: a node brings from none to twice its share" },
	{ "givers", &givers, "so many nodes bring all the data; 0: all do" },
	{ "seed", &seed, "of the uneven sizes" },
	{ "linked", &linked, "1: the links exist, as in a second exchange" },
	{ "width", &width, "of the tree; 0: the product's" },
	{ "carried", &carried,
	  "the most that the tree carries; -1: the product's" },
	{ "latency_us", &latency_us, "one way, from server to server" },
	{ "gbit", &gbit, "a second on a node's link, each way; 0: no limit" },
	{ "frame_us", &frame_us, "of CPU for a frame, at each end" },
	{ "copy_gbyte", &copy_gbyte,
	  "a second that this CPU moves; 0: no limit" },
	{ "dial_us", &dial_us, "of CPU for a new link, at each end" },
	{ "lookup_us", &lookup_us, "of the hub's CPU for a new link" },
};

static void take_setting(const char *word)
{
	size_t length = strcspn(word, "=");
	char *end;

	for (size_t i = 0; word[length] && i < COUNT_OF(settings); i++) {
		if (strlen(settings[i].name) != length ||
		    strncmp(settings[i].name, word, length))
			continue;
		*settings[i].value = strtod(word + length + 1, &end);
		if (!*end &&
		    (*settings[i].value >= 0 || settings[i].value == &carried))
			return;
	}
	fputs("Usage: simulate [NAME=NUMBER]...\n", stderr);
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		fprintf(stderr, "  %-11s %-3g %s\n", settings[i].name,
			*settings[i].value, settings[i].meaning);
	errx(2, "cannot use '%s'", word);
}

static size_t *choose_sizes(uint32_t count)
{
	size_t *sizes = must_calloc(count, sizeof(*sizes));
	uint32_t giver_count = givers ? (uint32_t)givers : count;
	double share = bytes * ranks * count / giver_count;

	srand48((long)seed);
	for (uint32_t i = 0; i < giver_count; i++)
		sizes[i] = (size_t)(share * (uneven ? 2 * drand48() : 1));
	return sizes;
}

static struct trial describe(void)
{
	struct trial trial = {
		.node_count = (uint32_t)nodes,
		.ranks_each = (uint32_t)ranks,
		.tuning = default_tuning,
		.costs = { .latency = latency_us / 1e6,
			   .link_byte = gbit ? 8 / gbit / 1e9 : 0,
			   .frame = frame_us / 1e6,
			   .frame_byte = copy_gbyte ? 1 / copy_gbyte / 1e9 : 0,
			   .dial = dial_us / 1e6,
			   .lookup = lookup_us / 1e6 },
		.linked = linked,
	};

	if (nodes < 1 || nodes > 65536 || ranks < 1 || ranks > 4096 ||
	    width > TREE_WIDTH_MAX || givers > nodes)
		errx(2,
		     "the limits are 65536 nodes of 4096 ranks, a width of %d, and as many givers as nodes",
		     TREE_WIDTH_MAX);
	if (width >= 1)
		trial.tuning.tree_width = (uint32_t)width;
	if (carried >= 0) {
		trial.tuning.carried_base = (size_t)carried;
		trial.tuning.carried_per_node = 0;
	}
	return trial;
}

int main(int argc, char **argv)
{
	struct findings found;
	struct trial trial;
	size_t *sizes;

	for (int i = 1; i < argc; i++)
		take_setting(argv[i]);
	if (sodium_init() < 0)
		errx(1, "cannot start libsodium");
	trial = describe();
	trial.sizes = sizes = choose_sizes(trial.node_count);
	found = trial_run(&trial);
	printf("ms=%.3f link_ms=%.3f total=%zu refused=%u links=%u memory=%zu frames=%lu\n",
	       1e3 * found.seconds,
	       1e3 * trial.costs.link_byte * (double)found.total, found.total,
	       found.refused, found.links, found.memory, found.frames);
	free(sizes);
	return 0;
}

#include "family/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/number.h"

struct placing {
	struct allocation *allocation;
	const char *own_node;
	/* By node: the ranks of this spawn. */
	uint32_t *added;
	char *problem;
};

/* An entry of a list of hosts. */
struct turn {
	uint32_t node, count;
};

static uint32_t room_on(const struct placing *placing, uint32_t node)
{
	const struct allocation *allocation = placing->allocation;

	return MIN(allocation->step_ranks_max,
		   allocation->nodes[node].cpus * RANKS_PER_CPU_MAX) -
	       placing->added[node];
}

/* What the node takes until its CPUs are all used so many times. */
static uint32_t vacancies(const struct placing *placing, uint32_t node,
			  uint32_t times)
{
	const struct allocation *allocation = placing->allocation;
	const struct berth *berth = &allocation->nodes[node];
	uint64_t slots = (uint64_t)times *
			 MAX(berth->cpus / allocation->cpus_per_rank, 1);

	return MIN(slots - MIN(slots, berth->ranks), room_on(placing, node));
}

static void add_ranks(struct placing *placing, uint32_t node, uint32_t count)
{
	placing->added[node] += count;
	placing->allocation->nodes[node].ranks += count;
}

/* A host's name may come with or without its domain. */
static bool is_same_host(const char *one, const char *other)
{
	size_t length = MIN(strlen(one), strlen(other));

	return !strncasecmp(one, other, length) &&
	       (!one[length] || one[length] == '.') &&
	       (!other[length] || other[length] == '.');
}

static bool find_node(const struct placing *placing, const char *name,
		      uint32_t *node)
{
	const struct allocation *allocation = placing->allocation;

	if (!strcasecmp(name, "localhost"))
		name = placing->own_node;
	for (*node = 0; *node < allocation->node_count; ++*node)
		if (!strcmp(allocation->nodes[*node].name, name))
			return true;
	for (*node = 0; *node < allocation->node_count; ++*node)
		if (is_same_host(allocation->nodes[*node].name, name) ||
		    is_same_host(allocation->nodes[*node].host, name))
			return true;
	return false;
}

static struct turn read_turn(struct placing *placing, char *entry)
{
	const char *name = strsep(&entry, ":");
	struct turn turn = { .count = 1 };

	if (entry && (!parse_u32(entry, &turn.count) || !turn.count))
		placing->problem = must_format(
			"\"%.40s\" is no number of ranks for the host %.80s",
			entry, name);
	else if (!find_node(placing, name, &turn.node))
		placing->problem = must_format(
			"the host %.80s is not a node of the job", name);
	return turn;
}

/* An array of them. */
static struct blob *read_turns(struct placing *placing, const char *hosts)
{
	struct blob *turns = blob_create();
	char *copy = must_strdup(hosts);
	char *rest = copy, *entry;

	while (!placing->problem &&
	       (entry = strtok_r(rest, ", \t\r\n", &rest))) {
		struct turn turn = read_turn(placing, entry);

		blob_put(turns, &turn, sizeof(turn));
	}
	if (!turns->size)
		placing->problem = must_strdup("its list of hosts is empty");
	free(copy);
	return turns;
}

/* The hosts take turns, as under mpirun and mpiexec. */
static void place_on_hosts(struct placing *placing, const struct spawn_app *app,
			   uint32_t *node_of)
{
	struct blob *list = read_turns(placing, app->hosts);
	const struct turn *turns = (const struct turn *)list->data;
	uint32_t placed = 0;

	for (size_t i = 0; placed < app->count && !placing->problem; i++) {
		struct turn turn = turns[i % (list->size / sizeof(*turns))];
		uint32_t count = MIN(turn.count, app->count - placed);

		if (count > room_on(placing, turn.node)) {
			placing->problem = must_format(
				"%s takes at most %u ranks of one spawn",
				placing->allocation->nodes[turn.node].name,
				placing->added[turn.node] +
					room_on(placing, turn.node));
			break;
		}
		add_ranks(placing, turn.node, count);
		while (count--)
			node_of[placed++] = turn.node;
	}
	blob_drop(list);
}

/* Idle CPUs are filled node by node, and busy ones are shared out evenly. */
static void share_out(struct placing *placing, uint32_t count, uint32_t *shares)
{
	for (uint32_t times = 1; count;) {
		uint32_t before = count;

		for (uint32_t node = 0; node < placing->allocation->node_count;
		     node++) {
			uint32_t most = times == 1 ? count : MIN(count, 1);
			uint32_t vacant = vacancies(placing, node, times);
			uint32_t share = MIN(vacant, most);

			add_ranks(placing, node, share);
			shares[node] += share;
			count -= share;
		}
		times += count == before;
	}
}

static void place_anywhere(struct placing *placing, const struct spawn *spawn,
			   uint32_t *node_of)
{
	uint32_t *shares =
		must_calloc(placing->allocation->node_count, sizeof(*shares));
	uint32_t count = 0, rank = 0, node = 0;

	for (uint32_t i = 0; i < spawn->app_count; i++)
		count += spawn->apps[i].hosts ? 0 : spawn->apps[i].count;
	share_out(placing, count, shares);
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		const struct spawn_app *app = &spawn->apps[i];

		for (uint32_t k = 0; k < app->count && !app->hosts; k++) {
			while (!shares[node])
				node++;
			shares[node]--;
			node_of[rank + k] = node;
		}
		rank += app->count;
	}
	free(shares);
}

uint32_t *place_ranks(struct allocation *allocation, const struct spawn *spawn,
		      const char *own_node, char **problem)
{
	struct placing placing = {
		.allocation = allocation,
		.own_node = own_node,
		.added = must_calloc(allocation->node_count, sizeof(uint32_t)),
	};
	uint32_t count = spawn_rank_count(spawn), rank = 0;
	uint32_t *node_of = NULL;
	uint64_t room = 0;

	for (uint32_t node = 0; node < allocation->node_count; node++)
		room += room_on(&placing, node);
	if (count > room)
		placing.problem = must_format(
			"it asks for %u ranks, and the job's CPUs take at most %llu",
			count, (unsigned long long)room);
	else
		node_of = must_calloc(count, sizeof(*node_of));
	for (uint32_t i = 0;
	     node_of && i < spawn->app_count && !placing.problem; i++) {
		if (spawn->apps[i].hosts)
			place_on_hosts(&placing, &spawn->apps[i],
				       node_of + rank);
		rank += spawn->apps[i].count;
	}
	if (node_of && !placing.problem)
		place_anywhere(&placing, spawn, node_of);
	free(placing.added);
	*problem = placing.problem;
	if (!placing.problem)
		return node_of;
	free(node_of);
	return NULL;
}

uint64_t count_slots(const char *cpus_by_node, uint32_t cpus_per_rank)
{
	const char *text = cpus_by_node;
	uint64_t slots = 0;
	uint32_t cpus;

	while (scan_u32(&text, &cpus)) {
		uint32_t nodes = 1;

		text += strspn(text, "(x");
		scan_u32(&text, &nodes);
		text += strspn(text, "),");
		slots += (uint64_t)nodes * (cpus / cpus_per_rank);
	}
	return slots;
}

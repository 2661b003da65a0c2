#include "doctor/agent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/number.h"
#include "doctor/checks.h"
#include "doctor/probe.h"
#include "net/ports.h"

enum {
	ALL_PAIRS_NODES_MAX = 32
};

/* Powers of two reach every scale of a network: switch, rack and island. */
bool agent_calls(uint32_t distance, uint32_t node_count)
{
	return distance && (node_count <= ALL_PAIRS_NODES_MAX ||
			    !(distance & (distance - 1)));
}

static void call_node(struct probe *probe, char *fields)
{
	uint32_t number, port;
	const char *address;

	if (!parse_u32(strsep(&fields, "\t"), &number) || !fields)
		return;
	address = strsep(&fields, "\t");
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
		if (parse_u32(strsep(&fields, "\t\n"), &port) && port)
			probe_call(probe, number, address, slot, port);
}

/* False if the survey has given up on this step. */
static bool call_nodes(struct probe *probe, uint32_t own_number)
{
	uint32_t count = 0, own_place = 0, number;
	char **nodes = NULL, *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0 && strcmp(line, "go\n")) {
		const char *text = line;

		if (scan_u32(&text, &number) && number == own_number)
			own_place = count;
		nodes = must_realloc(nodes, (count + 1) * sizeof(*nodes));
		nodes[count++] = must_strdup(line);
	}
	for (uint32_t distance = 0; distance < count; distance++) {
		char *node = nodes[(own_place + distance) % count];

		if (agent_calls(distance, count))
			call_node(probe, node);
		free(node);
	}
	free(nodes);
	free(line);
	probe_await_calls(probe);
	return !feof(stdin);
}

static void print_ready(const struct host *host, const struct probe *probe)
{
	struct attachment attachment = attachment_find(&host->site.networks);
	char address[INET6_ADDRSTRLEN] = "";

	if (attachment.address.ss_family)
		address_print_routable(&attachment.address, address);
	printf("ready\t%s", address);
	for (enum slot slot = 0; slot < SLOT_COUNT; slot++)
		printf("\t%u", probe_port(probe, slot));
	putchar('\n');
}

int agent_main(void)
{
	const char *name = getenv("SLURMD_NODENAME");
	struct findings findings = { 0 };
	struct probe *probe;
	struct host host;
	uint32_t number;

	if (!name || !parse_u32(getenv("SLURM_PROCID"), &number))
		return EXIT_FAILURE;
	setlinebuf(stdout);
	puts("hello");
	host = host_read(&findings, false);
	check_plugin(&host);
	check_server(&host);
	check_fabric(&host);
	check_node(&host, name);
	probe = probe_create(&host, number);
	findings_write(&findings);
	print_ready(&host, probe);
	if (call_nodes(probe, number)) {
		puts("done");
		probe_await_input(probe, STDIN_FILENO);
	}
	probe_destroy(probe);
	host_clear(&host);
	findings_clear(&findings);
	return EXIT_SUCCESS;
}

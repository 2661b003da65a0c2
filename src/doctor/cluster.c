/* What the controller knows: the running daemons, and the cluster's size. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/number.h"
#include "doctor/checks.h"

enum {
	/* From SrunPortRange in slurm.conf(5), and one for the hub. */
	PORTS_OF_ANY_SRUN = 4,
	NODES_PER_PORT_PAIR = 48,
};

struct size {
	uint32_t nodes;
	/* Of the largest node. */
	uint32_t cpus;
};

static void warn_of_restart(struct host *host)
{
	findings_advise(host->findings,
			"once the plugin is in order there, restart slurmctld");
}

/* The daemons read mpi.conf only as they start or reconfigure. */
static void check_loaded_settings(struct host *host, const struct config *shown)
{
	struct site loaded = site_defaults();

	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++) {
		const struct config_line *line = shown->lines;
		char *there, *here = site_print(&host->site, key);

		while (line && strcmp(line->key, site_key_name(key)))
			line = line->next;
		if (line && line->value)
			site_set(&loaded, key, line->value);
		there = site_print(&loaded, key);
		if (strcmp(there ? there : "", here ? here : "")) {
			found_warning(
				host->findings, TOPIC_SETTINGS,
				"%s is %s in mpi.conf, but %s in the running slurmctld",
				site_key_name(key), here ? here : "not set",
				there ? there : "not set");
			findings_advise(
				host->findings,
				"put the same mpi.conf on all hosts, and run \"scontrol reconfigure\"");
		}
		free(there);
		free(here);
	}
}

static void check_controller(struct host *host, char *text)
{
	struct config shown = { 0 };
	char release[RELEASE_SIZE];

	config_read_text(&shown, text);
	if (release_scan(config_get(&shown, "SLURM_VERSION", ""), release) &&
	    strcmp(release, host->plugin_release)) {
		found_warning(
			host->findings, TOPIC_SLURM,
			"the running slurmctld is %s, but the plugin here is for %s",
			release, host->plugin_release);
		warn_of_restart(host);
	} else if (!config_get(&shown, site_key_name(SITE_TIMEOUT), NULL)) {
		found_warning(
			host->findings, TOPIC_SLURM,
			"the running slurmctld has not loaded the plugin");
		warn_of_restart(host);
	} else if (findings_worst(host->findings, TOPIC_SETTINGS) == LEVEL_OK) {
		check_loaded_settings(host, &shown);
	}
	config_clear(&shown);
}

/* Takes "RELEASE NAMES". A node that never started has "N/A". */
static void check_slurmds(struct host *host, const char *line)
{
	char release[RELEASE_SIZE], *list;
	struct host_names names = { 0 };

	if (!release_scan(line, release) ||
	    !strcmp(release, host->plugin_release) || !strchr(line, ' '))
		return;
	free(host_names_expand(&names, strchr(line, ' ') + 1));
	list = host_names_print(&names);
	found_warning(
		host->findings, TOPIC_SLURM,
		"the running slurmd of %s is %s, but the plugin here is for %s",
		list, release, host->plugin_release);
	findings_advise(
		host->findings,
		"restart slurmd there, unless those nodes have a plugin of their own");
	free(list);
	host_names_clear(&names);
}

static uint32_t size_of(struct port_range range)
{
	return range.low ? range.high - range.low + 1U : UINT16_MAX;
}

static void check_srun_ports(struct host *host, struct size size)
{
	struct port_range range = host->site.srun_ports;
	uint32_t needed = PORTS_OF_ANY_SRUN +
			  2 * howmany(size.nodes, NODES_PER_PORT_PAIR);

	if (size_of(range) >= needed)
		return;
	found_problem(
		host->findings, TOPIC_RANGES,
		"SrunPortRange has %u ports, but one srun on all %u nodes needs %u",
		size_of(range), size.nodes, needed);
	findings_advise(host->findings,
			"widen it in slurm.conf to %u ports or more",
			MAX(1000, 2 * needed));
}

/* A node may run as many ranks, and as many steps, as it has CPUs. */
static void check_node_ports(struct host *host, const struct port_plan *plan,
			     const char *users, uint32_t cpus)
{
	if (size_of(plan->range) >= cpus)
		return;
	found_warning(
		host->findings, TOPIC_RANGES,
		"%s leaves %u ports for %s, which need one each, on nodes with %u CPUs",
		plan->key, size_of(plan->range), users, cpus);
	findings_advise(host->findings, "widen it by %u ports or more",
			2 * (cpus - size_of(plan->range)));
}

static void check_ranges(struct host *host, struct size size)
{
	struct port_plan links = site_node_ports(&host->site, NULL);
	struct port_plan ranks = site_rank_ports(&host->site, NULL);
	char *texts[] = { port_range_print(host->site.srun_ports),
			  port_range_print(links.range),
			  port_range_print(ranks.range) };

	check_srun_ports(host, size);
	if (findings_worst(host->findings, TOPIC_RANGES) == LEVEL_OK) {
		check_node_ports(host, &links, "steps", size.cpus);
		check_node_ports(host, &ranks, "libwireup's ranks", size.cpus);
	}
	found_ok(host->findings, TOPIC_RANGES,
		 "enough for %u nodes: srun %s, links %s, ranks %s", size.nodes,
		 texts[0] ? texts[0] : "any", texts[1] ? texts[1] : "any",
		 texts[2] ? texts[2] : "any");
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		free(texts[i]);
}

static void report_silence(struct host *host, const char *failure)
{
	found_warning(host->findings, TOPIC_SLURM,
		      "slurmctld does not answer: %s", failure);
	findings_advise(
		host->findings,
		"start it: the running daemons and the port ranges are unchecked");
}

static void check_releases(struct host *host)
{
	struct answer answer = slurm_ask("sinfo", "--all", "--noheader",
					 "--format=%v %N", NULL);
	char *rest = answer.text;

	for (const char *line; (line = strsep(&rest, "\n"));)
		check_slurmds(host, line);
	if (!answer.failure)
		found_ok(host->findings, TOPIC_SLURM,
			 "the running daemons are %s", host->plugin_release);
	answer_clear(&answer);
}

static void check_size(struct host *host)
{
	struct answer answer = slurm_ask("sinfo", "--all", "--exact",
					 "--noheader", "--format=%D %c", NULL);
	struct size size = { 0 };
	char *rest = answer.text;
	uint32_t nodes, cpus;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (!scan_u32(&line, &nodes) || *line++ != ' ' ||
		    !scan_u32(&line, &cpus))
			continue;
		size.nodes += nodes;
		size.cpus = MAX(size.cpus, cpus);
	}
	if (answer.failure)
		report_silence(host, answer.failure);
	else
		check_ranges(host, size);
	answer_clear(&answer);
}

void check_cluster(struct host *host)
{
	struct answer answer;

	if (!host->slurm_conf.lines)
		return;
	answer = slurm_ask("scontrol", "show", "config", NULL);
	if (answer.failure) {
		report_silence(host, answer.failure);
	} else {
		/* Next to a broken plugin, these would be only its echoes. */
		if (*host->plugin_release &&
		    findings_worst(host->findings, TOPIC_PLUGIN) !=
			    LEVEL_PROBLEM) {
			check_controller(host, answer.text);
			check_releases(host);
		}
		check_size(host);
	}
	answer_clear(&answer);
}

/* `wireup doctor`: its options, and which checks run where. */
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/number.h"
#include "doctor/agent.h"
#include "doctor/checks.h"
#include "doctor/roll_call.h"
#include "doctor/survey.h"

enum {
	PATIENCE_DEFAULT_S = 15,
	PATIENCE_MAX_S = 3600,
};

/* Above it are the numbers of a batch script and of salloc's shell. */
#define LAST_NORMAL_STEP 0xfffffff0

static const char usage[] =
	"Usage: wireup doctor [OPTION]... [PROGRAM]\n"
	"\n"
	"Checks this host and Slurm's configuration, and says how to mend what it finds.\n"
	"Under srun or salloc it also checks each node, and the ports between\n"
	"them. Given a PROGRAM, it only says which MPI that links and which protocol it\n"
	"will speak. The exit status is 1 if something is broken.\n"
	"\n"
	"  -q, --quick            only the plugin and the server; asks no daemon, and\n"
	"                         prints only problems\n"
	"  -t, --timeout SECONDS  how long a command or a node may be silent (default 15)\n"
	"  -h, --help             print this text\n"
	"\n"
	"Examples:\n"
	"  wireup doctor\n"
	"  srun --mpi=none -N4 wireup doctor\n"
	"  wireup doctor ./a.out\n"
	"  wireup doctor --quick\n";

static bool is_in_step(void)
{
	uint32_t step;

	return parse_u32(getenv("SLURM_STEP_ID"), &step) &&
	       step <= LAST_NORMAL_STEP;
}

/*
 * Those of a step whose every task is a doctor, or of a job seen from a login
 * host; or NULL. From a node's script or shell, no roll call could be held.
 */
static const char *nodes_to_check(void)
{
	if (!getenv("SLURM_JOB_ID") || getenv("SLURM_SCRIPT_CONTEXT") ||
	    (getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO)))
		return NULL;
	if (!getenv("SLURMD_NODENAME"))
		return getenv("SLURM_JOB_NODELIST");
	return is_in_step() ? getenv("SLURM_STEP_NODELIST") : NULL;
}

static bool is_zero(const char *variable)
{
	uint32_t number;

	return !parse_u32(getenv(variable), &number) || !number;
}

/* Its name as a node, or NULL if it runs no slurmd. The caller frees it. */
static char *find_node_name(const struct host *host)
{
	const char *given = getenv("SLURMD_NODENAME");
	char *name = NULL, *rest;
	struct answer answer;

	if (given)
		return must_strdup(given);
	if (!host->slurm_conf.lines)
		return NULL;
	answer = slurm_ask("scontrol", "show", "aliases", NULL);
	rest = answer.text;
	for (const char *line; !answer.failure && (line = strsep(&rest, "\n"));)
		if (!name && *line && !strchr(line, ':'))
			name = must_format("%.*s", (int)strcspn(line, " "),
					   line);
	answer_clear(&answer);
	return name;
}

static void check_host(struct host *host, const char *node_name)
{
	check_plugin(host);
	check_server(host);
	check_fabric(host);
	if (node_name)
		check_node(host, node_name);
}

static void check_site(struct findings *findings)
{
	struct host host = host_read(findings, false);
	char *node_name = find_node_name(&host);

	check_host(&host, node_name);
	check_cluster(&host);
	found_note(
		findings, TOPIC_NODES,
		"to check them all and their ports, run: srun --mpi=none -N COUNT wireup doctor");
	free(node_name);
	host_clear(&host);
}

static void check_job(struct findings *findings, const char *list)
{
	const char *job = getenv("SLURM_JOB_ID");
	struct findings repeated = { 0 };
	struct host host = host_read(&repeated, false);
	char *node_name = find_node_name(&host), *failure;
	char host_name[HOST_NAME_MAX + 1] = "";
	const char *own_name = node_name ? node_name : host_name;
	struct host_names nodes = { 0 };

	gethostname(host_name, sizeof(host_name));
	host.findings = findings;
	failure = host_names_expand(&nodes, list);
	if (!nodes.count) {
		found_problem(findings, TOPIC_NODES, "cannot list %s: %s", list,
			      failure ? failure : "it names none");
		findings_advise(findings, "see that scontrol works here");
	}
	if (nodes.count > 1 && getenv("SLURMD_NODENAME"))
		roll_call_hold(&host, &nodes, own_name);
	if (!nodes.count || !survey_nodes(&host, job, &nodes, own_name)) {
		struct host again;

		findings->host = own_name;
		again = host_read(findings, false);
		check_host(&again, node_name);
		host_clear(&again);
		findings->host = NULL;
	}
	/* For the plugin's release alone: what it finds has been reported. */
	host.findings = &repeated;
	check_plugin(&host);
	host.findings = findings;
	check_cluster(&host);
	check_by_trial(&host, job, &nodes);
	found_ok(findings, TOPIC_NODES, "%u checked", nodes.count);
	host_names_clear(&nodes);
	findings_clear(&repeated);
	free(failure);
	free(node_name);
	host_clear(&host);
}

static void check_quickly(struct findings *findings)
{
	struct host host = host_read(findings, true);

	check_plugin(&host);
	check_server(&host);
	host_clear(&host);
}

/* The site's own faults are not the subject, and a build host has no Slurm. */
static void check_one_program(struct findings *findings, const char *program)
{
	struct findings of_site = { 0 };
	struct host host = host_read(&of_site, false);

	host.findings = findings;
	check_program(&host, program);
	host_clear(&host);
	findings_clear(&of_site);
}

static int run_checks(const char *program, bool quick)
{
	struct findings findings = { 0 };
	bool broken;

	/* The first task speaks for all. */
	if (!quick && is_in_step() && !is_zero("SLURM_PROCID")) {
		if (!program && nodes_to_check() && is_zero("SLURM_LOCALID"))
			roll_call_answer();
		return EXIT_SUCCESS;
	}
	if (quick)
		check_quickly(&findings);
	else if (program)
		check_one_program(&findings, program);
	else if (nodes_to_check())
		check_job(&findings, nodes_to_check());
	else
		check_site(&findings);
	findings_print(&findings, quick);
	broken = findings_worst(&findings, TOPIC_COUNT) == LEVEL_PROBLEM;
	findings_clear(&findings);
	return broken ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool set_patience(const char *text)
{
	return parse_u32(text, &patience_s) && patience_s &&
	       patience_s <= PATIENCE_MAX_S;
}

static int refuse(const char *why)
{
	fprintf(stderr, "wireup doctor: %s; see wireup doctor --help\n", why);
	return EXIT_USAGE;
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "quick", no_argument, NULL, 'q' },
		{ "timeout", required_argument, NULL, 't' },
		{ 0 },
	};
	bool quick = false;
	int option;

	argv[0] = "wireup doctor";
	while ((option = getopt_long(argc, argv, "hqt:", options, NULL)) !=
	       -1) {
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option == '?')
			return EXIT_USAGE;
		if (option == 't' && !set_patience(optarg))
			return refuse("--timeout takes 1 to 3600 seconds");
		quick |= option == 'q';
	}
	if (argc - optind > 1)
		return refuse("give one program, without its arguments");
	if (quick && argv[optind])
		return refuse("--quick takes no program");
	return run_checks(argv[optind], quick);
}

/*
 * A user's own would narrow what sinfo and scontrol show, or change its form.
 */
static void set_slurms_views(void)
{
	static const char *const names[] = {
		"SINFO_FORMAT",	       "SINFO_PARTITION", "SINFO_FEDERATION",
		"SCONTROL_FEDERATION", "SLURM_CLUSTERS",  "SLURM_JSON",
		"SLURM_YAML"
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		unsetenv(names[i]);
	setenv("SLURM_TIME_FORMAT", "%s", true);
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	signal(SIGCHLD, SIG_DFL);
	set_slurms_views();
	patience_s = PATIENCE_DEFAULT_S;
	if (sodium_init() < 0)
		return EXIT_FAILURE;
	if (argc >= 2 && !strcmp(argv[1], "doctor"))
		return doctor_main(argc - 1, argv + 1);
	if (argc == 3 && !strcmp(argv[1], "agent") && set_patience(argv[2]))
		return agent_main();
	if (argc == 2 && !strcmp(argv[1], "providers"))
		return providers_main();
	if (argc == 2 && !strcmp(argv[1], "barrier"))
		return barrier_main();
	return refuse("this program is for wireup's own use");
}

#include "doctor/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Where Slurm's own build and the packages put it, and a configless slurmd. */
static const char *find_slurm_conf(void)
{
	static const char *const usual[] = {
		SLURM_PREFIX "/etc/slurm.conf",
		"/etc/slurm/slurm.conf",
		"/run/slurm/conf/slurm.conf",
	};
	const char *chosen = getenv("SLURM_CONF");

	for (size_t i = 0; !chosen && i < COUNT_OF(usual); i++)
		if (!access(usual[i], F_OK))
			chosen = usual[i];
	return chosen;
}

/* For a host without a file, or with one in an unusual place. */
static void ask_controller(struct host *host)
{
	struct answer answer = slurm_ask("scontrol", "show", "config", NULL);

	if (answer.failure) {
		found_problem(host->findings, TOPIC_SLURM,
			      "found no slurm.conf, and scontrol says: %s",
			      answer.failure);
		findings_advise(host->findings,
				"set SLURM_CONF to the path of slurm.conf");
	} else {
		config_read_text(&host->slurm_conf, answer.text);
	}
	answer_clear(&answer);
}

static void read_slurm_conf(struct host *host)
{
	const char *path = find_slurm_conf();

	if (path && config_read_file(&host->slurm_conf, path)) {
		host->conf_path = must_strdup(path);
	} else if (path) {
		found_problem(host->findings, TOPIC_SLURM, "cannot read %s: %s",
			      path, strerror(errno));
		findings_advise(
			host->findings,
			"let all users read it, or set SLURM_CONF to the right path");
	} else if (!host->quick) {
		ask_controller(host);
	}
}

static void report_unknown_key(struct host *host, const char *name)
{
	struct blob *known;

	if (!strncmp(name, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) {
		found_problem(
			host->findings, TOPIC_SETTINGS,
			"a byte order mark in mpi.conf hides %s from Slurm",
			name + strlen(BYTE_ORDER_MARK));
		findings_advise(host->findings, "save the file without one");
		return;
	}
	known = blob_create();
	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++)
		blob_print(known, "%s%s", key ? ", " : "", site_key_name(key));
	found_problem(host->findings, TOPIC_SETTINGS,
		      "mpi.conf has %s, which is no key of wireup's", name);
	findings_advise(host->findings, "the keys are %s", blob_text(known));
	blob_drop(known);
}

static void take_setting(struct host *host, const struct config_line *line)
{
	enum site_key key = 0;

	while (key < SITE_KEY_COUNT &&
	       strcasecmp(line->key, site_key_name(key)))
		key++;
	if (key == SITE_KEY_COUNT) {
		report_unknown_key(host, line->key);
		return;
	}
	if (!line->value)
		found_problem(host->findings, TOPIC_SETTINGS,
			      "%s in mpi.conf has no \"=\", and is ignored",
			      line->key);
	else if (!site_set(&host->site, key, line->value))
		found_problem(host->findings, TOPIC_SETTINGS,
			      "%s=%s in mpi.conf is ignored", line->key,
			      line->value);
	else
		return;
	findings_advise(host->findings, "%s= takes %s", site_key_name(key),
			site_key_forms(key));
}

static bool is_ours(const struct config_line *line)
{
	return strcasestr(line->key, "wireup");
}

static void report_settings(struct host *host)
{
	struct site defaults = site_defaults();
	struct blob *list = blob_create();

	for (enum site_key key = 0; key < SITE_KEY_COUNT; key++) {
		char *value = site_print(&host->site, key);
		char *usual = site_print(&defaults, key);

		if (value && (!usual || strcmp(value, usual)))
			blob_print(list, "%s%s=%s", list->size ? " " : "",
				   site_key_name(key), value);
		free(value);
		free(usual);
	}
	found_ok(host->findings, TOPIC_SETTINGS, "%s",
		 list->size ? blob_text(list) : "the defaults");
	blob_drop(list);
}

static void read_mpi_conf(struct host *host)
{
	char *path = path_beside(host->conf_path, "mpi.conf");
	const struct config_line *line;
	struct config mpi_conf = { 0 };

	if (!config_read_file(&mpi_conf, path) && errno != ENOENT) {
		found_warning(host->findings, TOPIC_SETTINGS,
			      "cannot read %s: %s", path, strerror(errno));
		findings_advise(
			host->findings,
			"let all users read it: this report assumes the defaults");
	}
	DL_FOREACH(mpi_conf.lines, line)
		if (is_ours(line))
			take_setting(host, line);
	config_clear(&mpi_conf);
	free(path);
}

/* What the controller shows holds mpi.conf's keys too. */
static void take_slurm_conf(struct host *host)
{
	const struct config_line *line;

	DL_FOREACH(host->slurm_conf.lines, line) {
		if (is_ours(line) && !host->conf_path) {
			take_setting(host, line);
		} else if (is_ours(line)) {
			found_problem(
				host->findings, TOPIC_SETTINGS,
				"slurm.conf has %s, which Slurm does not know",
				line->key);
			findings_advise(host->findings,
					"move it to mpi.conf, in that folder");
		}
	}
	port_range_parse(config_get(&host->slurm_conf, "SrunPortRange", ""),
			 &host->site.srun_ports);
	host->site.mpi_ports = port_range_of_mpi_params(
		config_get(&host->slurm_conf, "MpiParams", NULL));
}

struct host host_read(struct findings *findings, bool quick)
{
	struct host host = { .findings = findings,
			     .quick = quick,
			     .site = site_defaults() };

	read_slurm_conf(&host);
	take_slurm_conf(&host);
	/* A bad value costs only its effect: it must not keep slurmd down. */
	if (host.conf_path && !quick)
		read_mpi_conf(&host);
	if (host.slurm_conf.lines)
		report_settings(&host);
	return host;
}

bool host_has_ipv6(const struct host *host)
{
	return strcasestr(
		config_get(&host->slurm_conf, "CommunicationParameters", ""),
		"EnableIPv6");
}

void host_clear(struct host *host)
{
	config_clear(&host->slurm_conf);
	free(host->conf_path);
	free(host->plugin_version);
	free(host->server_path);
}

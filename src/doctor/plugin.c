/*
 * Whether Slurm finds the plugin and accepts it, judged from the files alone.
 */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "doctor/checks.h"
#include "doctor/libraries.h"

#define PLUGIN_FILE "mpi_wireup.so"

static const char *const programs[] = { "slurmd", "slurmctld", "srun" };

/* What "PROGRAM -V" says; empty if this host lacks it. */
struct installed {
	char releases[COUNT_OF(programs)][RELEASE_SIZE];
};

static void ask_release(struct host *host, const char *program,
			char release[RELEASE_SIZE])
{
	struct answer answer = slurm_ask(program, "-V", NULL);
	char *rest = answer.text;

	/* "slurm 24.11.5" or "slurm-wlm 24.11.5", perhaps among warnings. */
	for (const char *line; !*release && (line = strsep(&rest, "\n"));)
		if (!strncmp(line, "slurm", strlen("slurm")) &&
		    strchr(line, ' '))
			release_scan(strchr(line, ' ') + 1, release);
	if (!*release) {
		found_problem(host->findings, TOPIC_SLURM,
			      "\"%s -V\" names no release: %s", program,
			      answer.failure ? answer.failure : "no message");
		findings_advise(host->findings, "mend Slurm itself first");
	}
	answer_clear(&answer);
}

static struct installed find_installed(struct host *host)
{
	struct installed installed = { 0 };

	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		char *path = slurm_find(programs[i]);

		/* Even for -V, srun waits a minute for a configuration. */
		if (path &&
		    (host->slurm_conf.lines || strcmp(programs[i], "srun")))
			ask_release(host, programs[i], installed.releases[i]);
		free(path);
	}
	return installed;
}

/* PluginDir's default is where libslurmfull is. The caller frees it. */
static char *find_slurms_folder(void)
{
	char *folder = NULL;

	for (size_t i = 0; !folder && i < COUNT_OF(programs); i++) {
		char *path = slurm_find(programs[i]);
		struct binary *program = path ? binary_open(path) : NULL;
		const struct binary *library;
		struct libraries libraries;

		free(path);
		if (!program)
			continue;
		libraries = libraries_of(program, true);
		library = libraries_named(&libraries, "libslurmfull.so");
		if (library)
			folder = dirname(must_strdup(binary_path(library)));
		libraries_clear(&libraries);
	}
	return folder;
}

/* NULL if it is not known. The caller frees it. */
static char *find_plugin_dir(const struct host *host)
{
	const char *folders = config_get(&host->slurm_conf, "PluginDir", NULL);

	if (folders)
		return must_strdup(folders);
	return host->slurm_conf.lines ? find_slurms_folder() : NULL;
}

/* The next file of that name in the folders; the caller frees it. Or NULL. */
static char *next_plugin(char **folders, const char *file)
{
	for (const char *folder; (folder = strsep(folders, ":"));) {
		char *path = must_format("%s/%s", folder, file);
		struct stat status;

		if (stat(path, &status) ? errno == EACCES
					: S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	return NULL;
}

static bool has_plugin(const char *plugin_dir, const char *type)
{
	char *copy = must_strdup(plugin_dir), *rest = copy;
	char *file = must_format("mpi_%s.so", type);
	char *path = next_plugin(&rest, file);
	bool found = path;

	free(path);
	free(file);
	free(copy);
	return found;
}

static bool read_release(const struct binary *plugin,
			 char release[RELEASE_SIZE])
{
	uint32_t number;

	if (!plugin || !binary_number_of(plugin, "plugin_version", &number))
		return false;
	snprintf(release, RELEASE_SIZE, "%u.%02u.%u", number >> 16 & 0xff,
		 number >> 8 & 0xff, number & 0xff);
	return true;
}

/* The index of a program that refuses a plugin of that release, or -1. */
static int find_refuser(const struct installed *installed, const char *release)
{
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		if (*installed->releases[i] &&
		    strcmp(installed->releases[i], release))
			return (int)i;
	return -1;
}

static bool is_accepted(const struct installed *installed, const char *path)
{
	struct binary *plugin = binary_open(path);
	char release[RELEASE_SIZE];
	bool accepted = read_release(plugin, release) &&
			find_refuser(installed, release) < 0;

	binary_close(plugin);
	return accepted;
}

/* Slurm passes over one that it refuses. Otherwise the first, or NULL. */
static char *choose_plugin(const struct installed *installed,
			   const char *plugin_dir)
{
	char *copy = must_strdup(plugin_dir), *rest = copy;
	char *first = NULL, *path;

	while ((path = next_plugin(&rest, PLUGIN_FILE)) &&
	       !is_accepted(installed, path)) {
		if (first)
			free(path);
		else
			first = path;
	}
	free(copy);
	if (!path)
		return first;
	free(first);
	return path;
}

static void report_absence(struct host *host, const char *plugin_dir)
{
	if (has_plugin(PLUGIN_FOLDER, "wireup")) {
		found_problem(host->findings, TOPIC_PLUGIN,
			      "Slurm does not look in %s", PLUGIN_FOLDER);
		findings_advise(
			host->findings,
			"put PluginDir=%s:%s in slurm.conf, then restart slurmctld and slurmd",
			plugin_dir, PLUGIN_FOLDER);
	} else {
		found_problem(host->findings, TOPIC_PLUGIN, "there is no %s/%s",
			      PLUGIN_FOLDER, PLUGIN_FILE);
		findings_advise(host->findings, REBUILD_ADVICE);
	}
}

static void check_release(struct host *host, const struct installed *installed,
			  const char *path)
{
	int refuser = find_refuser(installed, host->plugin_release);

	if (refuser < 0) {
		found_ok(host->findings, TOPIC_PLUGIN, "%s, for Slurm %s", path,
			 host->plugin_release);
		return;
	}
	found_problem(host->findings, TOPIC_PLUGIN,
		      "%s was built for Slurm %s, but %s is %s and refuses it",
		      path, host->plugin_release, programs[refuser],
		      installed->releases[refuser]);
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		if (!*installed->releases[i] ||
		    find_refuser(installed, installed->releases[i]) < 0)
			continue;
		findings_advise(
			host->findings,
			"Slurm's own programs differ: finish its upgrade, and " REBUILD_ADVICE);
		return;
	}
	findings_advise(host->findings, REBUILD_ADVICE);
}

static void read_stamp(struct host *host, const struct binary *plugin)
{
	const char *version = binary_text_of(plugin, "wireup_version");
	const char *server = binary_text_of(plugin, "wireup_server_path");

	if (version && server) {
		host->plugin_version = must_strdup(version);
		host->server_path = must_strdup(server);
	} else {
		found_problem(host->findings, TOPIC_PLUGIN,
			      "%s is not the plugin of wireup %s",
			      binary_path(plugin), PACKAGE_VERSION);
		findings_advise(host->findings,
				"remove it, and " REBUILD_ADVICE);
	}
}

static void check_libraries(struct host *host, struct binary *plugin)
{
	struct libraries libraries = libraries_of(plugin, false);
	const struct library *missing = libraries_missing(&libraries);

	if (missing) {
		found_problem(host->findings, TOPIC_PLUGIN,
			      "%s needs %s, which is not installed",
			      binary_path(plugin), missing->name);
		findings_advise(host->findings,
				"install that library, or " REBUILD_ADVICE);
	}
	libraries_clear(&libraries);
}

static void check_file(struct host *host, const struct installed *installed,
		       const char *path)
{
	struct binary *plugin = binary_open(path);
	struct stat status;

	if (!plugin && errno != ENOEXEC) {
		found_problem(host->findings, TOPIC_PLUGIN,
			      "cannot read %s: %s", path, strerror(errno));
		findings_advise(host->findings,
				"let all users read it: srun loads it too");
	} else if (!read_release(plugin, host->plugin_release)) {
		found_problem(host->findings, TOPIC_PLUGIN, "%s is damaged",
			      path);
		findings_advise(host->findings, REBUILD_ADVICE);
		binary_close(plugin);
	} else {
		check_release(host, installed, path);
		read_stamp(host, plugin);
		if (!stat(path, &status))
			host->plugin_time = status.st_ctime;
		check_libraries(host, plugin);
		check_owners(host, TOPIC_PLUGIN, path);
	}
}

static void check_default(struct host *host, const char *plugin_dir)
{
	const char *type = config_get(&host->slurm_conf, "MpiDefault", "none");
	struct findings *findings = host->findings;

	if (!strcmp(type, "wireup") &&
	    findings_worst(findings, TOPIC_PLUGIN) == LEVEL_PROBLEM) {
		found_problem(
			findings, TOPIC_DEFAULT,
			"MpiDefault=wireup, so the plugin's problem affects every srun");
		findings_advise(
			findings,
			"until that is mended, use srun --mpi=none or set MpiDefault=none");
	} else if (!strcmp(type, "wireup")) {
		found_ok(findings, TOPIC_DEFAULT, "MpiDefault=wireup");
	} else if (!strcmp(type, "none") || !strcmp(type, "openmpi") ||
		   !plugin_dir || has_plugin(plugin_dir, type)) {
		found_ok(findings, TOPIC_DEFAULT,
			 "MpiDefault=%s, so jobs need srun --mpi=wireup", type);
	} else {
		found_problem(findings, TOPIC_DEFAULT,
			      "MpiDefault=%s names no plugin in PluginDir",
			      type);
		findings_advise(
			findings,
			"put MpiDefault=wireup in slurm.conf, in lower case");
	}
}

void check_plugin(struct host *host)
{
	struct installed installed = find_installed(host);
	char *plugin_dir = find_plugin_dir(host);
	const char *folders = plugin_dir ? plugin_dir : PLUGIN_FOLDER;
	char *path = choose_plugin(&installed, folders);

	if (path)
		check_file(host, &installed, path);
	else
		report_absence(host, folders);
	if (host->slurm_conf.lines)
		check_default(host, plugin_dir);
	free(path);
	free(plugin_dir);
}

/* The server that slurmstepd starts as root, and who could replace it. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/checks.h"

/* Slurm trusts them as it trusts root. */
static bool is_trusted(const struct host *host, uid_t uid)
{
	static const char *const keys[] = { "SlurmUser", "SlurmdUser" };
	const struct passwd *user = getpwuid(uid);

	for (size_t i = 0; user && i < COUNT_OF(keys); i++) {
		/* The controller shows it as "slurm(64030)". */
		const char *name = config_get(&host->slurm_conf, keys[i], "");
		size_t length = strcspn(name, "(");

		if (strlen(user->pw_name) == length &&
		    !strncmp(user->pw_name, name, length))
			return true;
	}
	return !uid;
}

/* A site may well trust the account that installs its software. */
static void report_writer(struct host *host, enum topic topic, const char *path,
			  const char *kind, const char *name, unsigned id)
{
	char *who = name ? must_strdup(name) : must_format("%u", id);

	found_warning(host->findings, topic,
		      "%s %s can write to %s, and so run code as root", kind,
		      who, path);
	findings_advise(host->findings,
			"give it to root, and let nobody else write to it");
	host->exposure = MAX(host->exposure, LEVEL_WARNING);
	free(who);
}

/* False if it found something. */
static bool check_writers(struct host *host, enum topic topic, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return true;
	/* In a sticky folder, others cannot replace what is root's. */
	if (S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX)
		status.st_mode = 0;
	if (status.st_mode & S_IWOTH) {
		found_problem(
			host->findings, topic,
			"any user can write to %s, and so run code as root",
			path);
		findings_advise(host->findings,
				"take that right away, with chmod o-w");
		host->exposure = LEVEL_PROBLEM;
	} else if (!is_trusted(host, status.st_uid)) {
		const struct passwd *user = getpwuid(status.st_uid);

		report_writer(host, topic, path, "user",
			      user ? user->pw_name : NULL, status.st_uid);
	} else if (status.st_mode & S_IWGRP && status.st_gid) {
		const struct group *group = getgrgid(status.st_gid);

		report_writer(host, topic, path, "group",
			      group ? group->gr_name : NULL, status.st_gid);
	} else {
		return true;
	}
	return false;
}

/* Checks the file and each folder above it, and frees the path. */
static bool check_upwards(struct host *host, enum topic topic, char *path)
{
	bool safe = true;

	for (char *slash = path; slash;) {
		safe &= check_writers(host, topic, path);
		slash = strrchr(path, '/');
		if (slash == path && path[1])
			path[1] = '\0';
		else if (slash && slash != path)
			*slash = '\0';
		else
			break;
	}
	free(path);
	return safe;
}

void check_owners(struct host *host, enum topic topic, const char *path)
{
	/* Whoever can replace a link on the way counts too. */
	if (check_upwards(host, topic, must_strdup(path)))
		check_upwards(host, topic, realpath(path, NULL));
}

/* Its own words are like "OpenPMIx 4.2.2 (PMIx Standard: 4.2, ...)". */
static void check_libpmix(struct host *host, const char *description)
{
	const char *release = description + strcspn(description, "0123456789");
	int length = (int)strcspn(release, " \n");

	if (strtol(release, NULL, 10) ==
	    strtol(SERVER_PMIX_VERSION, NULL, 10)) {
		found_ok(host->findings, TOPIC_LIBPMIX, "%.*s", length,
			 release);
		return;
	}
	found_problem(host->findings, TOPIC_LIBPMIX,
		      "the server was built for libpmix %s, but gets %.*s",
		      SERVER_PMIX_VERSION, length, release);
	findings_advise(host->findings, REBUILD_ADVICE);
}

static void check_version(struct host *host, char *text)
{
	const char *line = strsep(&text, "\n");
	const char *version = strchr(line, ' ') ? strchr(line, ' ') + 1 : "?";

	if (strcmp(version, host->plugin_version)) {
		found_problem(host->findings, TOPIC_SERVER,
			      "%s is of wireup %s, but the plugin is of %s",
			      host->server_path, version, host->plugin_version);
		findings_advise(host->findings, REBUILD_ADVICE);
		return;
	}
	found_ok(host->findings, TOPIC_SERVER, "%s, of wireup %s",
		 host->server_path, version);
	check_libpmix(host, text ? text : "");
}

void check_server(struct host *host)
{
	const char *argv[] = { host->server_path, "--version", NULL };
	char *no_environment[] = { NULL };
	struct answer answer;
	const char *loader;

	if (!host->server_path)
		return;
	check_owners(host, TOPIC_SERVER, host->server_path);
	/* Whoever can replace it, or the plugin that names it, would be us. */
	if (host->exposure >= (geteuid() ? LEVEL_PROBLEM : LEVEL_WARNING)) {
		found_note(
			host->findings, TOPIC_SERVER,
			"not run, since others can replace it or the plugin");
		return;
	}
	answer = child_run(argv, no_environment, patience_s);
	loader = strstr(answer.text, "error while loading shared libraries: ");
	if (!answer.failure) {
		check_version(host, answer.text);
	} else if (loader) {
		found_problem(host->findings, TOPIC_SERVER, "%s: %.*s",
			      host->server_path, (int)strcspn(loader, "\n"),
			      loader);
		findings_advise(
			host->findings,
			"install that library where the loader finds it without LD_LIBRARY_PATH");
	} else {
		found_problem(host->findings, TOPIC_SERVER, "cannot run %s: %s",
			      host->server_path, answer.failure);
		findings_advise(
			host->findings,
			"install wireup there, at the same path on every node");
	}
	answer_clear(&answer);
}

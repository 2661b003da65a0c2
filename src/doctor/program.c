/* `wireup doctor PROGRAM`: finds the file, and tells what kind it is. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "doctor/protocol.h"

static bool is_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* As srun does: on the path, and then here. The caller frees it. */
static char *find_program(const char *name)
{
	char *path =
		strchr(name, '/') ? NULL : find_among(getenv("PATH"), name);

	return path ? path : must_strdup(name);
}

static void report_other_file(struct host *host, const char *path)
{
	FILE *file = is_regular(path) ? fopen(path, "re") : NULL;
	char line[PATH_MAX];

	if (file && fgets(line, sizeof(line), file) &&
	    !strncmp(line, "#!", 2)) {
		const char *interpreter = line + 2 + strspn(line + 2, " \t");

		found_ok(host->findings, TOPIC_MPI, "%s is a script, for %.*s",
			 path, (int)strcspn(interpreter, "\n"), interpreter);
		found_ok(
			host->findings, TOPIC_PROTOCOL,
			"that of what it runs: name that program, or a module such as mpi4py's MPI*.so");
	} else {
		found_problem(
			host->findings, TOPIC_MPI,
			"%s is neither a program nor a script, or is cut short",
			path);
		findings_advise(host->findings,
				"name the file that you give to srun");
	}
	if (file)
		fclose(file);
}

static void check_binary(struct host *host, struct binary *binary)
{
	struct libraries libraries = libraries_of(binary, true);
	const struct library *missing = libraries_missing(&libraries);

	if (missing) {
		found_problem(host->findings, TOPIC_MPI,
			      "%s needs %s, which is not found",
			      binary_path(missing->needer->binary),
			      missing->name);
		findings_advise(
			host->findings,
			"load its module, or add its folder to LD_LIBRARY_PATH");
	} else {
		predict_protocol(host, &libraries);
	}
	libraries_clear(&libraries);
}

static void on_complaint(void *owner, const char *text)
{
	found_warning(owner, TOPIC_SETTINGS, "%s", text);
	findings_advise(owner, "change that variable, or unset it");
}

/* srun takes its default from SLURM_MPI_TYPE, and else from slurm.conf. */
static void report_default(struct host *host)
{
	const char *type = getenv("SLURM_MPI_TYPE");

	if (!type)
		type = config_get(&host->slurm_conf, "MpiDefault", "none");
	if (strcmp(type, "wireup"))
		found_note(host->findings, TOPIC_DEFAULT,
			   "this is for srun --mpi=wireup; plain srun uses %s",
			   type);
}

void check_program(struct host *host, const char *name)
{
	char *path = find_program(name);
	struct binary *binary = binary_open(path);

	if (binary || errno == ENOEXEC) {
		site_override(&host->site, environ, on_complaint,
			      host->findings);
		report_default(host);
		if (binary)
			check_binary(host, binary);
		else
			report_other_file(host, path);
	} else {
		found_problem(host->findings, TOPIC_MPI, "cannot read %s: %s",
			      path, strerror(errno));
		findings_advise(host->findings,
				"give the path of a program that you can read");
	}
	free(path);
}

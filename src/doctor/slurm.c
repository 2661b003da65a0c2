#include "doctor/slurm.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/number.h"

enum {
	ARGUMENTS_MAX = 32,
	PRINTED_LIST_MAX = 120,
};

/* The daemons are beside srun, even where another Slurm's are on the path. */
char *slurm_find(const char *program)
{
	const char *path = getenv("PATH");
	char *folders = must_format("%s:%s/bin:%s/sbin", path ? path : "",
				    SLURM_PREFIX, SLURM_PREFIX);
	char *srun = find_among(folders, "srun");
	char *real = srun ? realpath(srun, NULL) : NULL, *found;
	const char *bin = real ? dirname(real) : NULL;
	char *scontrol = find_among(bin, "scontrol");

	/* An srun that stands alone is a site's wrapper. */
	if (scontrol) {
		free(folders);
		folders = must_format("%s:%s/../sbin", bin, bin);
	}
	free(scontrol);
	found = find_among(folders, program);
	free(folders);
	free(srun);
	free(real);
	return found;
}

struct answer slurm_ask(const char *program, ...)
{
	char *path = slurm_find(program);
	const char *argv[ARGUMENTS_MAX] = { path };
	struct answer answer;
	va_list args;

	if (!path)
		return (struct answer){
			.text = must_strdup(""),
			.failure = must_format("%s is not on the path", program)
		};
	va_start(args, program);
	for (size_t i = 1; (argv[i] = va_arg(args, const char *));)
		i++;
	va_end(args);
	answer = child_run(argv, environ, patience_s);
	free(path);
	return answer;
}

char *slurm_list_addresses(void)
{
	struct answer answer =
		slurm_ask("sinfo", "--all", "--Node", "--noheader",
			  "--format=<%N> %o", NULL);

	free(answer.failure);
	return answer.text;
}

char *slurm_address_of(const char *addresses, const char *node)
{
	char *start = must_format("<%s> ", node);
	const char *listed = strstr(addresses, start);
	const char *address = listed ? listed + strlen(start) : node;

	free(start);
	return must_format("%.*s", (int)strcspn(address, "\n"), address);
}

bool release_scan(const char *text, char release[RELEASE_SIZE])
{
	uint32_t major, minor, micro;

	return scan_u32(&text, &major) && *text++ == '.' &&
	       scan_u32(&text, &minor) && *text++ == '.' &&
	       scan_u32(&text, &micro) &&
	       snprintf(release, RELEASE_SIZE, "%u.%02u.%u", major, minor,
			micro) < RELEASE_SIZE;
}

void host_names_add(struct host_names *names, const char *name)
{
	names->each = must_realloc(names->each,
				   (names->count + 1) * sizeof(*names->each));
	names->each[names->count++] = must_strdup(name);
}

char *host_names_expand(struct host_names *names, const char *list)
{
	struct answer answer =
		slurm_ask("scontrol", "show", "hostnames", list, NULL);
	char *rest = answer.text;

	/* Slurm's warnings have blanks, and names do not. */
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line && !strchr(line, ' '))
			host_names_add(names, line);
	free(answer.text);
	return answer.failure;
}

/* With commas alone if scontrol fails. */
static char *join(const struct host_names *names, const char *how)
{
	struct blob *list = blob_create();
	struct answer answer = { 0 };
	const char *joined;
	char *text;

	for (uint32_t i = 0; i < names->count; i++)
		blob_print(list, "%s%s", i ? "," : "", names->each[i]);
	joined = blob_text(list);
	if (names->count > 1)
		answer = slurm_ask("scontrol", "show", how, joined, NULL);
	if (answer.text && !answer.failure)
		for (char *rest = answer.text, *line;
		     (line = strtok_r(rest, "\n", &rest));)
			joined = line;
	text = must_strdup(joined);
	answer_clear(&answer);
	blob_drop(list);
	return text;
}

char *host_names_join(const struct host_names *names)
{
	return join(names, "hostlist");
}

char *host_names_print(const struct host_names *names)
{
	char *whole = join(names, "hostlistsorted"), *cut;

	if (strlen(whole) <= PRINTED_LIST_MAX)
		return whole;
	cut = must_format("%.*s... (%u nodes)", PRINTED_LIST_MAX, whole,
			  names->count);
	free(whole);
	return cut;
}

void host_names_clear(struct host_names *names)
{
	for (uint32_t i = 0; i < names->count; i++)
		free(names->each[i]);
	free(names->each);
	*names = (struct host_names){ 0 };
}

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && strncmp(text, *starts, strlen(*starts)))
		starts++;
	return *starts;
}

/* srun would take what describes the step around us for its own options. */
static char **environment_for_step(void)
{
	static const char *const dropped[] = { "SLURM_",	"SRUN_",
					       "PMI_",		"PMIX_SERVER_",
					       "WIREUP_TRACE=", NULL };
	static const char *const kept[] = { "SLURM_CONF",
					    "SLURM_JWT=", "SLURM_SACK_",
					    "SLURM_WORKING_CLUSTER=", NULL };
	size_t count = 0;
	char **env;

	while (environ[count])
		count++;
	env = must_calloc(count + 1, sizeof(*env));
	count = 0;
	for (char **entry = environ; *entry; entry++)
		if (!starts_with_any(*entry, dropped) ||
		    starts_with_any(*entry, kept))
			env[count++] = *entry;
	return env;
}

struct child *slurm_start_step(const char *job, const struct host_names *nodes,
			       const char *mpi, const char *const *command)
{
	char *srun = slurm_find("srun"), *list = host_names_join(nodes);
	char *tasks = must_format("%u", nodes->count);
	char **env = environment_for_step();
	const char *argv[ARGUMENTS_MAX] = {
		srun,
		"--jobid",
		job,
		"--nodelist",
		list,
		"--ntasks",
		tasks,
		"--mpi",
		mpi,
		"--distribution=arbitrary",
		"--overlap",
		"--cpus-per-task=1",
		"--cpu-bind=none",
		"--kill-on-bad-exit=0",
		"--wait=0",
		"--label",
		"--chdir=/",
		"--job-name=wireup-doctor",
	};
	struct child *child = NULL;
	size_t count = 1;

	while (argv[count])
		count++;
	while (*command)
		argv[count++] = *command++;
	errno = ENOENT;
	if (srun)
		child = child_start(argv, env);
	free(env);
	free(tasks);
	free(list);
	free(srun);
	return child;
}

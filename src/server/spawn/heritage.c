#include "server/spawn/heritage.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/descendants.h"

/* Of "cmdline" or "environ". Empty when the process has gone. */
static struct texts read_list(uint32_t pid, const char *file)
{
	char *path = must_format("/proc/%u/%s", pid, file);
	FILE *stream = fopen(path, "re");
	struct texts list = { 0 };
	char *word = NULL;
	size_t size = 0;

	while (stream && getdelim(&word, &size, '\0', stream) >= 0)
		texts_add(&list, word);
	if (stream)
		fclose(stream);
	free(word);
	free(path);
	return list;
}

static const char *value_in(const struct texts *env, const char *start)
{
	for (uint32_t i = 0; i < env->count; i++)
		if (!strncmp(env->each[i], start, strlen(start)))
			return env->each[i] + strlen(start);
	return NULL;
}

/* The server itself may run on all the job's CPUs. */
static uint32_t count_bound_cpus(const struct rankset *cpus)
{
	cpu_set_t own[CPUS_MAX / CPU_SETSIZE];
	uint32_t count = rankset_size(cpus);

	if (sched_getaffinity(0, sizeof(own), own))
		return 0;
	return count < (uint32_t)CPU_COUNT_S(sizeof(own), own) ? count : 0;
}

static bool ends_with(const struct texts *whole, const struct texts *words,
		      uint32_t count)
{
	for (uint32_t i = 1; i <= count; i++)
		if (strcmp(whole->each[whole->count - i],
			   words->each[words->count - i]))
			return false;
	return true;
}

/* How many of the command's last words the process is; `most` at most. */
static uint32_t count_inner_words(const struct texts *command, uint32_t most,
				  uint32_t pid)
{
	struct texts words = read_list(pid, "cmdline");
	uint32_t count = words.count;

	/* The kernel puts a script's interpreter first. */
	if (count > 1 && (count > most || !ends_with(command, &words, count)))
		count--;
	if (count > most || !ends_with(command, &words, count))
		count = 0;
	texts_clear(&words);
	return count;
}

/*
 * Each runtime has its own grammar, but all end with the program. So the words
 * before the outermost process that the command names are the container's.
 */
static void cut_wrapper(const struct job *job, const struct descendants *all,
			struct texts *wrapper)
{
	const struct texts *command = &job->container_command;
	uint32_t most = command->count - job->runtime_word - 1;
	uint32_t inner = 0, outer;

	for (uint32_t i = 0; i < all->count; i++) {
		uint32_t count = count_inner_words(command, most, all->pids[i]);

		if (count > inner)
			inner = count;
	}
	if (!inner)
		return;
	outer = command->count - inner;
	/* "sh -c PROGRAM" has become the program. */
	if (outer > job->runtime_word + 2 &&
	    !strcmp(command->each[outer - 1], "-c") &&
	    strstr(basename(command->each[outer - 2]), "sh"))
		outer -= 2;
	for (uint32_t i = 0; i < outer; i++)
		texts_add(wrapper, command->each[i]);
}

/* Started by a script, Apptainer still tells its programs where they are. */
static void rebuild_apptainer(uint32_t pid, struct texts *wrapper)
{
	struct texts env = read_list(pid, "environ");
	const char *image = value_in(&env, "APPTAINER_CONTAINER=");
	const char *binds = value_in(&env, "APPTAINER_BIND=");
	const char *libraries = value_in(&env, "LD_LIBRARY_PATH=");

	if (image && libraries && strstr(libraries, "/.singularity.d/libs")) {
		texts_add(wrapper, "apptainer");
		texts_add(wrapper, "exec");
		if (binds && *binds)
			texts_print(wrapper, "--bind=%s", binds);
		texts_add(wrapper, image);
	}
	texts_clear(&env);
}

static void find_wrapper(const struct job *job, uint32_t pid,
			 struct texts *wrapper)
{
	struct descendants all = descendants_of(pid);

	if (all.count < DESCENDANTS_MAX)
		all.pids[all.count++] = pid;
	if (job->spawn)
		texts_add_all(wrapper, &job->spawn->wrapper);
	else if (job->runtime_word < job->container_command.count)
		cut_wrapper(job, &all, wrapper);
	for (uint32_t i = 0; i < all.count && !wrapper->count; i++)
		rebuild_apptainer(all.pids[i], wrapper);
}

/* Takes the lines of Hydra, "n1:4", and those of Open MPI, "n1 slots=4". */
static void add_host(struct blob *hosts, char *line)
{
	const char *slots, *name;

	line[strcspn(line, "#")] = '\0';
	slots = strstr(line, "slots=");
	name = strtok_r(line, " \t\r\n", &line);
	if (name)
		blob_print(hosts, ",%s", name);
	if (name && slots && slots > name)
		blob_print(hosts, ":%lu",
			   strtoul(slots + strlen("slots="), NULL, 10));
}

/* The server must not wait for a pipe. */
static bool read_host_file(struct spawn_app *app, const char *home)
{
	char *path = must_format("%s/%s",
				 *app->host_file == '/' || !home ? "" : home,
				 app->host_file);
	struct stat status;
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) &&
				     status.st_size <= SPAWN_SIZE_MAX
			     ? fopen(path, "re")
			     : NULL;
	struct blob *hosts = blob_create();
	char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) >= 0)
		add_host(hosts, line);
	if (file)
		fclose(file);
	spawn_set(&app->hosts, blob_text(hosts));
	blob_drop(hosts);
	free(line);
	free(path);
	return app->hosts;
}

const char *heritage_examine(const struct job *job, uint32_t task,
			     struct spawn *spawn)
{
	struct texts env = read_list(job->pids[task], "environ");

	spawn->bound_cpus = count_bound_cpus(&job->cpus[task]);
	spawn_set(&spawn->gpus, value_in(&env, "SLURM_STEP_GPUS="));
	find_wrapper(job, job->pids[task], &spawn->wrapper);
	texts_clear(&env);
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		struct spawn_app *app = &spawn->apps[i];

		if (app->host_file && !app->hosts &&
		    !read_host_file(app, spawn->home))
			return "its hostfile cannot be read, or names no host";
	}
	return NULL;
}

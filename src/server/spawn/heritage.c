#include "server/spawn/heritage.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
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

/* The command's count if it lacks the word. */
static uint32_t find_word(const struct texts *command, uint32_t from,
			  const char *word)
{
	while (from < command->count && strcmp(command->each[from], word))
		from++;
	return from;
}

/*
 * The word of the command that names the process. Only the name is sure, since
 * a program may change its arguments, but an option's value may look like it.
 */
static uint32_t find_process(const struct texts *command, uint32_t pid)
{
	struct texts words = read_list(pid, "cmdline");
	uint32_t at = command->count;

	/* The kernel puts a script's interpreter first. */
	for (uint32_t i = 0; i < MIN(words.count, 2) && at == command->count;
	     i++) {
		uint32_t fitting = command->count + i - words.count;

		if (*words.each[i] == '-')
			break;
		at = find_word(command, 0, words.each[i]);
		if (fitting < command->count &&
		    !strcmp(command->each[fitting], words.each[i]))
			at = fitting;
	}
	texts_clear(&words);
	return at;
}

/*
 * Each runtime has its own grammar, but all end with the program. So the words
 * before the outermost process that follows the runtime are the container's.
 */
static void cut_wrapper(const struct job *job, const struct descendants *all,
			struct texts *wrapper)
{
	const struct texts *command = &job->container_command;
	uint32_t end = command->count;

	for (uint32_t i = 0; i < all->count; i++) {
		uint32_t at = find_process(command, all->pids[i]);

		if (at > job->runtime_word && at < end)
			end = at;
	}
	if (end == command->count)
		return;
	/* "sh -c PROGRAM" has become the program. */
	if (end > job->runtime_word + 2 &&
	    !strcmp(command->each[end - 1], "-c") &&
	    strstr(basename(command->each[end - 2]), "sh"))
		end -= 2;
	for (uint32_t i = 0; i < end; i++)
		texts_add(wrapper, command->each[i]);
}

/* The server has joined those that Slurm gave the tasks. */
static bool has_other_mounts(uint32_t pid)
{
	char *path = must_format("/proc/%u/ns/mnt", pid);
	struct stat own, other;
	bool differ = !stat("/proc/self/ns/mnt", &own) && !stat(path, &other) &&
		      own.st_ino != other.st_ino;

	free(path);
	return differ;
}

/* Started by a script, Apptainer still tells its programs where they are. */
static void rebuild_apptainer(uint32_t pid, struct texts *wrapper)
{
	struct texts env = read_list(pid, "environ");
	const char *image = value_in(&env, "APPTAINER_CONTAINER=");
	const char *binds = value_in(&env, "APPTAINER_BIND=");

	if (image && has_other_mounts(pid)) {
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

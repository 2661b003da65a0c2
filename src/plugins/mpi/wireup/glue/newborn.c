#include "glue/newborn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "family/idle_cpus.h"
#include "glue/release.h"

enum {
	/* As a shell's. */
	EXIT_NOT_FOUND = 127
};

/* A caller may pass on its whole environment, which tells of its own step. */
static bool is_for_slurm(const char *edit)
{
	return !strncmp(edit + 2, "SLURM", strlen("SLURM"));
}

static void edit_variable(char ***env, const char *edit)
{
	char *value = must_strdup(edit + 2);
	char *name = strsep(&value, "=");
	const char *old = getenvp(*env, name);
	bool joins = old && *old;

	if (*edit == ENV_UNSET)
		unsetenvp(*env, name);
	else if (*edit == ENV_PREPEND && joins)
		env_array_overwrite_fmt(env, name, "%s%c%s", value, edit[1],
					old);
	else if (*edit == ENV_APPEND && joins)
		env_array_overwrite_fmt(env, name, "%s%c%s", old, edit[1],
					value);
	else if (*edit != ENV_DEFAULT || !old)
		env_array_overwrite(env, name, value);
	free(name);
}

/* srun exports these options, and an srun of the child's would take them. */
static void forget_launch(char **env)
{
	static const char *const names[] = { "SLURM_ARBITRARY_NODELIST",
					     "SLURM_DISTRIBUTION",
					     "SLURM_OPEN_MODE",
					     "SLURM_OVERCOMMIT" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		unsetenvp(env, names[i]);
}

static struct texts split(const char *list, const char *separators)
{
	char *copy = must_strdup(list ? list : "");
	struct texts words = { 0 };
	char *rest = copy, *word;

	while ((word = strtok_r(rest, separators, &rest)))
		texts_add(&words, word);
	free(copy);
	return words;
}

/* Each of these lists the step's GPUs in the order of SLURM_STEP_GPUS. */
static void narrow_list(char ***env, const char *name, const bool *kept,
			uint32_t count)
{
	struct texts devices = split(getenvp(*env, name), ",");
	struct blob *list = blob_create();

	for (uint32_t i = 0; i < count && devices.count == count; i++)
		if (kept[i])
			blob_print(list, ",%s", devices.each[i]);
	if (list->size)
		env_array_overwrite(env, name, blob_text(list) + 1);
	blob_drop(list);
	texts_clear(&devices);
}

/* On a node where the job has none of the caller's numbers, it keeps all. */
static void keep_to_gpus(char ***env, const char *callers)
{
	static const char *const lists[] = {
		"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
		"ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
		"SLURM_STEP_GPUS",
	};
	struct texts own = split(getenvp(*env, "SLURM_STEP_GPUS"), ",");
	struct texts wanted = split(callers, ",");
	bool *kept = must_calloc(own.count, sizeof(*kept));

	for (uint32_t i = 0; i < own.count; i++)
		for (uint32_t k = 0; k < wanted.count; k++)
			kept[i] |= !strcmp(own.each[i], wanted.each[k]);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		narrow_list(env, lists[i], kept, own.count);
	free(kept);
	texts_clear(&own);
	texts_clear(&wanted);
}

/* Returns an errno. */
static int try_program(const char *file)
{
	struct stat status;

	if (stat(file, &status))
		return errno;
	return S_ISREG(status.st_mode) && !access(file, X_OK) ? 0 : EACCES;
}

static struct texts list_places(const char *name, const char *path,
				const char *search, const char *folder,
				const char *home)
{
	struct texts places = split(path, ":");
	struct texts standard = split(strchr(name, '/') ? NULL : search, ":");

	texts_add_all(&places, &standard);
	texts_add(&places, folder);
	if (home)
		texts_add(&places, home);
	texts_clear(&standard);
	return places;
}

/* Returns its full path, or NULL with errno. */
static char *find_program(const char *name, const struct texts *places,
			  const char *folder)
{
	int cause = ENOENT;

	for (uint32_t i = 0; i < places->count; i++) {
		const char *place = places->each[i];
		char *file = *name == '/'    ? must_strdup(name)
			     : *place == '/' ? must_format("%s/%s", place, name)
					     : must_format("%s/%s/%s", folder,
							   place, name);
		int problem = try_program(file);

		if (!problem)
			return file;
		if (problem == EACCES)
			cause = problem;
		free(file);
	}
	errno = cause;
	return NULL;
}

/* Returns a problem, or NULL. */
static char *find_on_node(const struct spawn *spawn,
			  const struct spawn_app *app, const char *folder,
			  char **env, char **program)
{
	struct texts places = list_places(
		*program, app->path, getenvp(env, "PATH"), folder, spawn->home);
	char *found = find_program(*program, &places, folder);
	char *problem = found ? NULL
			      : must_format("cannot run %.400s: %s", *program,
					    strerror(errno));

	if (found) {
		free(*program);
		*program = found;
	}
	texts_clear(&places);
	return problem;
}

static bool leaves_home(const struct spawn *spawn, const struct spawn_app *app)
{
	return app->wdir && (!spawn->home || strcmp(app->wdir, spawn->home));
}

/* Its files cannot be seen from here, so the runtime is left to find them. */
static void leave_to_container(const struct spawn *spawn,
			       const struct spawn_app *app, struct texts *argv,
			       char ***env)
{
	const char *search = getenvp(*env, "PATH");

	texts_add_all(argv, &spawn->wrapper);
	/* Each runtime has its own idea of where a program starts. */
	if (leaves_home(spawn, app)) {
		texts_add(argv, "/usr/bin/env");
		texts_print(argv, "--chdir=%s", app->wdir);
		texts_add(argv, "--");
	}
	if (app->path) {
		env_array_overwrite_fmt(env, "PATH", "%s:%s", app->path,
					search ? search : "");
		env_array_overwrite(env, "APPTAINERENV_PREPEND_PATH",
				    app->path);
	}
}

static char *set_program(const struct step *step, uint32_t task,
			 const struct spawn *spawn, const struct spawn_app *app,
			 char ***env)
{
	bool contained = spawn->wrapper.count || spawn->is_contained;
	char *folder = spawn_app_folder(spawn, app);
	struct texts argv = { 0 };
	char *problem = NULL;

	if (contained)
		leave_to_container(spawn, app, &argv, env);
	texts_add_all(&argv, &app->argv);
	/* env would take it for a variable, and run its first argument. */
	if (contained && leaves_home(spawn, app) &&
	    strchr(app->argv.each[0], '='))
		problem = must_strdup(
			"cannot be given a wdir in a container, as its program's name has a \"=\"");
	if (!contained && chdir(folder))
		problem = must_format("cannot enter %.400s: %s", folder,
				      strerror(errno));
	if (!contained && !problem) {
		env_array_overwrite(env, "PWD", folder);
		problem = find_on_node(spawn, app, folder, *env, &argv.each[0]);
	}
	step_replace_argv(step, task, &argv);
	texts_clear(&argv);
	free(folder);
	return problem;
}

struct newborn newborn_prepare(const struct step *step, uint32_t task,
			       char ***env)
{
	struct newborn newborn = { 0 };
	const struct spawn_app *app = NULL;
	struct spawn spawn;

	if (spawn_from_text(step->ticket.spawn_text, &spawn))
		app = spawn_app_of(&spawn, step->ranks[task]);
	if (app) {
		forget_launch(*env);
		keep_to_gpus(env, spawn.gpus);
		for (uint32_t i = 0; i < app->edits.count; i++)
			if (!is_for_slurm(app->edits.each[i]))
				edit_variable(env, app->edits.each[i]);
		bind_to_idle_cpus(&(struct cpu_claim){
			.job_id = step->job_id,
			.step_id = step->step_id,
			.task = task,
			.task_count = step->task_count,
			.cpus_each = spawn.bound_cpus,
		});
		newborn.is_of_mpi = spawn_is_of_mpi(&spawn);
		newborn.problem = set_program(step, task, &spawn, app, env);
	} else {
		newborn.problem = must_strdup("got a malformed request");
	}
	spawn_clear(&spawn);
	return newborn;
}

/* Waiting for the answer keeps a short task from ending before its server. */
void newborn_report(const struct newborn *newborn, int fd)
{
	char byte = '\0';

	if (newborn->problem)
		dprintf(fd, "cmd=newborn error_msg=%s\n",
			report_make(REPORT_FATAL, 1, "%s", newborn->problem)
				.text);
	else if (!newborn->is_of_mpi)
		dprintf(fd, "cmd=newborn\n");
	else
		return;
	while (byte != '\n' && read(fd, &byte, 1) == 1)
		continue;
	if (newborn->problem)
		_exit(EXIT_NOT_FOUND);
}

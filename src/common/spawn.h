/*
 * A request to start ranks as a new step. It goes from the caller's server to
 * its hub, to the new step's srun, and from there to each of its nodes.
 */
#ifndef WIREUP_SPAWN_REQUEST_H
#define WIREUP_SPAWN_REQUEST_H

#include "common/texts.h"

enum {
	/* A request, as it is encoded. */
	SPAWN_SIZE_MAX = 1024 * 1024,
	SPAWN_RANKS_MAX = 16 * 1024 * 1024,
};

#define SPAWN_TOO_LARGE "its arguments and variables pass the limit of 1 MiB"

/* The first letter of a change to the environment. */
enum env_edit {
	ENV_SET = 's',
	/* Leaves a value that is there. */
	ENV_DEFAULT = 'd',
	ENV_UNSET = 'u',
	ENV_PREPEND = 'p',
	ENV_APPEND = 'a',
};

enum spawn_result {
	SPAWN_OK,
	SPAWN_INVALID,
	/* The allocation lacks the hosts or the room. */
	SPAWN_IMPOSSIBLE,
	SPAWN_FAILED,
	SPAWN_RESULT_COUNT,
};

/* A string that was not given is NULL. */
struct spawn_app {
	uint32_t count;
	struct texts argv;
	/* Each is an enum env_edit, a list's separator, and NAME=VALUE. */
	struct texts edits;
	/* "n1,n2:4" */
	char *hosts;
	/* The caller's server reads it into `hosts`, and sends it no further.
	 */
	char *host_file;
	char *wdir;
	/* Folders, with colons. */
	char *path;
};

/* It owns all that it points to. Zeroed is empty. */
struct spawn {
	struct spawn_app *apps;
	uint32_t app_count;
	/* Keys and values in turn, for the children's PMI store. */
	struct texts preputs;
	/* The caller's working folder. */
	char *home;
	/* Why its front could not read it all, or NULL. Not its own. */
	const char *flaw;

	/* The caller's server fills in the rest. */
	uint32_t parent_step, parent_rank;
	/* Of the children's failures, only an abort ends the caller's step. */
	bool parent_survives;
	/* The CPUs that the caller is bound to; 0 if it has all the job's. */
	uint32_t bound_cpus;
	/* The caller's SLURM_STEP_GPUS. */
	char *gpus;
	/* The words that start a program in the caller's container. */
	struct texts wrapper;

	/* From the hub: Slurm or Pyxis puts the tasks in a container. */
	bool is_contained;
};

/* Lasts until the next is added. */
struct spawn_app *spawn_add_app(struct spawn *spawn);
/* Replaces one of its strings with a copy, or with NULL for an empty one. */
void spawn_set(char **field, const char *text);
/* Takes NAME=VALUE. */
void spawn_app_setenv(struct spawn_app *app, const char *entry);
/* Takes one on each line. */
void spawn_app_setenv_lines(struct spawn_app *app, const char *lines);
void spawn_clear(struct spawn *spawn);

/* What is wrong with it, or NULL. */
const char *spawn_check(const struct spawn *spawn);
uint32_t spawn_rank_count(const struct spawn *spawn);
/* NULL for a rank that it lacks. */
const struct spawn_app *spawn_app_of(const struct spawn *spawn, uint32_t rank);
/* Where its ranks run. The caller frees it. */
char *spawn_app_folder(const struct spawn *spawn, const struct spawn_app *app);
/* An MPI library goes on to wait for its children, which must initialize. */
bool spawn_is_of_mpi(const struct spawn *spawn);

void spawn_encode(const struct spawn *spawn, struct blob *blob);
/* False unless it is whole and passes the check. It needs clearing anyway. */
bool spawn_decode(struct reader bytes, struct spawn *spawn);
/* The same for the text that travels in a launch's environment. */
char *spawn_to_text(struct reader encoded);
bool spawn_from_text(const char *text, struct spawn *spawn);

#endif

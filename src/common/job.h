/* What the plugin tells its server about the step, once, as it starts it. */
#ifndef WIREUP_JOB_H
#define WIREUP_JOB_H

#include "common/layout.h"
#include "common/rankset.h"
#include "common/spawn.h"

/* The server is run as: wireup-server UID GID [GROUP...], with these open. */
enum {
	SERVER_FD_PLUGIN = 3,
	SERVER_FD_JOB,
	SERVER_FD_PMIX_LISTENER,
	/* The tasks' mount namespace, if any task has started. */
	SERVER_FD_MOUNTS,
	/*
	 * Then the other end of each local task's PMI_FD. The numbers between
	 * stay free for libpmix, whose select() cannot watch high ones.
	 */
	SERVER_FD_FIRST_CHANNEL = 32,
};

enum {
	/* The most that Linux can be built for. */
	CPUS_MAX = 8192
};

/*
 * The PMIx namespace of a step's ranks, which is also their PMI store's name.
 */
#define NAMESPACE_FORMAT "wireup.%u.%u"
/* That of its servers, in which a server's rank is its node. */
#define SERVER_NAMESPACE_FORMAT NAMESPACE_FORMAT ".servers"

struct job {
	uint32_t job_id, step_id;
	uint32_t node;
	uint32_t silence_limit_s;
	/* The ranks that the allocation has room for; at least the step's. */
	uint32_t universe_size;
	/* The protocols that ranks may not speak: a set of enum offer. */
	uint32_t withheld;
	/* A failure does not end this step, so waiting ranks get an error. */
	bool spared;
	bool tracing;
	/* WIREUP_FORWARD: ranks' input and output can be followed. */
	bool forwarding;
	/* srun's standard input is /dev/null. */
	bool null_input;
	/* A dead rank does not end the step: the others are told of it. */
	bool surviving;
	/* A folder for the server to make, whose name nobody can guess. */
	const char *scratch;
	const char *working_dir;
	/*
	 * This node's command line, and the text of --multi-prog's file or "".
	 */
	const char *command;
	const char *multi_prog;
	/* The command's words, if that at `runtime_word` makes a container. */
	struct texts container_command;
	uint32_t runtime_word;
	/* NULL unless the step was spawned. Only the text is encoded. */
	const char *spawn_text;
	struct spawn *spawn;
	/* The first rank of each component of a heterogeneous step. */
	uint32_t component_count;
	uint32_t *component_starts;
	/* By local task; 0 for one that ended before it had a channel. */
	uint32_t task_count;
	uint32_t *pids;
	/* By local task: those that Slurm bound it to. Empty if unknown. */
	struct rankset *cpus;
	struct layout layout;
};

/* Encodes all but the layout, which the caller appends. */
void job_encode(const struct job *job, struct blob *blob);
/*
 * Returns what is wrong, or NULL. Strings point into `bytes`. The job needs
 * job_clear() either way.
 */
const char *job_decode(struct reader bytes, struct job *job);
void job_clear(struct job *job);

#endif

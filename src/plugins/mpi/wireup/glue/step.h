/* The step as one slurmstepd knows it, and what the node side asks of Slurm. */
#ifndef WIREUP_STEP_H
#define WIREUP_STEP_H

#include <sys/types.h>

#include "common/job.h"
#include "glue/settings.h"
#include "glue/ticket.h"

/* Constant once made. Numbers count across a heterogeneous step. */
struct step {
	uint32_t job_id, step_id;
	uint32_t node, node_count;
	uint32_t rank_count;
	const char *node_name;
	/* By local task. */
	const uint32_t *ranks;
	uint32_t task_count;
	/* A one-task step or a --pty shell, which no failure of its own ends.
	 */
	bool spared;
	/* --wait-for-children: a task outlasts its first process. */
	bool waits_for_children;

	uid_t uid;
	gid_t gid;
	const gid_t *groups;
	int group_count;

	char *inquiry_socket, *scratch;
	struct ticket ticket;
	struct sockaddr_storage srun_address;
	/* With the user's changes, and a line for each that is ignored. */
	struct settings settings;
	struct blob *complaints;
	struct port_plan node_ports, rank_ports;
	struct attachment attachment;
	/* For ranks to listen on; "" if none is known. */
	char own_host[INET6_ADDRSTRLEN];
	/* As in slurm.conf, where it may be a name; or NULL. */
	char *node_addr;
	/* With other nodes. At most one node of such a host lacks this. */
	bool may_share_host;
	struct slurm_view *slurm;
};

/*
 * Takes Slurm's step record. Logs why, and returns NULL, if it makes no sense.
 */
struct step *step_create(const void *slurm_record, char **env);
void step_destroy(struct step *step);
/* Encodes the server's job. */
struct blob *step_describe(const struct step *step, uint32_t *pids,
			   struct rankset *cpus);

/* Lasts until the next call. */
const char *step_node_name(const struct step *step, uint32_t node);
bool step_node_address(const struct step *step, uint32_t node,
		       struct sockaddr_storage *address);

/* Whether it is the first of the step, or of its component. */
bool step_task_is_first(const struct step *step, uint32_t task);
char *const *step_task_argv(const struct step *step, uint32_t task);
/* Only in the forked task, whose copy of Slurm's record it changes. */
void step_replace_argv(const struct step *step, uint32_t task,
		       const struct texts *argv);
/* False until slurmstepd has reaped the task. */
bool step_task_status(const struct step *step, uint32_t task, int *wait_status);
/* Whether scancel, the time limit or the like has told the tasks to end. */
bool step_was_cancelled(const struct step *step);

/*
 * Where Slurm binds tasks, binds the calling thread, and so what it starts, to
 * all the job's CPUs on this node.
 */
void step_bind_to_job_cpus(const struct step *step);

/* Signals all that the tasks have started, and returns how many that was. */
int step_signal_descendants(const struct step *step, int signal);
/* Kills the tasks and all else. */
void step_kill_tasks(const struct step *step);
/* Has slurmctld kill the step, or this component of it. Blocks. */
void step_cancel(const struct step *step);

/* One line in slurmd's log. */
void log_for_admin(const char *text);
/* The same, and on the step's standard error, for when there is no hub. */
void log_for_user(const char *text);

#endif

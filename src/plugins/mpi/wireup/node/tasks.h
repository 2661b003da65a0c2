/*
 * Watches this node's tasks: their start, their first word on PMI_FD and their
 * end. Slurm has no hook for any of these, so each task checks in before it
 * runs. Nothing here reads what a rank has written.
 */
#ifndef WIREUP_TASKS_H
#define WIREUP_TASKS_H

#include "common/loop.h"
#include "glue/step.h"
#include "node/diversion.h"

struct tasks;

struct tasks_setup {
	struct loop *loop;
	const struct step *step;
	void *owner;
	/* All have checked in, or have ended without doing so. */
	void (*all_present)(void *owner);
	void (*spoke)(void *owner);
	void (*exited)(void *owner, uint32_t task, int wait_status);
};

/* NULL when descriptors run out. */
struct tasks *tasks_create(const struct tasks_setup *setup);
void tasks_destroy(struct tasks *tasks);

/* Runs in the forked task. */
bool tasks_check_in(const struct tasks *tasks, uint32_t task, int channel,
		    const struct diversion *diversion);

bool tasks_are_present(const struct tasks *tasks);
bool tasks_have_exited(const struct tasks *tasks);
/* False while the task runs. */
bool tasks_status(const struct tasks *tasks, uint32_t task, int *wait_status);
/* The signal that killed every task, or 0. */
int tasks_common_signal(const struct tasks *tasks);
/* 0 and -1 for a task that has not checked in. */
pid_t tasks_pid(const struct tasks *tasks, uint32_t task);
int tasks_channel(const struct tasks *tasks, uint32_t task);
/* Those that it started on; empty before its check-in. The tasks own it. */
struct rankset tasks_cpus(const struct tasks *tasks, uint32_t task);
/* The /proc/PID/cgroup with which a task started; empty if none has. */
const char *tasks_cgroups(const struct tasks *tasks);
/* A task's mount namespace, from before any of the user's code ran; or -1. */
int tasks_mounts(const struct tasks *tasks);
void tasks_signal(const struct tasks *tasks, int signal);

/* For the server of a forwarded step: see ends.h. Root only holds them. */
size_t tasks_end_count(const struct tasks *tasks);
void tasks_list_ends(const struct tasks *tasks, int *fds);
void tasks_close_ends(struct tasks *tasks);

/*
 * While listening, `spoke` is called once for each channel with unread bytes.
 */
void tasks_listen(struct tasks *tasks, bool listening);
void tasks_close_channels(struct tasks *tasks);
/* slurmstepd has reaped all that it started: reports every exit now. */
void tasks_finish(struct tasks *tasks);

#endif

/*
 * Where this node's ranks stand, and which of their ends are failures.
 *
 * A task may run several programs in turn. They are counted from 1, for each
 * protocol, and a rank's nth program deals with the other ranks' nth.
 */
#ifndef WIREUP_ROSTER_H
#define WIREUP_ROSTER_H

#include "common/collective.h"
#include "common/insight.h"
#include "common/job.h"
#include "common/loop.h"
#include "server/death.h"

struct roster;

struct roster_setup {
	const struct job *job;
	struct loop *loop;
	void *owner;
	bool (*report)(void *owner, const struct report *report);
	void (*joined)(void *owner, uint32_t rank);
	/* A rank has ended in some way, so a wait may now be in vain. */
	void (*changed)(void *owner);
	/* The task has ended, and slurmstepd has yet to notice. */
	bool (*awaits_reaping)(void *owner, uint32_t task);
};

struct roster *roster_create(const struct roster_setup *setup);
void roster_destroy(struct roster *roster);

/* Starts the task's next program, and returns its number. */
uint32_t roster_init(struct roster *roster, uint32_t task,
		     enum protocol protocol);
void roster_finalize(struct roster *roster, uint32_t task,
		     enum protocol protocol);
void roster_abort(struct roster *roster, uint32_t task, enum protocol protocol,
		  int code, const char *message);
/* The program is gone. Unless it has finalized or aborted, that is a death. */
void roster_lose(struct roster *roster, uint32_t task, enum protocol protocol);
void roster_task_exited(struct roster *roster, uint32_t task, int wait_status);

/* It is about to be killed on request, which the step survives in any case. */
void roster_condemn(struct roster *roster, uint32_t task);
/* Another node's rank. */
void roster_hear_of_death(struct roster *roster, const struct death *death);
/* The step's survived deaths, as they became known here; NULL past the last. */
const struct death *roster_death(const struct roster *roster, uint32_t index);

/* Whether it has died, and not by a signal that was to end the whole step. */
bool roster_is_excused(const struct roster *roster, uint32_t task);
/* False while the task runs. */
bool roster_exit_status(const struct roster *roster, uint32_t task,
			int *wait_status);
/* The task's latest program, or 0. */
uint32_t roster_program(const struct roster *roster, uint32_t task,
			enum protocol protocol);
/* Of whichever protocol has come furthest. */
enum standing roster_standing(const struct roster *roster, uint32_t task);
/* Between init and the program's end. */
bool roster_is_active(const struct roster *roster, uint32_t task,
		      enum protocol protocol);
bool roster_has_active(const struct roster *roster);
/* Whether the task has left that program, or will never start it. */
bool roster_is_past(const struct roster *roster, uint32_t task,
		    enum protocol protocol, uint32_t program);
bool roster_all_are_past(const struct roster *roster, enum protocol protocol,
			 uint32_t program);
/* All tasks have exited, and every failure among them has been reported. */
bool roster_is_settled(const struct roster *roster);

/*
 * For one who needs a task in a program: why that is in vain, or NULL. The
 * report lasts until the next call.
 */
const struct report *roster_why_absent(struct roster *roster, uint32_t task,
				       enum protocol protocol,
				       uint32_t program);
/* The same for a collective: any local member, or any whose death is known. */
const struct report *roster_find_absent(struct roster *roster,
					const struct subject *subject);

#endif

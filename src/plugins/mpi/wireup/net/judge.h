/* Picks, from all nodes' reports, the one message and the one exit code. */
#ifndef WIREUP_JUDGE_H
#define WIREUP_JUDGE_H

#include "common/loop.h"
#include "common/wire.h"

struct judge;

struct judge_setup {
	struct loop *loop;
	/* How long Slurm may take to end a step that it has cancelled. */
	uint32_t cancel_patience_ms;
	void *owner;
	void (*tell_user)(void *owner, const char *text);
	bool (*all_died_by)(void *owner, int signal);
	/* At most once. */
	void (*end_step)(void *owner, const struct report *verdict,
			 uint32_t reporter);
};

struct judge *judge_create(const struct judge_setup *setup);
void judge_destroy(struct judge *judge);

void judge_hear(struct judge *judge, uint32_t node,
		const struct report *report);
/* A task has failed, which need not end the step. */
void judge_note_bad_exit(struct judge *judge, uint32_t node,
			 const struct report *exit);
/* All tasks have exited, and every report is in. */
void judge_finish(struct judge *judge);
/* The report that ended the step, or NULL. */
const struct report *judge_verdict(const struct judge *judge);
/* Also one that needed no verdict, since Slurm or the user killed the step. */
const struct report *judge_failure(const struct judge *judge);
bool judge_saw_bad_exit(const struct judge *judge);

#endif

#include "net/judge.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* Several nodes often notice one thing. */
	NOTICE_GAP_MS = 2000,
	/* For a node to say how the rank that it has lost ended. */
	SUSPECT_PATIENCE_MS = 600,
	/* For a signal that was sent to the whole step to reach all of it. */
	SIGNAL_PATIENCE_MS = 400,
	/* For srun --kill-on-bad-exit to have answered one. */
	BAD_EXIT_ECHO_MS = 3000,
};

struct judge {
	struct judge_setup setup;
	bool decided, warned_of_relaying;
	uint64_t next_notice_at;
	struct report last_notice;
	/* The first failure; final when the timer stops. */
	struct report first;
	uint32_t reporter;
	struct timer patience;
	/* The first task that failed, whether or not that ended the step. */
	struct report bad_exit;
	uint64_t bad_exit_at;
	/* What that comes to, if its signal kills all tasks. */
	struct report killing;
};

static void decide(void *owner)
{
	struct judge *judge = owner;
	const struct judge_setup *setup = &judge->setup;

	loop_cancel(setup->loop, &judge->patience);
	/* The user sent it, and srun tells of it as under --mpi=none. */
	if (judge->first.cause == CAUSE_SIGNAL &&
	    setup->all_died_by(setup->owner, judge->first.exit_code - 128))
		return;
	judge->decided = true;
	/*
	 * A fault that was told of as it happened may now have ended the step.
	 */
	if (strcmp(judge->first.text, judge->last_notice.text))
		setup->tell_user(setup->owner, judge->first.text);
	setup->end_step(setup->owner, &judge->first, judge->reporter);
}

struct judge *judge_create(const struct judge_setup *setup)
{
	struct judge *judge = must_calloc(1, sizeof(*judge));

	judge->setup = *setup;
	judge->patience = (struct timer){ .expired = decide, .owner = judge };
	return judge;
}

void judge_destroy(struct judge *judge)
{
	loop_cancel(judge->setup.loop, &judge->patience);
	free(judge);
}

/* Whatever else follows the first failure is only its consequence. */
static bool supersedes(const struct judge *judge, uint32_t node,
		       const struct report *report)
{
	if (judge->first.cause == CAUSE_CANCEL)
		return report->cause == CAUSE_ABORT;
	return judge->first.kind == REPORT_SUSPECT && node == judge->reporter &&
	       report->kind == REPORT_FATAL;
}

static uint32_t patience_for(const struct judge *judge,
			     const struct report *report)
{
	if (report->cause == CAUSE_CANCEL)
		return judge->setup.cancel_patience_ms;
	if (report->kind == REPORT_SUSPECT)
		return SUSPECT_PATIENCE_MS;
	return report->cause == CAUSE_SIGNAL ? SIGNAL_PATIENCE_MS : 0;
}

static bool is_echo_of_bad_exit(const struct judge *judge,
				const struct report *report)
{
	return report->cause == CAUSE_SIGNAL &&
	       report->exit_code == 128 + SIGTERM && judge->bad_exit_at &&
	       judge->bad_exit.exit_code != report->exit_code &&
	       now_ms() - judge->bad_exit_at < BAD_EXIT_ECHO_MS;
}

static void hear_failure(struct judge *judge, uint32_t node,
			 const struct report *report)
{
	uint32_t patience = patience_for(judge, report);

	if (timer_is_running(&judge->patience) &&
	    !supersedes(judge, node, report))
		return;
	judge->first =
		is_echo_of_bad_exit(judge, report) ? judge->bad_exit : *report;
	judge->reporter = node;
	if (patience)
		loop_after(judge->setup.loop, &judge->patience, patience);
	else
		decide(judge);
}

static bool is_news(struct judge *judge, const struct report *report)
{
	bool news;

	if (report->kind == REPORT_RELAYING) {
		news = !judge->warned_of_relaying;
		judge->warned_of_relaying = true;
		return news;
	}
	news = now_ms() >= judge->next_notice_at;
	if (news) {
		judge->next_notice_at = now_ms() + NOTICE_GAP_MS;
		judge->last_notice = *report;
	}
	return news;
}

void judge_hear(struct judge *judge, uint32_t node, const struct report *report)
{
	if (judge->decided)
		return;
	if (report->kind >= REPORT_SUSPECT)
		hear_failure(judge, node, report);
	else if (!timer_is_running(&judge->patience) && is_news(judge, report))
		judge->setup.tell_user(judge->setup.owner, report->text);
}

void judge_note_bad_exit(struct judge *judge, uint32_t node,
			 const struct report *exit)
{
	if (judge->bad_exit_at)
		return;
	judge->bad_exit = *exit;
	judge->bad_exit.culprit = node;
	judge->bad_exit_at = now_ms();
	judge->killing = report_make(REPORT_FATAL, exit->exit_code,
				     "all ranks were killed by signal %d",
				     exit->exit_code - 128);
}

void judge_finish(struct judge *judge)
{
	if (timer_is_running(&judge->patience) &&
	    judge->first.cause != CAUSE_CANCEL)
		decide(judge);
	loop_cancel(judge->setup.loop, &judge->patience);
}

const struct report *judge_verdict(const struct judge *judge)
{
	return judge->decided ? &judge->first : NULL;
}

const struct report *judge_failure(const struct judge *judge)
{
	const struct judge_setup *setup = &judge->setup;
	int signal = judge->bad_exit.exit_code - 128;

	if (judge->first.kind >= REPORT_SUSPECT)
		return &judge->first;
	return signal > 0 && setup->all_died_by(setup->owner, signal)
		       ? &judge->killing
		       : NULL;
}

bool judge_saw_bad_exit(const struct judge *judge)
{
	return judge->bad_exit_at;
}

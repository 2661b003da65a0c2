#include "node/verdict.h"

#include <signal.h>
#include <stdlib.h>

enum {
	/*
	 * After this, ranks add no more to the output that srun has yet to
	 * read.
	 */
	HOLD_AFTER_MS = 200,
	KILL_POLL_MS = 5,
	KILL_POLLS_MAX = 60,
	/*
	 * Without a hub: for our message to get out, since a cancel ends
	 * output.
	 */
	LONE_GRACE_MS = 1000,
	/* When there never was a hub, one node can speak for all. */
	FIRST_NODE_LEAD_MS = LONE_GRACE_MS + 1000,
	/* srun may be stopped, or out of reach. */
	HUB_PATIENCE_MS = 5000,
	/* Without a hub, the user's share of slurmd's log. */
	NOTICES_MAX = 10,
};

struct verdict {
	struct loop *loop;
	const struct step *step;
	const struct tasks *tasks;
	struct link *hub;
	bool logged, decided, held;
	int notice_count, kill_polls;
	/* While the timer runs, the hub has yet to answer this. */
	struct report fatal;
	struct timer hub_deadline, cancel, hold, kill;
};

static bool has_running_tasks(const struct verdict *verdict)
{
	return tasks_are_present(verdict->tasks) &&
	       !tasks_have_exited(verdict->tasks);
}

static void stop_tasks(void *owner)
{
	struct verdict *verdict = owner;

	if (!has_running_tasks(verdict))
		return;
	tasks_signal(verdict->tasks, SIGSTOP);
	step_signal_descendants(verdict->step, SIGSTOP);
}

/* Slurm sleeps for a second if anything is still dying after the last task. */
static void kill_tasks(void *owner)
{
	struct verdict *verdict = owner;

	if (tasks_have_exited(verdict->tasks))
		return;
	if (tasks_are_present(verdict->tasks)) {
		tasks_signal(verdict->tasks, SIGSTOP);
		if (!step_signal_descendants(verdict->step, SIGKILL) ||
		    verdict->kill_polls++ >= KILL_POLLS_MAX) {
			step_kill_tasks(verdict->step);
			return;
		}
	}
	loop_after(verdict->loop, &verdict->kill, KILL_POLL_MS);
}

static void cancel_step(void *owner)
{
	struct verdict *verdict = owner;

	step_cancel(verdict->step);
	kill_tasks(verdict);
}

static void act_alone(void *owner)
{
	struct verdict *verdict = owner;

	/* The hub lets a step be that has ended by itself in this way. */
	if (tasks_have_exited(verdict->tasks) &&
	    (verdict->fatal.cause == CAUSE_CANCEL ||
	     verdict->fatal.cause == CAUSE_SIGNAL))
		return;
	log_for_user(verdict->fatal.text);
	loop_after(verdict->loop, &verdict->cancel, LONE_GRACE_MS);
}

struct verdict *verdict_create(struct loop *loop, const struct step *step,
			       const struct tasks *tasks, struct link *hub)
{
	struct verdict *verdict = must_calloc(1, sizeof(*verdict));

	verdict->loop = loop;
	verdict->step = step;
	verdict->tasks = tasks;
	verdict->hub = hub;
	verdict->hub_deadline =
		(struct timer){ .expired = act_alone, .owner = verdict };
	verdict->cancel =
		(struct timer){ .expired = cancel_step, .owner = verdict };
	verdict->hold =
		(struct timer){ .expired = stop_tasks, .owner = verdict };
	verdict->kill =
		(struct timer){ .expired = kill_tasks, .owner = verdict };
	return verdict;
}

void verdict_destroy(struct verdict *verdict)
{
	loop_cancel(verdict->loop, &verdict->hub_deadline);
	loop_cancel(verdict->loop, &verdict->kill);
	loop_cancel(verdict->loop, &verdict->hold);
	if (timer_is_running(&verdict->cancel))
		step_cancel(verdict->step);
	loop_cancel(verdict->loop, &verdict->cancel);
	free(verdict);
}

void verdict_log(struct verdict *verdict, const struct report *report)
{
	if (!verdict->logged)
		log_for_admin(report->text);
	verdict->logged = true;
}

static void tell(struct verdict *verdict, const struct report *report)
{
	if (verdict->hub) {
		link_send_report(verdict->hub, FRAME_REPORT, NODE_HUB, report);
	} else if (report->kind < REPORT_SUSPECT &&
		   verdict->notice_count < NOTICES_MAX) {
		verdict->notice_count++;
		log_for_user(report->text);
	}
}

/* What Slurm or the user did to it, srun will say. */
static void tell_of_spared(struct verdict *verdict, struct report failure)
{
	if (failure.kind == REPORT_SUSPECT || failure.cause == CAUSE_CANCEL ||
	    failure.cause == CAUSE_SIGNAL)
		return;
	if (verdict->hub)
		verdict_log(verdict, &failure);
	failure.kind = REPORT_NOTICE;
	tell(verdict, &failure);
}

static void wait_for_hub(struct verdict *verdict)
{
	const struct step *step = verdict->step;
	uint32_t patience = verdict->hub ? HUB_PATIENCE_MS : 0;

	if (!step->ticket.hub_port && step->node)
		patience = FIRST_NODE_LEAD_MS;
	if (verdict->fatal.cause == CAUSE_CANCEL)
		patience += step->settings.cancel_patience_ms;
	loop_after(verdict->loop, &verdict->hub_deadline, patience);
}

/* Of the deaths in a step that goes on, srun tells when all share a cause. */
static bool is_needless(const struct verdict *verdict,
			const struct report *notice)
{
	return notice->cause == CAUSE_SURVIVED ||
	       notice->cause == CAUSE_SIGNAL ||
	       (verdict->step->settings.site.surviving &&
		step_was_cancelled(verdict->step));
}

void verdict_report(struct verdict *verdict, const struct report *report)
{
	struct report failure = *report;

	if (verdict->decided)
		return;
	if (report->kind < REPORT_SUSPECT) {
		if (!is_needless(verdict, report))
			tell(verdict, report);
		return;
	}
	if (failure.cause != CAUSE_ABORT && step_was_cancelled(verdict->step))
		failure.cause = CAUSE_CANCEL;
	if (verdict->step->spared) {
		tell_of_spared(verdict, failure);
		return;
	}
	tell(verdict, &failure);
	if (failure.kind == REPORT_SUSPECT)
		return;
	verdict->decided = failure.cause != CAUSE_CANCEL;
	if (verdict->decided || !timer_is_running(&verdict->hub_deadline)) {
		verdict->fatal = failure;
		wait_for_hub(verdict);
	}
}

void verdict_hold(struct verdict *verdict)
{
	verdict->decided = verdict->held = true;
	loop_cancel(verdict->loop, &verdict->hub_deadline);
	loop_after(verdict->loop, &verdict->hold, HOLD_AFTER_MS);
}

void verdict_carry_out(struct verdict *verdict)
{
	verdict_hold(verdict);
	loop_cancel(verdict->loop, &verdict->hold);
	loop_after(verdict->loop, &verdict->kill, 0);
}

void verdict_lose_hub(struct verdict *verdict)
{
	verdict->hub = NULL;
	if (verdict->held)
		verdict_carry_out(verdict);
	else if (timer_is_running(&verdict->hub_deadline))
		wait_for_hub(verdict);
}

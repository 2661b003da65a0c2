#include "node/verdict.h"

#include <stdlib.h>

enum {
	/* For the ranks' last output to reach srun, which drops it afterwards.
	 */
	KILL_GRACE_MS = 100,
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
	bool logged, decided;
	int notice_count;
	/* While the timer runs, the hub has yet to answer this. */
	struct report fatal;
	struct timer hub_deadline, kill;
};

static void kill_tasks(void *owner)
{
	struct verdict *verdict = owner;

	if (!tasks_are_present(verdict->tasks))
		loop_after(verdict->loop, &verdict->kill, KILL_GRACE_MS);
	else if (!tasks_have_exited(verdict->tasks))
		step_kill_tasks(verdict->step);
}

static void act_alone(void *owner)
{
	struct verdict *verdict = owner;

	log_for_user(verdict->fatal.text);
	step_cancel(verdict->step);
	verdict_carry_out(verdict);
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
	verdict->kill =
		(struct timer){ .expired = kill_tasks, .owner = verdict };
	return verdict;
}

void verdict_destroy(struct verdict *verdict)
{
	loop_cancel(verdict->loop, &verdict->hub_deadline);
	loop_cancel(verdict->loop, &verdict->kill);
	free(verdict);
}

void verdict_log(struct verdict *verdict, const struct report *report)
{
	if (!verdict->logged)
		log_for_admin(report->text);
	verdict->logged = true;
}

void verdict_report(struct verdict *verdict, const struct report *report)
{
	struct report told = *report;

	if (verdict->decided)
		return;
	if (report->kind == REPORT_FATAL && verdict->hub)
		verdict_log(verdict, report);
	if (report->kind == REPORT_FATAL && verdict->step->spared)
		told.kind = REPORT_NOTICE;
	if (verdict->hub)
		link_send_report(verdict->hub, FRAME_REPORT, NODE_HUB, &told);

	if (told.kind == REPORT_FATAL) {
		verdict->decided = true;
		verdict->fatal = told;
		loop_after(verdict->loop, &verdict->hub_deadline,
			   verdict->hub ? HUB_PATIENCE_MS : 0);
	} else if (!verdict->hub && verdict->notice_count < NOTICES_MAX) {
		verdict->notice_count++;
		log_for_user(told.text);
	}
}

void verdict_carry_out(struct verdict *verdict)
{
	verdict->decided = true;
	loop_cancel(verdict->loop, &verdict->hub_deadline);
	loop_after(verdict->loop, &verdict->kill, KILL_GRACE_MS);
}

void verdict_lose_hub(struct verdict *verdict)
{
	verdict->hub = NULL;
	if (!timer_is_running(&verdict->hub_deadline))
		return;
	if (tasks_have_exited(verdict->tasks))
		loop_cancel(verdict->loop, &verdict->hub_deadline);
	else
		loop_after(verdict->loop, &verdict->hub_deadline, 0);
}

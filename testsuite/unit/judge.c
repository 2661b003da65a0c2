#include <signal.h>
#include <sys/wait.h>

#include "net/judge.h"
#include "sockets.h"

struct court {
	struct judge *judge;
	int told, ended;
	bool all_were_signalled;
};

static void tell_user(void *owner, const char *text)
{
	((struct court *)owner)->told++;
}

static bool all_died_by(void *owner, int signal)
{
	return ((struct court *)owner)->all_were_signalled;
}

static void end_step(void *owner, const struct report *verdict,
		     uint32_t reporter)
{
	((struct court *)owner)->ended++;
}

static void open_court(struct court *court)
{
	*court = (struct court){ 0 };
	court->judge = judge_create(&(struct judge_setup){
		.loop = open_loop(),
		.cancel_patience_ms = 60000,
		.owner = court,
		.tell_user = tell_user,
		.all_died_by = all_died_by,
		.end_step = end_step,
	});
}

static struct report death(int code, int signal)
{
	return report_exit(0, "n", W_EXITCODE(code, signal), "");
}

static void hear(struct court *court, uint32_t node, struct report report)
{
	judge_hear(court->judge, node, &report);
}

/* Returns the verdict's exit code, or -1 if there is none. */
static int close_court(struct court *court)
{
	const struct report *verdict;
	int code;

	judge_finish(court->judge);
	verdict = judge_verdict(court->judge);
	code = verdict ? verdict->exit_code : -1;
	EXPECT(court->told == !!verdict && court->ended == !!verdict);
	judge_destroy(court->judge);
	close_loops();
	return code;
}

TEST(a_suspect_keeps_the_verdict_for_its_own_node)
{
	struct court court;

	open_court(&court);
	hear(&court, 1, report_make(REPORT_SUSPECT, 1, "lost"));
	hear(&court, 2, death(9, 0));
	hear(&court, 1, death(0, SIGSEGV));
	ck_assert_int_eq(close_court(&court), 128 + SIGSEGV);
}

TEST(a_signal_is_a_failure_unless_all_tasks_got_it)
{
	for (int all = 0; all < 2; all++) {
		struct court court;

		open_court(&court);
		court.all_were_signalled = all;
		hear(&court, 1, death(0, SIGUSR1));
		ck_assert_int_eq(close_court(&court), all ? -1 : 128 + SIGUSR1);
	}
}

TEST(only_an_abort_is_told_of_in_a_cancelled_step)
{
	for (int aborted = 0; aborted < 2; aborted++) {
		struct report cancelled = death(3, 0), later = death(4, 0);
		struct court court;

		cancelled.cause = CAUSE_CANCEL;
		later.cause = aborted ? CAUSE_ABORT : CAUSE_OTHER;
		open_court(&court);
		hear(&court, 1, cancelled);
		hear(&court, 2, later);
		ck_assert_int_eq(close_court(&court), aborted ? 4 : -1);
	}
}

TEST(a_bad_exit_is_blamed_only_for_the_sigterm_that_follows)
{
	static const int signals[] = { SIGTERM, SIGKILL, SIGSEGV };

	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct report exit = death(127, 0);
		struct court court;

		open_court(&court);
		judge_note_bad_exit(court.judge, 2, &exit);
		hear(&court, 1, death(0, signals[i]));
		ck_assert_int_eq(close_court(&court),
				 i ? 128 + signals[i] : 127);
	}
}

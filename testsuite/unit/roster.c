#include "server/roster.h"

#include <signal.h>
#include <sys/wait.h>

#include "sample_job.h"
#include "sockets.h"

/* Node n1, whose tasks 0 and 1 are ranks 2 and 3. */
static struct sample_job sample;
static struct roster *roster;
static struct report reports[4];
static uint32_t report_count, suspicions, changes, joins;
static bool is_zombie;
static uint32_t zombie_checks;

static bool on_report(void *owner, const struct report *report)
{
	EXPECT(report_count < COUNT_OF(reports));
	if (report->kind == REPORT_SUSPECT)
		suspicions++;
	else
		reports[report_count++] = *report;
	return true;
}

static void on_joined(void *owner, uint32_t rank)
{
	joins++;
}

static void on_changed(void *owner)
{
	changes++;
}

static bool awaits_reaping(void *owner, uint32_t task)
{
	zombie_checks++;
	return is_zombie;
}

/* Each test is a process, whose end frees these. */
static void open_roster(void)
{
	sample = sample_job_block(2, 2, 1);
	roster = roster_create(&(struct roster_setup){
		.job = &sample.job,
		.loop = open_loop(),
		.report = on_report,
		.joined = on_joined,
		.changed = on_changed,
		.awaits_reaping = awaits_reaping,
	});
}

static void exit_task(uint32_t task, int code)
{
	roster_task_exited(roster, task, W_EXITCODE(code, 0));
}

static const struct report *why_absent(uint32_t task, uint32_t program)
{
	return roster_why_absent(roster, task, PROTOCOL_PMI, program);
}

static void expect_fatal(const struct report *report, int exit_code,
			 const char *words)
{
	EXPECT(report);
	EXPECT_CONTAINS(report->text, words);
	EXPECT(report->kind == REPORT_FATAL && report->exit_code == exit_code);
}

TEST(ranks_that_finalize_or_never_start_are_no_failure)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_finalize(roster, 0, PROTOCOL_PMI);
	roster_lose(roster, 0, PROTOCOL_PMI);
	exit_task(0, 9);
	exit_task(0, 9);
	EXPECT(!roster_is_settled(roster));
	exit_task(1, 127);
	EXPECT(roster_is_settled(roster) && !report_count && changes);
}

TEST(a_death_is_reported_once_with_its_status_whichever_news_is_first)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMIX);
	roster_init(roster, 1, PROTOCOL_PMIX);
	roster_lose(roster, 0, PROTOCOL_PMIX);
	roster_task_exited(roster, 0, SIGSEGV);
	exit_task(1, 0);
	EXPECT(!roster_is_settled(roster));
	roster_lose(roster, 1, PROTOCOL_PMIX);
	EXPECT(roster_is_settled(roster) && report_count == 2);
	expect_fatal(&reports[0], 128 + SIGSEGV, "rank 2 on n1 was killed");
	expect_fatal(&reports[1], 1, "rank 3 on n1 exited with code 0");
}

TEST(deaths_are_reported_in_the_order_that_they_began)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMIX);
	roster_init(roster, 1, PROTOCOL_PMIX);
	roster_lose(roster, 1, PROTOCOL_PMIX);
	roster_lose(roster, 0, PROTOCOL_PMIX);
	exit_task(0, 99);
	EXPECT(!report_count);
	exit_task(1, 23);
	EXPECT(roster_is_settled(roster) && report_count == 2);
	expect_fatal(&reports[0], 23, "rank 3 on n1 exited with code 23");
}

TEST(a_finalize_that_is_seen_after_the_exit_still_counts)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMIX);
	exit_task(0, 0);
	exit_task(1, 0);
	roster_finalize(roster, 0, PROTOCOL_PMIX);
	EXPECT(roster_is_settled(roster) && !report_count);
}

TEST(half_of_a_deaths_news_is_enough_after_a_while)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_init(roster, 1, PROTOCOL_PMI);
	roster_lose(roster, 0, PROTOCOL_PMI);
	exit_task(1, 5);
	EXPECT(!why_absent(0, 1) && !why_absent(1, 1) && !report_count);
	RUN_UNTIL(report_count == 2);
	expect_fatal(&reports[0], 1, "in a script that still runs");
	expect_fatal(&reports[1], 5, "before it finalized");
	expect_fatal(why_absent(0, 1), 1, "rank 2 on n1 has failed");
	expect_fatal(why_absent(1, 1), 1, "rank 3 on n1 has failed");
}

static void lose_unreaped_task(void)
{
	open_roster();
	is_zombie = true;
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_lose(roster, 0, PROTOCOL_PMI);
}

TEST(an_unreaped_tasks_exit_is_waited_for)
{
	lose_unreaped_task();
	RUN_UNTIL(zombie_checks == 2);
	EXPECT(!report_count);
	exit_task(0, 5);
	EXPECT(report_count == 1);
	expect_fatal(&reports[0], 5, "before it finalized");
}

TEST(a_task_that_is_never_reaped_is_given_up)
{
	lose_unreaped_task();
	RUN_UNTIL(report_count == 1);
	expect_fatal(&reports[0], 1, "in a script that still runs");
}

TEST(a_lost_program_is_suspected_at_once)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_init(roster, 1, PROTOCOL_PMI);
	EXPECT(joins == 2);
	roster_finalize(roster, 0, PROTOCOL_PMI);
	roster_lose(roster, 0, PROTOCOL_PMI);
	EXPECT(!suspicions);
	roster_lose(roster, 1, PROTOCOL_PMI);
	EXPECT(suspicions == 1 && !report_count);
}

TEST(an_abort_keeps_its_code_and_is_not_also_a_death)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_abort(roster, 0, PROTOCOL_PMI, 0, "no input");
	roster_lose(roster, 0, PROTOCOL_PMI);
	exit_task(0, 1);
	exit_task(1, 0);
	EXPECT(roster_is_settled(roster) && report_count == 1);
	expect_fatal(reports, 0, "rank 2 on n1 aborted with code 0: no input");
}

TEST(a_death_is_reported_before_the_abort_that_it_caused)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_init(roster, 1, PROTOCOL_PMI);
	roster_lose(roster, 1, PROTOCOL_PMI);
	roster_abort(roster, 0, PROTOCOL_PMI, 15, "");
	expect_fatal(&reports[0], 1, "rank 3");
	expect_fatal(&reports[1], 15, "rank 2");
}

TEST(programs_are_counted_for_each_task_and_protocol)
{
	open_roster();
	EXPECT(roster_init(roster, 0, PROTOCOL_PMI) == 1);
	EXPECT(!why_absent(0, 1) && !why_absent(1, 1));
	roster_finalize(roster, 0, PROTOCOL_PMI);
	EXPECT(why_absent(0, 1)->kind == REPORT_NOTICE && !why_absent(0, 2));
	EXPECT(roster_init(roster, 0, PROTOCOL_PMI) == 2);
	EXPECT(roster_init(roster, 0, PROTOCOL_PMIX) == 1);
	EXPECT(why_absent(0, 1) && !why_absent(0, 2));
	EXPECT(!roster_all_are_past(roster, PROTOCOL_PMI, 1));
	exit_task(1, 0);
	EXPECT(roster_all_are_past(roster, PROTOCOL_PMI, 1));
	EXPECT(!roster_all_are_past(roster, PROTOCOL_PMI, 2));
}

TEST(an_exit_before_init_matters_only_to_those_who_need_the_rank)
{
	struct rank_range members = { 0, 3 };
	struct subject subject = { PROTOCOL_PMI, 1, 0, { &members, 1 } };

	open_roster();
	exit_task(1, 127);
	EXPECT(!roster_find_absent(roster, &subject));
	members.count = 4;
	expect_fatal(roster_find_absent(roster, &subject), 127,
		     "rank 3 on n1 exited with code 127 before it initialized");
	EXPECT(!report_count);
}

static const struct report *find_absent(uint32_t rank, uint32_t program)
{
	struct rank_range range = { rank, 1 };

	return roster_find_absent(
		roster, &(struct subject){ PROTOCOL_PMI, program,
					   .members = { &range, 1 } });
}

TEST(a_condemned_ranks_death_is_survived_and_no_other)
{
	open_roster();
	roster_init(roster, 0, PROTOCOL_PMI);
	roster_init(roster, 1, PROTOCOL_PMI);
	roster_condemn(roster, 0);
	for (uint32_t task = 0; task < 2; task++) {
		roster_lose(roster, task, PROTOCOL_PMI);
		roster_task_exited(roster, task, W_EXITCODE(0, SIGKILL));
	}
	EXPECT(report_count == 2 && suspicions == 1);
	EXPECT(reports[0].kind == REPORT_NOTICE);
	expect_fatal(&reports[1], 128 + SIGKILL, "rank 3");
	EXPECT(roster_death(roster, 0)->rank == 2 && !roster_death(roster, 1));
	EXPECT(roster_is_excused(roster, 0) && !roster_is_excused(roster, 1));
	EXPECT(find_absent(2, 1)->cause == CAUSE_SURVIVED);
	EXPECT(find_absent(2, 2)->cause == CAUSE_SURVIVED);
}

TEST(another_nodes_dead_rank_is_absent_from_the_programs_that_it_misses)
{
	struct death death = { .rank = 1, .missed[PROTOCOL_PMI] = { 2, 2 } };

	open_roster();
	roster_hear_of_death(roster, &death);
	EXPECT(find_absent(1, 2)->cause == CAUSE_SURVIVED);
	EXPECT(!find_absent(1, 1) && !find_absent(1, 3) && !find_absent(0, 2));
}

#include "server/apps.h"

#include "harness.h"
#include "sample_job.h"

enum {
	RANKS = 8
};

static void expect_consistent(const struct apps *apps)
{
	for (uint32_t app = 0; app < apps->count; app++) {
		uint32_t size = 0;

		for (uint32_t rank = 0; rank < RANKS; rank++) {
			if (apps->app_of[rank] != app)
				continue;
			EXPECT(size || apps->each[app].leader == rank);
			EXPECT(apps->place_of[rank] == size++);
		}
		EXPECT(size && apps->each[app].size == size);
	}
}

/* `expected` is each rank's application, and then each one's command. */
static void expect_apps(struct sample_job sample, const char *expected)
{
	struct blob *text = blob_create();
	struct apps apps;

	apps_find(&apps, &sample.job);
	expect_consistent(&apps);
	for (uint32_t rank = 0; rank < RANKS; rank++)
		blob_print(text, "%u", apps.app_of[rank]);
	for (uint32_t app = 0; app < apps.count; app++)
		blob_print(text, "|%s",
			   apps.each[app].command ? apps.each[app].command
						  : "-");
	ck_assert_str_eq(blob_text(text), expected);
	blob_drop(text);
	apps_clear(&apps);
	sample_job_clear(&sample);
}

static void expect_file(const char *file, const char *expected)
{
	struct sample_job sample = sample_job_block(4, 2, 0);

	sample.job.multi_prog = file;
	expect_apps(sample, expected);
}

TEST(a_plain_step_is_one_application)
{
	expect_file("", "00000000|a.out -v");
}

TEST(multi_prog_lines_take_ranks_lists_ranges_and_a_star)
{
	expect_file("0 a\n1-7 b -x %t\n", "01111111|a|b -x %t");
	expect_file("7,1-2,4 a\n0 b\n* c", "10020220|a|b|c");
	expect_file("0-3 a\n4-4000000000 b\n", "00001111|a|b");
}

TEST(the_first_line_to_name_a_rank_has_it)
{
	expect_file("0-4 a\n2-3 b\n3-7 c\n* d\n", "00000111|a|c");
}

TEST(multi_prog_files_may_have_comments_blanks_and_crlf)
{
	expect_file("# 0 old\n\n \t\n  0-1\t a\n #2 b\n*   c\n\n",
		    "00111111|a|c");
	expect_file("# note\r\n\r\n0-1 a 1\r\n* b\r\n", "00111111|a 1|b");
}

TEST(a_continuation_line_names_no_ranks)
{
	struct sample_job sample = sample_job_block(4, 2, 0);
	struct apps apps;

	sample.job.multi_prog = "0 a -n \\\n5 \\\n6\n* b\n";
	apps_find(&apps, &sample.job);
	EXPECT(apps.count == 2 && apps.each[0].size == 1);
	apps_clear(&apps);
	sample_job_clear(&sample);
}

static void expect_components(uint32_t node, const char *expected)
{
	static const uint32_t starts[] = { 0, 2, 6 };
	struct sample_job sample = sample_job_block(4, 2, node);
	struct job *job = &sample.job;

	job->component_count = COUNT_OF(starts);
	job->component_starts =
		must_realloc(job->component_starts, sizeof(starts));
	memcpy(job->component_starts, starts, sizeof(starts));
	expect_apps(sample, expected);
}

TEST(each_component_is_an_application_whose_nodes_know_its_command)
{
	expect_components(0, "00111122|a.out -v|-|-");
	expect_components(2, "00111122|-|a.out -v|-");
	expect_components(3, "00111122|-|-|a.out -v");
}

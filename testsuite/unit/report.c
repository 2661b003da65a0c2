#include <signal.h>
#include <sys/wait.h>

#include "common/wire.h"
#include "harness.h"

static bool decode(uint32_t kind, uint32_t exit_code, struct reader text,
		   struct report *report)
{
	struct blob *encoded = blob_create();
	bool valid;

	blob_put_u32(encoded, kind);
	blob_put_u32(encoded, CAUSE_OTHER);
	blob_put_u32(encoded, NODE_HUB);
	blob_put_u32(encoded, exit_code);
	blob_put(encoded, text.data, text.size);
	valid = report_decode(blob_reader(encoded), report);
	blob_drop(encoded);
	return valid;
}

SEEDED_TEST(any_bytes_become_one_printable_line, 200)
{
	struct blob *text = random_blob(random_size(4UL * REPORT_TEXT_MAX));
	size_t length = text->size;
	struct report report;

	for (size_t i = 0; i < length; i++)
		text->data[i] += !text->data[i];
	blob_put_string(text, "");
	EXPECT(decode(REPORT_NOTICE, 1, blob_reader(text), &report));
	EXPECT(strlen(report.text) ==
	       (length < REPORT_TEXT_MAX ? length : REPORT_TEXT_MAX - 1));
	for (const char *c = report.text; *c; c++)
		EXPECT(*c >= ' ' && *c <= '~');
	blob_drop(text);
}

TEST(a_report_survives_encoding_and_is_no_format)
{
	struct report sent =
		report_make(REPORT_FATAL, 255, "%s", "a\nb\t%n\033[2J");
	struct blob *encoded = report_encode(&sent);
	struct report got;

	EXPECT(report_decode(blob_reader(encoded), &got));
	EXPECT(got.kind == REPORT_FATAL && got.exit_code == 255);
	ck_assert_str_eq(got.text, "a b %n?[2J");
	blob_drop(encoded);
}

TEST(a_malformed_report_is_refused)
{
	struct report report;

	EXPECT(!decode(REPORT_KINDS, 1, reader_of("a", 2), &report));
	EXPECT(!decode(REPORT_FATAL, 256, reader_of("a", 2), &report));
	EXPECT(!decode(REPORT_FATAL, 1, reader_of("a", 1), &report));
}

TEST(an_exit_is_reported_with_its_code_and_never_with_0)
{
	struct report failed = report_exit(5, "n1", W_EXITCODE(3, 0), "early");
	struct report clean = report_exit(5, "n1", 0, "early");
	struct report killed = report_exit(5, "n1", SIGKILL, "early");

	ck_assert_str_eq(failed.text, "rank 5 on n1 exited with code 3 early");
	EXPECT(failed.kind == REPORT_FATAL && failed.exit_code == 3);
	EXPECT(clean.exit_code == 1);
	EXPECT(killed.exit_code == 128 + SIGKILL);
	EXPECT_CONTAINS(killed.text, "signal 9");
}

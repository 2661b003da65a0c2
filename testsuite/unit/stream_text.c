/* Where streams meet descriptors and people: the spout, and whole lines. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "common/stream/lines.h"
#include "common/stream/spout.h"
#include "harness.h"

static void note_drained(void *owner, int error)
{
	*(int *)owner = error;
}

SEEDED_TEST(short_writes_queue_in_order, 10)
{
	struct blob *sent = random_blob(200 * 1000), *got = blob_create();
	struct reader rest = blob_reader(sent);
	struct loop *loop = loop_create();
	struct spout spout;
	int ends[2], error = -1;
	uint8_t bytes[9000];

	EXPECT(!pipe2(ends, O_NONBLOCK));
	EXPECT(fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0);
	spout_open(&spout, loop, ends[1], note_drained, &error);
	while (got->size < sent->size) {
		ssize_t size = read(ends[0], bytes, random_size(sizeof(bytes)));

		blob_put(got, bytes, size > 0 ? size : 0);
		if (rest.size && one_in(2))
			EXPECT(!spout_write(&spout, take_random_piece(&rest)));
		else
			loop_run(loop, false);
	}
	EXPECT(same_bytes(blob_reader(got), blob_reader(sent)));
	EXPECT(!spout_is_busy(&spout) && error <= 0);

	(void)signal(SIGPIPE, SIG_IGN);
	EXPECT(!spout_write(&spout, blob_reader(sent)));
	close(ends[0]);
	loop_run(loop, true);
	EXPECT(!spout_is_busy(&spout) && error == EPIPE);
	spout_close(&spout);
	loop_destroy(loop);
	blob_drop(sent);
	blob_drop(got);
}

static void expect_text(struct blob *text, const char *expected)
{
	blob_print(text, "%s", "");
	ck_assert_str_eq(blob_text(text), expected);
	blob_drop(text);
}

static struct fragment fragment_of(const char *bytes, uint64_t missed,
				   uint32_t flags)
{
	return (struct fragment){ .bytes = reader_of(bytes, strlen(bytes)),
				  .missed = missed,
				  .flags = flags };
}

SEEDED_TEST(lines_are_whole_however_the_bytes_are_cut, 50)
{
	struct reader rest = fragment_of("one\n\ntwo \x1b\r\nlast", 0, 0).bytes;
	struct lines lines = { .rank = 12 };
	struct blob *text = blob_create();

	while (rest.size) {
		struct fragment piece = { .bytes = take_random_piece(&rest) };

		EXPECT(!lines_take(&lines, &piece, text));
		EXPECT(!text->size || text->data[text->size - 1] == '\n');
	}
	lines_take(&lines, &(struct fragment){ .flags = FRAGMENT_LAST }, text);
	expect_text(text, "12: one\n12: \n12: two \x1b\r\n12: last\n");
}

TEST(the_lines_that_a_gap_breaks_count_as_missed)
{
	struct fragment before = fragment_of("a\nbr", 0, 0);
	struct fragment after = fragment_of("ken\nb\n", 100, FRAGMENT_LAST);
	struct blob *text = blob_create();
	struct lines lines = { 0 };

	EXPECT(!lines_take(&lines, &before, text));
	EXPECT(lines_take(&lines, &after, text) == 106);
	expect_text(text, "0: a\n0: b\n");
}

TEST(a_terminal_gets_no_control_characters)
{
	struct fragment fragment =
		fragment_of("\x1b[2J\ta\rb\x7f\xc2\x9b\xc2\xa9\r\n", 0, 0);
	struct lines lines = { .for_terminal = true };
	struct blob *text = blob_create();

	lines_take(&lines, &fragment, text);
	expect_text(text, "0: ^[[2J\ta^Mb^?<9B>\xc2\xa9\n");
}

TEST(a_line_without_end_is_broken)
{
	struct blob *zeros = blob_of_zeros(FRAGMENT_MAX), *text = blob_create();
	struct fragment fragment = { .bytes = blob_reader(zeros) };
	struct lines lines = { 0 };

	for (size_t size = 0; size <= LINE_SIZE_MAX; size += FRAGMENT_MAX) {
		EXPECT(!text->size);
		lines_take(&lines, &fragment, text);
	}
	EXPECT(text->size > LINE_SIZE_MAX && !lines.unfinished);
	blob_drop(zeros);
	blob_drop(text);
}

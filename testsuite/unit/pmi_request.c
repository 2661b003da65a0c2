#include "harness.h"
#include "server/pmi/request.h"

/* Lists the requests as "WIRE[key|value]...", a line each. */
static enum pmi_parse_result parse(struct reader bytes, struct blob *listing)
{
	enum pmi_parse_result result = PMI_NEED_MORE;
	struct pmi_input input = { 0 };
	struct pmi_request request;

	while (bytes.size && result == PMI_NEED_MORE) {
		pmi_input_add(&input, take_random_piece(&bytes));
		while ((result = pmi_input_next(&input, &request)) ==
		       PMI_PARSED) {
			blob_print(listing, "%d", request.wire);
			for (size_t i = 0; i < request.field_count; i++)
				blob_print(listing, "[%s|%s]",
					   request.fields[i].key,
					   request.fields[i].value);
			blob_print(listing, "\n");
		}
	}
	pmi_input_clear(&input);
	return result;
}

static void expect_requests(const char *text, const char *expected)
{
	struct blob *listing = blob_create();

	EXPECT(parse(reader_of(text, strlen(text)), listing) == PMI_NEED_MORE);
	ck_assert_str_eq(blob_text(listing), expected);
	blob_drop(listing);
}

static enum pmi_parse_result result_of(const void *bytes, size_t size)
{
	struct blob *listing = blob_create();
	enum pmi_parse_result result = parse(reader_of(bytes, size), listing);

	blob_drop(listing);
	return result;
}

SEEDED_TEST(pmi1_lines_split_into_words, 50)
{
	expect_requests("cmd=put  key=a=b\tvalue=x y=z \n",
			"1[cmd|put][key|a=b][value|x y=z ]\n");
	expect_requests("cmd=get key=\r\n\nendcmd\ncmd=unfinished",
			"1[cmd|get][key|]\n1\n1[endcmd|]\n");
}

SEEDED_TEST(pmi2_pairs_split_and_lose_their_escapes, 50)
{
	expect_requests("    22cmd=a;k=;;x;;;;y;;;e=;6     cmd=b;",
			"2[cmd|a][k|;x;;y;][e|]\n2[cmd|b]\n");
	expect_requests("    16cmd=a;k=x;y;e=z;", "2[cmd|a][k|x;y][e|z]\n");
}

SEEDED_TEST(the_wires_may_take_turns, 50)
{
	expect_requests("cmd=a\n    10cmd=b\n c=;cmd=d\n",
			"1[cmd|a]\n2[cmd|b\n c=]\n1[cmd|d]\n");
}

SEEDED_TEST(malformed_requests_are_refused, 20)
{
	static const char *const malformed[] = {
		"     5cmd=a",	"     4cmd;",	"      cmd=a;",
		"  6 6 cmd=a;", "6x    cmd=a;", "    -6cmd=a;",
	};

	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		EXPECT(result_of(malformed[i], strlen(malformed[i])) ==
		       PMI_MALFORMED);
	EXPECT(result_of("cmd=\0a\n", 7) == PMI_MALFORMED);
	EXPECT(result_of("     7cmd=\0a;", 13) == PMI_MALFORMED);
}

TEST(a_line_has_a_limit)
{
	char *line = must_calloc(PMI_REQUEST_MAX + 1, 1);

	memset(line, 'x', PMI_REQUEST_MAX + 1);
	EXPECT(result_of(line, PMI_REQUEST_MAX) == PMI_NEED_MORE);
	EXPECT(result_of(line, PMI_REQUEST_MAX + 1) == PMI_TOO_LONG);
	free(line);
}

SEEDED_TEST(any_value_survives_a_pmi2_reply, 200)
{
	struct pmi_reply reply = pmi_reply_start(PMI_WIRE_2, "c", "why");
	char value[20] = "", *expected;
	struct blob *bytes;

	for (uint32_t length = random_below(sizeof(value)); length--;)
		value[length] = ";;= \nx"[random_below(6)];
	pmi_reply_add(&reply, "value", value);
	pmi_reply_add_number(&reply, "n", UINT32_MAX);
	bytes = pmi_reply_finish(&reply);
	blob_put_string(bytes, "");
	expected = must_format(
		"2[cmd|c][rc|-1][errmsg|why][value|%s][n|4294967295]\n", value);
	expect_requests(blob_text(bytes), expected);
	free(expected);
	blob_drop(bytes);
}

SEEDED_TEST(a_pmi1_spawn_is_one_request_whose_values_keep_every_byte, 50)
{
	expect_requests(
		"mcmd=spawn\nexecname=a b\narg1= x\t\r\narg2=\narg3=one\n\nk=two\n"
		"argcnt=3\nendcmd\ncmd=next\nmcmd=\nendcmd\nmcmd=spawn\nendcmd",
		"1[mcmd|spawn][execname|a b][arg1| x\t\r][arg2|][arg3|one\n\nk=two]"
		"[argcnt|3]\n1[cmd|next]\n1[mcmd|]\n");
}

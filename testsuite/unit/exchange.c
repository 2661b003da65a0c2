/* One node of a large exchange, whose peers are played by the test. */
#include "common/exchange.h"
#include "common/collective.h"
#include "harness.h"
#include "sample_job.h"

/* In the ring of four, node 1 gets from nodes 2 and 3, and gives to 0 and 3. */
enum {
	NODES = 4,
	WORDS_MAX = 2,
};

struct stage {
	struct sample_job sample;
	struct tuning tuning;
	struct collectives *collectives;
	struct blob *heading;
	uint32_t sent[MESSAGE_FAIL + 1], reports;
	/* The result, or the failure's text. */
	char *outcome;
};

struct line {
	uint32_t node;
	enum message_type type;
	uint32_t word_count, words[WORDS_MAX];
	const char *data;
};

static void on_send(void *owner, uint32_t node, struct blob *message,
		    struct slice tail)
{
	struct stage *stage = owner;
	struct reader reader = blob_reader(message);

	EXPECT(node < NODES);
	EXPECT(!tail.size || tail.offset + tail.size <= tail.blob->size);
	stage->sent[take_u32(&reader)]++;
	if (!stage->heading)
		stage->heading =
			blob_from(reader.data, EXCHANGE_HEADING_SIZE - 4);
}

static const struct report *nobody_is_gone(void *owner, uint32_t node)
{
	return NULL;
}

static void on_awaiting(void *owner, uint32_t node)
{
	EXPECT(node < NODES);
}

static bool on_failing(void *owner, const struct report *why)
{
	((struct stage *)owner)->reports++;
	return true;
}

static void on_done(void *waiter, const struct outcome *outcome)
{
	struct stage *stage = waiter;

	EXPECT(!stage->outcome);
	stage->outcome = outcome->failure
				 ? must_strdup(outcome->failure->text)
				 : must_format("%.*s", (int)outcome->data.size,
					       outcome->data.data);
}

/* The node brings "bb". Its first message, a probe at least, shows the key. */
static void open_stage(struct stage *stage, uint32_t node)
{
	struct subject subject = { .members = rankset_of_all(NODES) };

	*stage = (struct stage){
		.sample = sample_job_block(NODES, 1, node),
		.tuning = { .tree_width = TREE_WIDTH, .piece_max = 2 },
	};
	stage->collectives = collectives_create(&(struct collectives_setup){
		.layout = &stage->sample.job.layout,
		.node = node,
		.tuning = &stage->tuning,
		.owner = stage,
		.send = on_send,
		.find_gone = nobody_is_gone,
		.awaiting = on_awaiting,
		.failing = on_failing,
	});
	collective_enter(stage->collectives, &subject, reader_of("bb", 2),
			 on_done, stage);
	rankset_clear(&subject.members);
	while (!stage->heading)
		collectives_tick(stage->collectives);
}

static void close_stage(struct stage *stage)
{
	collectives_destroy(stage->collectives);
	sample_job_clear(&stage->sample);
	blob_drop(stage->heading);
	free(stage->outcome);
}

static bool hear(struct stage *stage, struct line line)
{
	struct blob *message = blob_create();
	bool valid;

	blob_put_u32(message, line.type);
	blob_put(message, stage->heading->data, stage->heading->size);
	for (uint32_t i = 0; i < line.word_count; i++)
		blob_put_u32(message, line.words[i]);
	blob_put(message, line.data, line.data ? strlen(line.data) : 0);
	valid = collectives_receive(stage->collectives, line.node, message);
	blob_drop(message);
	return valid;
}

/* What node 1 hears, of which only the first must come before its pieces. */
static const struct line script[] = {
	{ 0, MESSAGE_SPREAD, 2, { 8, 1 }, NULL },
	{ 3, MESSAGE_PIECE, 2, { 5, 8 }, "dd" },
	{ 0, MESSAGE_WANT, 1, { 0 }, NULL },
	{ 2, MESSAGE_PIECE, 2, { 2, 5 }, "ccc" },
	{ 3, MESSAGE_WANT, 1, { 6 }, NULL },
	{ 3, MESSAGE_PIECE, 2, { 7, 8 }, "a" },
};

static void play(struct stage *stage, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		EXPECT(!stage->outcome && hear(stage, script[i]));
}

TEST(a_malformed_message_of_a_large_exchange_changes_nothing)
{
	static const struct {
		size_t after;
		struct line line;
	} cases[] = {
		{ 0, { 2, MESSAGE_SPREAD, 2, { 8, 1 }, NULL } },
		{ 0, { 0, MESSAGE_SPREAD, 1, { 8 }, NULL } },
		{ 0, { 0, MESSAGE_SPREAD, 2, { 0, 0 }, NULL } },
		{ 0, { 0, MESSAGE_SPREAD, 2, { 8, 7 }, NULL } },
		{ 0, { 0, MESSAGE_SPREAD, 2, { 8, UINT32_MAX }, NULL } },
		{ 0, { 0, MESSAGE_SPREAD, 2, { EXCHANGE_MAX + 1, 1 }, NULL } },
		{ 0, { 2, MESSAGE_PIECE, 2, { 2, 5 }, "ccc" } },
		{ 0, { 2, MESSAGE_SIZE, 1, { 1 }, NULL } },
		{ 1, { 0, MESSAGE_SPREAD, 2, { 8, 1 }, NULL } },
		{ 1, { 0, MESSAGE_DOWN, 0, { 0 }, "all" } },
		{ 1, { 2, MESSAGE_WANT, 1, { 3 }, NULL } },
		{ 1, { 0, MESSAGE_WANT, 0, { 0 }, NULL } },
		{ 1, { 0, MESSAGE_PIECE, 2, { 2, 5 }, "xxx" } },
		{ 1, { 2, MESSAGE_PIECE, 1, { 2 }, NULL } },
		{ 1, { 2, MESSAGE_PIECE, 2, { 1, 5 }, "xxxx" } },
		{ 1, { 2, MESSAGE_PIECE, 2, { 2, 5 }, "xxxx" } },
		{ 1, { 2, MESSAGE_PIECE, 2, { 2, 9 }, "x" } },
		{ 1, { 3, MESSAGE_PIECE, 2, { 5, 7 }, "xx" } },
		{ 1, { 3, MESSAGE_PIECE, 2, { 5, 8 }, "xxx" } },
		{ 1, { 3, MESSAGE_PIECE, 2, { UINT32_MAX, 8 }, "x" } },
		{ 2, { 2, MESSAGE_PIECE, 2, { 2, 4 }, "xx" } },
		{ 2, { 3, MESSAGE_PIECE, 2, { 5, 8 }, "xx" } },
		{ 3, { 0, MESSAGE_WANT, 1, { 0 }, NULL } },
		{ 4, { 2, MESSAGE_PIECE, 2, { 5, 5 }, NULL } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct stage stage;

		open_stage(&stage, 1);
		play(&stage, 0, cases[i].after);
		ck_assert_msg(!hear(&stage, cases[i].line), "case %zu", i);
		play(&stage, cases[i].after, COUNT_OF(script));
		ck_assert_str_eq(stage.outcome, "abbcccdd");
		close_stage(&stage);
	}
}

/* The sanitizers judge, and so does the check of each slice that is sent. */
SEEDED_TEST(peers_that_lie_make_a_node_touch_only_its_result, 2000)
{
	struct stage stage;

	open_stage(&stage, 1);
	for (int i = 0; i < 30; i++) {
		struct line line = script[random_below(COUNT_OF(script))];

		if (one_in(2))
			line.words[random_below(WORDS_MAX)] =
				one_in(9) ? UINT32_MAX : random_below(12);
		if (one_in(9))
			line.node = random_below(NODES);
		hear(&stage, line);
	}
	close_stage(&stage);
}

TEST(the_root_refuses_too_much_from_the_sizes_alone)
{
	for (uint32_t excess = 0; excess <= 1; excess++) {
		uint32_t sizes[] = { 0, 1000, EXCHANGE_MAX - 1004, 2 + excess };
		struct stage stage;

		open_stage(&stage, 0);
		for (uint32_t node = 1; node < NODES; node++)
			EXPECT(hear(&stage, (struct line){ node,
							   MESSAGE_SIZE,
							   1,
							   { sizes[node] },
							   NULL }));
		EXPECT(stage.reports == excess);
		EXPECT(stage.sent[MESSAGE_FAIL] == 3 * excess);
		EXPECT(stage.sent[MESSAGE_SPREAD] == 3 * !excess);
		if (excess)
			EXPECT_CONTAINS(stage.outcome, "limit of 2000 MiB");
		close_stage(&stage);
	}
}

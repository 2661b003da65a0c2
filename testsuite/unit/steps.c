/* Names and collectives among steps, with letters delivered in seeded order. */
#include "server/steps.h"

#include "harness.h"
#include "sample_steps.h"
#include "server/gather.h"
#include "server/names.h"

enum {
	RANKS = SAMPLE_STEPS * SAMPLE_NODES
};

struct reply {
	bool came, failed;
	enum name_result result;
	char text[64];
};

static struct loop *loop;
static struct sample_steps job;

static void open_job(void)
{
	loop = loop_create();
	sample_steps_open(&job, loop);
}

static void close_job(void)
{
	sample_steps_close(&job);
	loop_destroy(loop);
}

/* Ranks are numbered through all steps. */
static struct server *server_of(uint32_t rank)
{
	return job.steps[rank / SAMPLE_NODES].nodes[rank % SAMPLE_NODES].server;
}

static bool deliver_one(void)
{
	uint32_t first = random_below(SAMPLE_QUEUES);

	loop_run(loop, false);
	for (uint32_t i = 0; i < SAMPLE_QUEUES; i++)
		if (sample_steps_deliver(&job, (first + i) % SAMPLE_QUEUES))
			return true;
	return false;
}

static void deliver_some(void)
{
	for (size_t count = random_size(40); count; count--)
		deliver_one();
}

static void deliver_all(void)
{
	while (deliver_one())
		continue;
}

static const struct reply *await(const struct reply *reply)
{
	for (deliver_all(); !reply->came; deliver_all())
		loop_run(loop, true);
	return reply;
}

static void on_name(void *waiter, enum name_result result,
		    const struct name *found)
{
	struct reply *reply = waiter;

	EXPECT(!reply->came);
	*reply = (struct reply){ .came = true, .result = result };
	if (found)
		memcpy(reply->text, found->value.data, found->value.size);
}

static struct name_client client(uint32_t rank, struct reply *reply)
{
	*reply = (struct reply){ 0 };
	return (struct name_client){ server_of(rank), 0, PROTOCOL_PMIX, on_name,
				     reply };
}

static void publish(uint32_t rank, const char *key, enum name_life life,
		    struct reply *reply)
{
	struct name_client publisher = client(rank, reply);
	char text[] = { (char)('0' + rank), 0 };
	struct name name = name_of_text(key, text);

	name.life = life;
	names_publish(&publisher, name);
}

static uint32_t look_up(uint32_t rank, const char *key, enum search_kind kind,
			struct reply *reply)
{
	struct name_client seeker = client(rank, reply);

	return names_lookup(&seeker, (struct search){ { .key = key }, kind });
}

SEEDED_TEST(a_name_is_found_by_all_once_its_publisher_has_been_answered, 100)
{
	uint32_t publisher = random_below(RANKS);
	struct reply reply;

	open_job();
	look_up(random_below(RANKS), "k", SEARCH_NOW, &reply);
	EXPECT(await(&reply)->result == NAME_NOT_FOUND);
	publish(publisher, "k", LIFE_STEP, &reply);
	while (!reply.came)
		deliver_one();
	EXPECT(reply.result == NAME_OK);
	look_up(random_below(RANKS), "k", SEARCH_NOW, &reply);
	EXPECT(await(&reply)->text[0] == (char)('0' + publisher));
	close_job();
}

SEEDED_TEST(two_publishers_of_one_key_never_both_succeed, 200)
{
	struct reply first, second, found;
	uint32_t winners;

	open_job();
	publish(random_below(RANKS), "k", LIFE_STEP, &first);
	deliver_some();
	publish(random_below(RANKS), "k", LIFE_STEP, &second);
	winners = !await(&first)->result + !await(&second)->result;
	look_up(random_below(RANKS), "k", SEARCH_NOW, &found);
	EXPECT(winners == !await(&found)->result);
	close_job();
}

SEEDED_TEST(names_for_one_read_reach_exactly_one_reader_each, 200)
{
	struct reply published[RANKS], found[RANKS];
	uint32_t seen = 0, rank;

	open_job();
	for (uint32_t id = 1; id < SAMPLE_STEPS; id++)
		for (uint32_t other = 0; other < id; other++)
			sample_steps_introduce(&job.steps[id],
					       &job.steps[other]);
	for (rank = 0; rank < RANKS; rank++) {
		look_up(random_below(RANKS), "k", SEARCH_WAITING, &found[rank]);
		deliver_some();
		publish(rank, "k", LIFE_ONE_READ, &published[rank]);
		deliver_some();
	}
	for (rank = 0; rank < RANKS; rank++)
		seen |= 1U << (await(&found[rank])->text[0] - '0');
	EXPECT(seen == (1U << RANKS) - 1);
	close_job();
}

SEEDED_TEST(a_lookup_that_is_called_off_loses_no_name, 200)
{
	uint32_t seeker = random_below(RANKS), request;
	struct reply published, first, second;

	open_job();
	request = look_up(seeker, "k", SEARCH_WAITING, &first);
	publish(random_below(RANKS), "k", LIFE_ONE_READ, &published);
	deliver_some();
	names_call_off(server_of(seeker), request);
	await(&first);
	look_up(random_below(RANKS), "k", SEARCH_NOW, &second);
	EXPECT(!first.result + !await(&second)->result == 1);
	close_job();
}

/* As Open MPI's MPI_Comm_connect and MPI_Comm_accept do it. */
SEEDED_TEST(of_two_callers_at_a_port_the_one_that_is_read_is_answered, 300)
{
	const uint32_t ranks[] = { 0, 1 + random_below(2),
				   3 + random_below(3) };
	struct reply published[3], read[3];
	int stages[3] = { 0 };

	open_job();
	for (int left = 6; left; deliver_some()) {
		uint32_t i = random_below(3);

		if (stages[i] == 0)
			publish(ranks[i], i ? "p:1:connect" : "p:1:accept",
				LIFE_ONE_READ, &published[i]);
		else if (stages[i] == 1 && published[i].came)
			look_up(ranks[i], i ? "p:1:accept" : "p:1:connect",
				SEARCH_WAITING, &read[i]);
		else
			continue;
		stages[i]++;
		left--;
	}
	await(&read[0]);
	EXPECT(read[1].came != read[2].came);
	EXPECT(read[0].text[0] == (char)('0' + ranks[read[1].came ? 1 : 2]));
	close_job();
}

SEEDED_TEST(a_parent_and_its_child_need_no_survey, 20)
{
	struct reply published, found;

	open_job();
	sample_steps_introduce(&job.steps[0], &job.steps[1]);
	look_up(0, "k", SEARCH_WAITING, &found);
	deliver_some();
	publish(SAMPLE_NODES, "k", LIFE_ONE_READ, &published);
	deliver_all();
	EXPECT(found.came && found.result == NAME_OK);
	EXPECT(!job.steps[0].surveys && !job.steps[1].surveys);
	close_job();
}

SEEDED_TEST(a_step_that_ends_at_any_time_leaves_no_request_open, 200)
{
	struct reply theirs, own, found;

	open_job();
	publish(SAMPLE_NODES, "k", LIFE_STEP, &theirs);
	publish(0, "own", LIFE_STEP, &own);
	look_up(1, "k", SEARCH_NOW, &found);
	deliver_some();
	sample_step_end(&job.steps[1], REPORT_FATAL);
	deliver_all();
	EXPECT(own.came && own.result == NAME_OK && found.came);
	look_up(1, "k", SEARCH_NOW, &found);
	EXPECT(await(&found)->result == NAME_NOT_FOUND);
	close_job();
}

SEEDED_TEST(nobody_waits_at_the_port_of_a_step_that_has_gone, 20)
{
	struct name_client publisher;
	struct reply reply, other;

	open_job();
	publisher = client(2, &reply);
	names_publish(&publisher, name_of_text("service", "p:2"));
	await(&reply);
	look_up(0, "service", SEARCH_NOW, &reply);
	ck_assert_str_eq(await(&reply)->text, "p:2");
	look_up(0, "p:2:accept", SEARCH_WAITING, &reply);
	look_up(0, "p:3:accept", SEARCH_WAITING, &other);
	deliver_some();
	sample_step_end(&job.steps[1], REPORT_NOTICE);
	deliver_all();
	EXPECT(reply.result == NAME_FORLORN && !other.came);
	close_job();
}

TEST(a_rank_takes_its_own_names_along_and_leaves_the_others_to_be_replaced)
{
	struct reply reply;

	open_job();
	publish(0, "own", LIFE_RANK, &reply);
	await(&reply);
	publish(0, "left", LIFE_STEP, &reply);
	await(&reply);
	roster_finalize(server_of(0)->roster, 0, PROTOCOL_PMIX);
	deliver_all();
	look_up(1, "own", SEARCH_NOW, &reply);
	EXPECT(await(&reply)->result == NAME_NOT_FOUND);
	look_up(1, "left", SEARCH_NOW, &reply);
	ck_assert_str_eq(await(&reply)->text, "0");
	publish(2, "left", LIFE_STEP, &reply);
	EXPECT(await(&reply)->result == NAME_OK);
	look_up(1, "left", SEARCH_NOW, &reply);
	ck_assert_str_eq(await(&reply)->text, "2");
	close_job();
}

TEST(names_past_the_limits_are_refused)
{
	struct blob *bytes = blob_of_zeros(NAME_VALUE_MAX + 1);
	struct name name = { .label = { .key = "k", .range = RANGE_STEP },
			     .life = LIFE_ONE_READ,
			     .value = blob_reader(bytes) };
	struct name_client publisher;
	struct reply reply;
	uint32_t count = 0;

	open_job();
	publisher = client(0, &reply);
	names_publish(&publisher, name);
	EXPECT(await(&reply)->result == NAME_TOO_LARGE);
	name.value.size = 0;
	do {
		reply.came = false;
		names_publish(&publisher, name);
		await(&reply);
	} while (reply.result == NAME_OK && ++count <= NAMES_MAX);
	EXPECT(reply.result == NAME_NO_ROOM && count == NAMES_MAX);
	blob_drop(bytes);
	close_job();
}

static void on_gathered(void *waiter, const struct outcome *outcome)
{
	struct reply *reply = waiter;

	EXPECT(!reply->came);
	*reply = (struct reply){ .came = true, .failed = outcome->failure };
	if (!outcome->failure)
		memcpy(reply->text, outcome->data.data, outcome->data.size);
}

/* With all ranks of the first steps, each of which gives one letter. */
static struct gather *enter(uint32_t rank, uint32_t step_count,
			    enum assembly_effect effect, char first,
			    struct reply *reply)
{
	struct rank_range all = { 0, SAMPLE_NODES };
	struct delegation each[SAMPLE_STEPS + 1];
	struct assembly assembly = { .delegations = each, .count = step_count };
	char letter = (char)(first + rank);

	for (uint32_t id = 0; id < step_count; id++)
		each[id] = (struct delegation){ id, { &all, 1 } };
	*reply = (struct reply){ 0 };
	return gather_enter(server_of(rank), &assembly, effect,
			    reader_of(&letter, 1), on_gathered, reply);
}

SEEDED_TEST(collectives_that_overlap_are_matched_in_order, 200)
{
	struct reply replies[RANKS][2];
	uint32_t entered[RANKS] = { 0 };

	open_job();
	for (uint32_t left = 2 * RANKS; left;) {
		uint32_t rank = random_below(RANKS), round = entered[rank];

		if (round == 2)
			continue;
		enter(rank, SAMPLE_STEPS, EFFECT_NONE, round ? 'A' : 'a',
		      &replies[rank][round]);
		entered[rank]++;
		left--;
		deliver_some();
	}
	for (uint32_t rank = 0; rank < RANKS; rank++) {
		ck_assert_str_eq(await(&replies[rank][0])->text, "abcdef");
		ck_assert_str_eq(await(&replies[rank][1])->text, "ABCDEF");
	}
	close_job();
}

SEEDED_TEST(an_abandoned_collective_is_resumed, 50)
{
	struct reply replies[2 * SAMPLE_NODES];

	open_job();
	gather_abandon(enter(0, 2, EFFECT_NONE, 'a', replies));
	for (uint32_t rank = 1; rank < COUNT_OF(replies); rank++)
		enter(rank, 2, EFFECT_NONE, 'a', &replies[rank]);
	deliver_some();
	enter(0, 2, EFFECT_NONE, 'A', replies);
	for (uint32_t rank = 0; rank < COUNT_OF(replies); rank++)
		ck_assert_str_eq(await(&replies[rank])->text, "abcd");
	close_job();
}

/* Each has its error before the next enters. */
SEEDED_TEST(a_missing_member_fails_a_collective_for_latecomers_too, 3)
{
	struct report lost = report_make(REPORT_FATAL, 1, "lost");
	struct reply reply;

	for (int cause = 0; cause < 3; cause++) {
		open_job();
		if (cause == 0)
			roster_finalize(server_of(3)->roster, 0, PROTOCOL_PMIX);
		else if (cause == 1)
			office_lose(job.steps[1].office, (struct party){ 1, 1 },
				    &lost);
		else
			sample_step_end(&job.steps[1], REPORT_NOTICE);
		for (uint32_t rank = 0; rank < SAMPLE_NODES; rank++) {
			enter(rank, 2, EFFECT_NONE, 'a', &reply);
			EXPECT(await(&reply)->failed);
		}
		close_job();
	}
}

static void gather_two_steps(enum assembly_effect effect)
{
	struct reply replies[2 * SAMPLE_NODES];

	for (uint32_t rank = 0; rank < COUNT_OF(replies); rank++)
		enter(rank, 2, effect, 'a', &replies[rank]);
	for (uint32_t rank = 0; rank < COUNT_OF(replies); rank++)
		EXPECT(!await(&replies[rank])->failed);
}

SEEDED_TEST(a_failure_spreads_only_while_steps_are_bound, 40)
{
	const struct sample_step *own = &job.steps[0];
	uint32_t connects = random_below(3), parts = random_below(connects + 1);
	bool binds = !one_in(4), fails = !one_in(4);

	open_job();
	for (uint32_t i = 0; i < connects; i++)
		gather_two_steps(binds ? EFFECT_BINDS : EFFECT_CONNECTS);
	for (uint32_t i = 0; i < parts; i++)
		gather_two_steps(EFFECT_PARTS);
	EXPECT(connections_lead_to(own->connections, 1) == (connects > parts));
	EXPECT(connections_have_parted(own->connections, 1) ==
	       (connects && connects == parts));
	sample_step_end(&job.steps[1], fails ? REPORT_FATAL : REPORT_NOTICE);
	deliver_all();
	EXPECT((own->heard.kind == REPORT_FATAL) ==
	       (binds && fails && connects > parts));
	close_job();
}

static void on_described(void *waiter, const struct layout *layout)
{
	*(struct reply *)waiter =
		(struct reply){ .came = true, .failed = !layout };
}

TEST(only_this_jobs_running_steps_are_described)
{
	struct reply known = { 0 }, unknown = { 0 };
	const struct job *own;
	uint32_t step;

	open_job();
	own = server_of(0)->job;
	EXPECT(steps_parse_namespace(own, "wireup.7.2", &step) && step == 2);
	EXPECT(!steps_parse_namespace(own, "wireup.8.2", &step));
	EXPECT(!steps_parse_namespace(own, "wireup.7.02", &step));
	EXPECT(!steps_parse_namespace(own, "wireup.7.2.servers", &step));
	steps_describe(server_of(0), 2, on_described, &known);
	steps_describe(server_of(0), SAMPLE_STEPS, on_described, &unknown);
	EXPECT(!await(&known)->failed && await(&unknown)->failed);
	EXPECT(steps_layout(server_of(0), 2)->rank_count == SAMPLE_NODES);
	close_job();
}

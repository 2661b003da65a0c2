/*
 * Letters among the servers and hubs of three steps. The input is a series of
 * moves: any letter from any server or hub, a real request, an end, or time.
 */
#include "../unit/sample_steps.h"
#include "net/crier.h"
#include "server/gather.h"
#include "server/names.h"
#include "server/post.h"
#include "server/steps.h"
#include "target.h"
#include "virtual_loop.h"

enum move {
	MOVE_FORGE,
	MOVE_PUBLISH,
	MOVE_LOOK_UP,
	MOVE_ENTER,
	MOVE_DESCRIBE,
	MOVE_END,
	MOVE_WAIT,
	MOVE_COUNT,
};

enum {
	/* Letters that answer each other must come to rest before this. */
	DELIVERIES_MAX = 100000,
	MOVES_MAX = 64,
};

static void on_name(void *waiter, enum name_result result,
		    const struct name *found)
{
	assert(!found || !found->is_text ||
	       !found->value.data[found->value.size - 1]);
}

static void on_gathered(void *waiter, const struct outcome *outcome)
{
	blob_drop(blob_from(outcome->data.data, outcome->data.size));
}

static void on_described(void *waiter, const struct layout *layout)
{
	assert(!layout || layout->rank_count);
}

static struct party party_of(uint8_t choice)
{
	uint32_t node = choice / 4 % 4;

	return (struct party){ choice % 4, node == 3 ? NODE_HUB : node };
}

static void forge(struct sample_step *step, struct server *server,
		  struct reader *input)
{
	uint8_t choice = take_u8(input), type = take_u8(input);
	struct blob *body = take_copy(input, take_u8(input));

	if (choice & 16)
		office_send(step->office, party_of(choice), type, body);
	else
		post_send(server, party_of(choice), type, body);
}

static void enter(struct server *server, uint8_t choice)
{
	struct rank_range all = { 0, SAMPLE_NODES };
	struct delegation each[] = { { 0, { &all, 1 } }, { 1, { &all, 1 } } };
	struct assembly assembly = { .delegations = each, .count = 2 };

	if (server->job->step_id < assembly.count)
		gather_enter(server, &assembly, choice % 4,
			     reader_of("data", 4), on_gathered, NULL);
}

static void make_move(struct sample_steps *job, struct reader *input)
{
	uint8_t move = take_u8(input), who = take_u8(input);
	struct sample_step *step = &job->steps[who % SAMPLE_STEPS];
	struct server *server =
		step->nodes[who / SAMPLE_STEPS % SAMPLE_NODES].server;
	struct name_client client = { server, 0, PROTOCOL_PMIX, on_name, NULL };
	struct name name = name_of_text("k", "v");
	uint8_t choice = move / MOVE_COUNT;

	name.life = choice % LIFE_COUNT;
	switch ((enum move)(move % MOVE_COUNT)) {
	case MOVE_FORGE:
		forge(step, server, input);
		break;
	case MOVE_PUBLISH:
		names_publish(&client, name);
		break;
	case MOVE_LOOK_UP:
		names_lookup(&client,
			     (struct search){ name.label, choice % 2 });
		break;
	case MOVE_ENTER:
		enter(server, choice);
		break;
	case MOVE_DESCRIBE:
		steps_describe(server, choice % 4, on_described, NULL);
		break;
	case MOVE_END:
		sample_step_end(step,
				choice % 2 ? REPORT_FATAL : REPORT_NOTICE);
		break;
	default:
		loop_pass_time(server->loop, 500);
	}
}

static void deliver_all(struct sample_steps *job, struct loop *loop)
{
	uint32_t count = 0, before;

	do {
		before = count;
		loop_pass_time(loop, 0);
		for (uint32_t queue = 0; queue < SAMPLE_QUEUES; queue++)
			count += sample_steps_deliver(job, queue);
		assert(count < DELIVERIES_MAX);
	} while (count > before);
}

static void run(struct reader input)
{
	struct loop *loop = loop_create();
	struct sample_steps job;

	sample_steps_open(&job, loop);
	for (int i = 0; i < SAMPLE_STEPS; i++)
		crier_open(job.steps[i].office, job.steps[i].connections);
	for (int moves = 0; input.size && moves < MOVES_MAX; moves++) {
		make_move(&job, &input);
		deliver_all(&job, loop);
	}
	sample_steps_close(&job);
	loop_destroy(loop);
}

/* After a waiting lookup and half a collective. Takes over the body. */
static void save_forgery(enum letter_type type, struct blob *body)
{
	static const uint8_t opening[] = {
		MOVE_LOOK_UP + MOVE_COUNT, 0, MOVE_ENTER, 0, MOVE_DESCRIBE, 0
	};
	/* From a server to its hub, a hub to another, and a hub to a server. */
	static const uint8_t routes[][2] = { { 3, 12 }, { 1, 28 }, { 0, 16 } };

	for (size_t i = 0; i < COUNT_OF(routes); i++) {
		struct blob *seed = blob_from(opening, sizeof(opening));

		put_u8(seed, MOVE_FORGE);
		blob_put(seed, routes[i], 2);
		put_u8(seed, type);
		put_u8(seed, body->size);
		blob_put(seed, body->data, body->size);
		put_u8(seed, MOVE_WAIT);
		save_seed(seed);
	}
	blob_drop(body);
}

static void make_seeds(void)
{
	struct rank_range all = { 0, SAMPLE_NODES };
	struct delegation each[] = { { 0, { &all, 1 } }, { 1, { &all, 1 } } };
	struct assembly assembly = { .delegations = each, .count = 2 };
	struct name name = name_of_text("k", "v");
	struct blob *body;

	name.label.host = "n0";
	for (int type = LETTER_PUBLISH; type <= LETTER_BEQUEST; type++) {
		body = blob_create();
		if (type != LETTER_BEQUEST)
			blob_put_u32(body, 0);
		if (type == LETTER_NAME_RESULT)
			blob_put_u32(body, NAME_OK);
		name_encode(&name, body);
		save_forgery(type, body);
	}
	for (int type = LETTER_ENTER; type <= LETTER_BREAK_UP; type++) {
		body = blob_create();
		assembly_encode(&assembly, body);
		blob_put(body, (uint8_t[20]){ 0 }, 20);
		save_forgery(type, body);
	}
}

const struct target letters_target = { "letters", run, make_seeds };

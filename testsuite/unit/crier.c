#include "net/crier.h"

#include "sample_steps.h"
#include "server/post.h"
#include "sockets.h"

static struct sample_steps job;
static struct sample_step *const step = &job.steps[0];
static struct loop *loop;
static struct crier *crier;

/* By node. */
static struct hearing {
	uint32_t death_bytes;
	uint32_t losses, lost_node;
} heard[SAMPLE_NODES];

static void on_letter(void *owner, const struct letter *letter)
{
	struct hearing *hearing = owner;
	struct report why;

	if (letter->type == LETTER_DEATHS)
		hearing->death_bytes += letter->body.size;
	if (letter->type != LETTER_NODE_LOST)
		return;
	EXPECT(report_decode(letter->body, &why));
	hearing->losses++;
	hearing->lost_node = why.culprit;
}

static void open_job(void)
{
	loop = loop_create();
	sample_steps_open(&job, loop);
	crier = crier_open(step->office, step->connections);
	for (uint32_t node = 0; node < SAMPLE_NODES; node++) {
		heard[node] = (struct hearing){ 0 };
		post_listen(step->nodes[node].server,
			    &(struct post_listener){ .owner = &heard[node],
						     .letter = on_letter });
	}
}

static void close_job(void)
{
	sample_steps_close(&job);
	loop_destroy(loop);
}

static void deliver_some(uint32_t count)
{
	while (count--) {
		loop_run(loop, false);
		sample_steps_deliver(&job, random_below(SAMPLE_QUEUES));
	}
}

static void deliver_all(void)
{
	bool any;

	do {
		any = false;
		office_finish(step->office);
		for (uint32_t queue = 0; queue < SAMPLE_QUEUES; queue++)
			any |= sample_steps_deliver(&job, queue);
	} while (any);
}

static void tell_hub(uint32_t node, enum letter_type type, struct blob *body)
{
	struct server *server = step->nodes[node].server;

	post_send(server, post_own_hub(server), type, body);
}

static void accuse(uint32_t node, uint32_t other)
{
	struct report why = report_make(REPORT_NOTICE, 1, "silent");

	why.culprit = other;
	tell_hub(node, LETTER_NODE_LOST, report_encode(&why));
}

SEEDED_TEST(every_node_hears_each_death_once, 50)
{
	uint32_t sent = 0;

	open_job();
	for (uint32_t i = random_below(20); i--;) {
		struct blob *body = blob_create();
		struct death death = death_for_good(i);

		death_encode(&death, body);
		sent += body->size;
		tell_hub(random_below(SAMPLE_NODES), LETTER_DEATHS, body);
		deliver_some(random_below(40));
	}
	deliver_all();
	for (uint32_t node = 0; node < SAMPLE_NODES; node++)
		EXPECT(heard[node].death_bytes == sent);
	close_job();
}

SEEDED_TEST(of_two_nodes_that_accuse_each_other_one_is_lost, 50)
{
	open_job();
	accuse(0, 1);
	accuse(1, 0);
	deliver_some(100);
	deliver_all();
	EXPECT(heard[0].losses == 1 && heard[1].losses == 1);
	EXPECT(heard[0].lost_node == heard[1].lost_node);
	EXPECT(step->heard.culprit == heard[0].lost_node);
	close_job();
}

SEEDED_TEST(a_step_has_survived_if_some_died_and_the_rest_succeeded, 100)
{
	enum {
		SUCCEEDED,
		EXCUSED,
		FAILED,
		FATES
	};
	uint32_t counts[FATES] = { 0 };

	open_job();
	for (uint32_t node = 0; node < SAMPLE_NODES; node++) {
		struct blob *body = blob_create();
		uint32_t fate = random_below(FATES);

		counts[fate]++;
		blob_put_u32(body, one_in(2));
		for (uint32_t each = 0; each < FATES; each++)
			blob_put_u32(body, each == fate);
		tell_hub(node, LETTER_TALLY, body);
	}
	deliver_all();
	EXPECT(crier_has_survived(crier) ==
	       (counts[SUCCEEDED] && counts[EXCUSED] && !counts[FAILED]));
	close_job();
}

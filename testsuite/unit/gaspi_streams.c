#include "gaspi/queue.h"
#include "gaspi_mirror.h"
#include "harness.h"

#define TRANSFERS 24
#define AREA 70000
#define SOURCE_SIZE (2 * AREA)
#define STEPS_MAX 100000

static struct plan {
	bool reads;
	size_t from, size;
} plans[TRANSFERS];
static struct segment *segment;

static size_t area_of(int index)
{
	return SOURCE_SIZE + index * AREA;
}

static void open_with_source(void)
{
	mirror_open();
	segment = mirror_add_segment(3, area_of(TRANSFERS));
	for (size_t i = 0; i < SOURCE_SIZE; i++)
		segment->memory[i] = (char)(1 + i % 251);
}

static void take_random_step(void)
{
	switch (random_below(4)) {
	case 0:
		peers_flush(random_below(3));
		break;
	case 1:
		mirror_land_transfer(random_below(8));
		break;
	default:
		mirror_deliver_packet();
	}
}

static void settle(void)
{
	for (int step = 0; !mirror_is_quiet(); step++) {
		EXPECT(step < STEPS_MAX);
		take_random_step();
	}
}

static bool has_landed(int index)
{
	const char *area = segment->memory + area_of(index);

	return !memcmp(area, segment->memory + plans[index].from,
		       plans[index].size) &&
	       !area[plans[index].size];
}

static void post_transfer(int index)
{
	struct plan *plan = &plans[index];

	*plan = (struct plan){ one_in(3), random_below(AREA),
			       1 + random_size(AREA - 2) };
	if (plan->reads)
		mirror_post(RECORD_READ, segment, area_of(index), plan->from,
			    plan->size);
	else
		mirror_post(RECORD_WRITE, segment, plan->from, area_of(index),
			    plan->size);
	mirror_post(RECORD_NOTIFY, segment, 0, index, 0);
	peer_push(mirror.peer, random_below(3));
}

/* The peer may be lost at any step. Each op still ends, once. */
SEEDED_TEST(notifications_follow_their_data_and_ends_follow_both, 150)
{
	unsigned int posted = 0, notified = 0, ended = 0;
	int doom = one_in(3) ? (int)random_below(200) : -1;

	open_with_source();
	for (int step = 0; mirror.ended < 2 * TRANSFERS; step++) {
		EXPECT(step < STEPS_MAX);
		if (posted < TRANSFERS && one_in(3))
			post_transfer(posted++);
		take_random_step();
		if (step == doom)
			peer_lose(mirror.peer);
		for (; segment->board->notifications[notified]; notified++)
			EXPECT(plans[notified].reads || has_landed(notified));
		for (; !mirror.failed && ended < mirror.ended / 2; ended++)
			EXPECT(has_landed(ended) && ended < notified);
	}
	EXPECT(mirror.ended == 2 * TRANSFERS && !mirror.peer->unfinished);
	EXPECT(doom >= 0 || (!mirror.failed && !mirror.peer->lost));
	mirror_close();
}

SEEDED_TEST(a_packet_and_rma_do_not_overtake_each_other, 50)
{
	char *target;

	open_with_source();
	target = segment->memory + area_of(0);
	mirror_post(RECORD_WRITE, segment, 7, area_of(0) + 100, 100);
	mirror_post(RECORD_WRITE, segment, 0, area_of(0), AREA);
	mirror_post(RECORD_WRITE, segment, 9, area_of(0), 100);
	settle();
	EXPECT(!memcmp(target, segment->memory + 9, 100));
	EXPECT(!memcmp(target + 100, segment->memory + 100, AREA - 100));
	mirror_close();
}

SEEDED_TEST(a_request_past_the_end_is_refused_with_its_notification, 30)
{
	uint64_t offset = one_in(2) ? area_of(TRANSFERS) - 7 : UINT64_MAX - 3;
	bool reads = one_in(2);

	open_with_source();
	mirror_post(reads ? RECORD_READ : RECORD_WRITE, segment, 0, offset, 8);
	mirror_post(RECORD_NOTIFY, segment, 0, MIRROR_NOTIFICATIONS, 0);
	mirror_post(RECORD_NOTIFY, segment, 0, 0, 0);
	settle();
	EXPECT(queues_by_id[0].failed || mirror.failed == 3);
	EXPECT(!reads || mirror.failed);
	EXPECT(!segment->board->notifications[0] && !mirror.peer->lost);
	EXPECT(segment->memory[0] == 1 &&
	       !segment->memory[area_of(TRANSFERS) - 1]);
	mirror_close();
}

static void require_no_transfers(struct op *op)
{
	EXPECT(!op->failed && !mirror.transfers);
	*(bool *)op->context = true;
}

SEEDED_TEST(no_transfer_outlasts_the_revocation_of_its_key, 50)
{
	bool is_revoked = false;
	struct op *op;

	open_with_source();
	for (int i = 0; i < TRANSFERS; i++)
		mirror_post(RECORD_WRITE, segment, 0, area_of(i), AREA);
	for (int steps = random_below(100); steps; steps--)
		take_random_step();
	op = op_create(mirror.peer, RECORD_REVOKE, view_latest(3, 1), NULL);
	op->on_end = require_no_transfers;
	op->context = &is_revoked;
	peer_post(op);
	while (!mirror_is_quiet()) {
		take_random_step();
		EXPECT(!is_revoked || !mirror.transfers);
	}
	EXPECT(is_revoked && mirror.ended == TRANSFERS);
	mirror_close();
}

/* The pipeline for devices ends its transfers by letters. */
SEEDED_TEST(a_letter_passes_an_answer_that_waits_for_transfers, 10)
{
	struct view *view;

	open_with_source();
	view = view_latest(3, 1);
	view->transfers++;
	peer_post(op_create(mirror.peer, RECORD_REVOKE, view, NULL));
	while (!view->gone)
		take_random_step();
	letter_post(mirror.peer,
		    letter_create((struct heading){ 0 }, segment->memory,
				  random_size(AREA)));
	for (int step = 0; !mirror.letters; step++) {
		EXPECT(step < STEPS_MAX);
		take_random_step();
	}
	EXPECT(mirror.peer->first_question);
	view->transfers--;
	settle();
	EXPECT(!mirror.peer->first_question);
	mirror_close();
}

SEEDED_TEST(letters_arrive_whole_and_in_order, 30)
{
	size_t sizes[10];
	struct letter *letter;
	uint32_t count = 0;

	open_with_source();
	for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
		sizes[i] = random_size(AREA);
		letter_post(mirror.peer,
			    letter_create((struct heading){ .number = i },
					  segment->memory + i, sizes[i]));
		post_transfer(i);
		take_random_step();
	}
	settle();
	for (letter = mirror.letters; letter; letter = letter->next, count++)
		EXPECT(letter->heading.number == count &&
		       letter->size == sizes[count] &&
		       !memcmp(letter->data, segment->memory + count,
			       letter->size));
	EXPECT(count == COUNT_OF(sizes));
	mirror_close();
}

#include <unistd.h>

#include "testbed.h"

static const struct report farewell = { .text = "it is done" };

static bool have_exchanged_all(const struct station *a, const struct station *b)
{
	return station_has_all_from(a, b) && station_has_all_from(b, a);
}

static struct station *start_listening(struct testbed *testbed, uint32_t node)
{
	struct station *station = station_start(testbed, node);

	station_listen(station);
	return station;
}

static void run_a_while(uint32_t most_turns)
{
	for (uint32_t turns = random_below(most_turns); turns; turns--)
		run_a_loop();
}

SEEDED_TEST(frames_wait_for_a_node_that_has_not_started, 10)
{
	struct station *early, *late;
	struct testbed testbed;

	testbed_open(&testbed);
	early = start_listening(&testbed, 0);
	station_send(early, 1, 20);
	run_a_while(100);
	late = station_start(&testbed, 1);
	RUN_UNTIL(late->woken);
	station_listen(late);
	RUN_UNTIL(station_has_all_from(late, early));
	EXPECT(!testbed.told->size && !early->contacts[1].gone);
	testbed_close(&testbed);
}

SEEDED_TEST(calls_that_cross_end_with_one_link_and_lose_no_frame, 200)
{
	struct station *pair[2];
	struct testbed testbed;
	uint32_t first = random_below(2);

	testbed_open(&testbed);
	pair[0] = start_listening(&testbed, 0);
	pair[1] = start_listening(&testbed, 1);
	run_until_quiet();
	for (uint32_t i = first; i < first + 8; i++) {
		station_send(pair[i % 2], !(i % 2), 1);
		run_a_while(8);
	}
	RUN_UNTIL(have_exchanged_all(pair[0], pair[1]));
	/* Two links to the hub, and one between the nodes. */
	RUN_UNTIL(count_connected_sockets() == 2 * 3);

	hub_destroy(testbed.hub);
	testbed.hub = NULL;
	RUN_UNTIL(pair[0]->hub_lost && pair[1]->hub_lost);
	station_send(pair[0], 1, 1);
	station_send(pair[1], 0, 1);
	RUN_UNTIL(have_exchanged_all(pair[0], pair[1]));
	EXPECT(!testbed.told->size);
	testbed_close(&testbed);
}

static void expect_last_frames_first(struct station *leaver,
				     struct station *stayer)
{
	struct contact *contact = &stayer->contacts[leaver->node];

	station_send(leaver, stayer->node, 100);
	mesh_leave(leaver->mesh, &farewell);
	RUN_UNTIL(leaver->left);
	station_crash(leaver);
	RUN_UNTIL(contact->gone);
	EXPECT(station_has_all_from(stayer, leaver));
	ck_assert_str_eq(contact->why_gone.text, farewell.text);
}

TEST(blocked_ports_are_relayed_after_one_warning)
{
	struct testbed testbed;
	struct station *all = testbed.stations;
	const char *told;

	testbed_open(&testbed);
	for (uint32_t node = 0; node < TESTBED_NODES; node++)
		station_listen_behind_firewall(station_start(&testbed, node));
	station_send(&all[0], 1, 30);
	station_send(&all[1], 0, 30);
	station_send(&all[2], 0, 30);
	RUN_UNTIL(have_exchanged_all(&all[0], &all[1]) &&
		  have_exchanged_all(&all[0], &all[2]));
	expect_last_frames_first(&all[0], &all[2]);

	told = blob_text(testbed.told);
	EXPECT_CONTAINS(told, TESTBED_PORTS);
	EXPECT_CONTAINS(told, "refused");
	EXPECT(!strchr(told, '\n')[1] && !hub_verdict(testbed.hub));
	testbed_close(&testbed);
}

TEST(without_relaying_a_blocked_node_is_lost_and_the_ports_are_named)
{
	struct station *caller, *blocked;
	struct testbed testbed;

	testbed_open(&testbed);
	testbed.forbids_relaying = true;
	caller = start_listening(&testbed, 0);
	blocked = station_start(&testbed, 1);
	station_listen_behind_firewall(blocked);
	station_send(caller, 1, 3);
	RUN_UNTIL(caller->contacts[1].gone);
	EXPECT_CONTAINS(caller->contacts[1].why_gone.text,
			"n0 cannot connect to n1");
	EXPECT_CONTAINS(caller->contacts[1].why_gone.text, TESTBED_PORTS);
	EXPECT(!blocked->contacts[0].received);
	testbed_close(&testbed);
}

TEST(a_node_that_may_not_relay_takes_nothing_through_the_hub)
{
	struct station *lax, *strict;
	struct testbed testbed;

	testbed_open(&testbed);
	lax = start_listening(&testbed, 0);
	testbed.forbids_relaying = true;
	strict = station_start(&testbed, 1);
	station_listen_behind_firewall(strict);
	station_send(lax, 1, 3);
	RUN_UNTIL(strict->contacts[0].gone);
	EXPECT(!strict->contacts[0].received);
	testbed_close(&testbed);
}

SEEDED_TEST(one_open_direction_is_enough_for_a_link, 20)
{
	struct station *open, *blocked;
	struct testbed testbed;
	int firewall;

	testbed_open(&testbed);
	open = start_listening(&testbed, random_below(2));
	blocked = station_start(&testbed, !open->node);
	firewall = station_listen_behind_firewall(blocked);
	station_send(open, blocked->node, 5);
	run_a_while(60);
	station_send(blocked, open->node, 5);
	RUN_UNTIL(have_exchanged_all(open, blocked));
	RUN_UNTIL(count_connected_sockets() == 2 * 3);
	close(firewall);
	testbed_close(&testbed);
}

SEEDED_TEST(a_leaving_nodes_last_frames_arrive_before_the_news, 20)
{
	struct station *leaver, *stayer;
	struct testbed testbed;

	testbed_open(&testbed);
	leaver = start_listening(&testbed, random_below(2));
	stayer = start_listening(&testbed, !leaver->node);
	if (one_in(2))
		station_send(stayer, leaver->node, 1);
	else
		station_send(leaver, stayer->node, 1);
	RUN_UNTIL(have_exchanged_all(leaver, stayer));
	/* Unread bytes at a close make TCP reset, and drop what it holds. */
	station_send(stayer, leaver->node, random_below(50));
	expect_last_frames_first(leaver, stayer);
	testbed_close(&testbed);
}

SEEDED_TEST(a_node_that_is_called_as_it_leaves_gives_its_own_reason, 200)
{
	struct station *leaver, *stayer;
	struct testbed testbed;

	testbed_open(&testbed);
	leaver = start_listening(&testbed, random_below(2));
	stayer = start_listening(&testbed, !leaver->node);
	station_send(stayer, leaver->node, 1);
	run_a_while(80);
	mesh_leave(leaver->mesh, &farewell);
	RUN_UNTIL(leaver->left);
	station_crash(leaver);
	RUN_UNTIL(stayer->contacts[leaver->node].gone);
	ck_assert_str_eq(stayer->contacts[leaver->node].why_gone.text,
			 farewell.text);
	testbed_close(&testbed);
}

SEEDED_TEST(a_node_that_dies_is_named_with_or_without_a_link, 10)
{
	struct station *victim, *linked, *latecomer;
	struct testbed testbed;

	testbed_open(&testbed);
	linked = start_listening(&testbed, 0);
	victim = start_listening(&testbed, 1);
	latecomer = start_listening(&testbed, 2);
	station_send(linked, 1, 1);
	RUN_UNTIL(station_has_all_from(victim, linked));
	station_crash(victim);
	RUN_UNTIL(linked->contacts[1].gone);
	run_until_quiet();
	station_send(latecomer, 1, 1);
	RUN_UNTIL(latecomer->contacts[1].gone);
	EXPECT_CONTAINS(linked->contacts[1].why_gone.text, "n1");
	EXPECT_CONTAINS(latecomer->contacts[1].why_gone.text, "n1");
	EXPECT(!testbed.told->size);
	testbed_close(&testbed);
}

TEST(without_the_hub_unlinked_nodes_are_out_of_reach)
{
	struct station *station;
	struct testbed testbed;

	testbed_open(&testbed);
	station = start_listening(&testbed, 0);
	station_send(station, 1, 1);
	RUN_UNTIL(count_connected_sockets() == 2);
	run_until_quiet();
	hub_destroy(testbed.hub);
	testbed.hub = NULL;
	RUN_UNTIL(station->hub_lost);
	station_send(station, 2, 1);
	EXPECT_CONTAINS(station->contacts[1].why_gone.text, "n1 without srun");
	EXPECT_CONTAINS(station->contacts[2].why_gone.text, "n2 without srun");
	mesh_leave(station->mesh, &farewell);
	RUN_UNTIL(station->left);
	testbed_close(&testbed);
}

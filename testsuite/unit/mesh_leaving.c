/* A node that leaves while its own call is still under way. */
#include "testbed.h"

static const struct report farewell = { .text = "it is done" };

static void leave_while_calling(struct testbed *testbed)
{
	struct station *leaver, *stayer;

	testbed_open(testbed);
	station_listen(leaver = station_start(testbed, 0));
	station_listen(stayer = station_start(testbed, 1));
	run_until_quiet();
	station_send(leaver, 1, 3);
	for (uint32_t turns = random_below(30); turns; turns--)
		run_a_loop();
	mesh_leave(leaver->mesh, &farewell);
	RUN_UNTIL(leaver->left);
	station_crash(leaver);
	run_until_quiet();
	station_send(stayer, 0, 1);
	RUN_UNTIL(stayer->contacts[0].gone);
}

SEEDED_TEST(a_node_that_leaves_while_calling_is_not_taken_for_dead, 100)
{
	struct testbed testbed;

	leave_while_calling(&testbed);
	ck_assert_str_eq(testbed.stations[1].contacts[0].why_gone.text,
			 farewell.text);
	testbed_close(&testbed);
}

SEEDED_TEST(a_node_that_leaves_while_calling_still_delivers, 100)
{
	struct testbed testbed;

	leave_while_calling(&testbed);
	EXPECT(station_has_all_from(&testbed.stations[1],
				    &testbed.stations[0]));
	testbed_close(&testbed);
}

#include "testbed.h"

static void report(struct station *station, enum report_kind kind,
		   uint8_t exit_code, const char *text)
{
	struct report report = report_make(kind, exit_code, "%s", text);

	link_send_report(mesh_hub_link(station->mesh), FRAME_REPORT, NODE_HUB,
			 &report);
}

static void settle(struct station *station)
{
	link_send(mesh_hub_link(station->mesh), FRAME_SETTLED, NODE_HUB,
		  (struct slice){ 0 });
}

TEST(the_first_fatal_report_is_the_verdict_and_ends_every_node)
{
	struct station *first, *second, *late;
	struct testbed testbed;

	testbed_open(&testbed);
	first = station_start(&testbed, 0);
	second = station_start(&testbed, 1);
	report(first, REPORT_FATAL, 42, "the cause");
	RUN_UNTIL(first->told_to_end && second->told_to_end);
	report(second, REPORT_FATAL, 1, "a consequence");
	report(second, REPORT_NOTICE, 1, "a complaint");
	late = station_start(&testbed, 2);
	/* The step has ignored the order, so Slurm is asked. */
	RUN_UNTIL(late->told_to_end && testbed.cancelled);
	ck_assert_str_eq(blob_text(testbed.told), "the cause\n");
	EXPECT(hub_verdict(testbed.hub)->exit_code == 42);
	testbed_close(&testbed);
}

TEST(a_notice_ends_nothing)
{
	struct station *station;
	struct testbed testbed;

	testbed_open(&testbed);
	station = station_start(&testbed, 0);
	report(station, REPORT_NOTICE, 1, "look");
	settle(station);
	RUN_UNTIL(testbed.told->size);
	hub_finish(testbed.hub);
	RUN_UNTIL(testbed.finished);
	ck_assert_str_eq(blob_text(testbed.told), "look\n");
	EXPECT(!hub_verdict(testbed.hub) && !station->told_to_end);
	testbed_close(&testbed);
}

TEST(finishing_does_not_wait_for_ever_for_a_silent_node)
{
	struct station *station;
	struct testbed testbed;

	testbed_open(&testbed);
	station = station_start(&testbed, 0);
	RUN_UNTIL(link_is_up(mesh_hub_link(station->mesh)));
	hub_finish(testbed.hub);
	RUN_UNTIL(testbed.finished);
	EXPECT(!hub_verdict(testbed.hub) && !testbed.cancelled);
	testbed_close(&testbed);
}

TEST(a_lookup_wakes_only_the_node_that_is_needed)
{
	struct testbed testbed;
	struct station *all = testbed.stations;

	testbed_open(&testbed);
	for (uint32_t node = 0; node < TESTBED_NODES; node++)
		station_start(&testbed, node);
	station_send(&all[0], 2, 1);
	RUN_UNTIL(all[2].woken);
	run_until_quiet();
	EXPECT(!all[0].woken && !all[1].woken);
	testbed_close(&testbed);
}

TEST(malformed_frames_from_a_node_are_passed_over)
{
	struct station *station;
	struct testbed testbed;
	struct link *link;

	testbed_open(&testbed);
	station = station_start(&testbed, 0);
	link = mesh_hub_link(station->mesh);
	link_send(link, FRAME_LOOKUP, TESTBED_NODES, (struct slice){ 0 });
	link_send(link, FRAME_PING, NODE_HUB, (struct slice){ 0 });
	link_send_u32(link, FRAME_REPORT, NODE_HUB, REPORT_FATAL);
	report(station, REPORT_NOTICE, 1, "still here");
	RUN_UNTIL(testbed.told->size);
	ck_assert_str_eq(blob_text(testbed.told), "still here\n");
	testbed_close(&testbed);
}

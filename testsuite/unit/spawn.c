/* A spawn's request, and where its ranks go. */
#include <sys/param.h>

#include "family/placement.h"
#include "harness.h"

enum {
	NODES = 3
};

static char names[NODES][16] = { "n1", "n2", "n3" };
static char hosts[NODES][16] = { "n1", "second.example", "n3" };
static struct berth nodes[NODES];
static struct allocation allocation = { .nodes = nodes,
					.node_count = NODES,
					.cpus_per_rank = 1,
					.step_ranks_max = 512 };

static void allocate(uint32_t cpus, uint32_t first_ranks)
{
	for (uint32_t node = 0; node < NODES; node++)
		nodes[node] = (struct berth){ names[node], hosts[node], cpus,
					      node ? 0 : first_ranks };
}

static void add_app(struct spawn *spawn, uint32_t count, const char *list)
{
	struct spawn_app *app = spawn_add_app(spawn);

	app->count = count;
	texts_add(&app->argv, "a.out");
	spawn_set(&app->hosts, list);
}

/* Takes each rank's node as a digit, or else the problem. */
static void expect_placed(struct spawn *spawn, const char *expected)
{
	struct blob *text = blob_create();
	char *problem;
	uint32_t *node_of = place_ranks(&allocation, spawn, "n3", &problem);

	for (uint32_t rank = 0; node_of && rank < spawn_rank_count(spawn);
	     rank++)
		blob_print(text, "%u", node_of[rank] + 1);
	ck_assert_str_eq(problem ? problem : blob_text(text), expected);
	blob_drop(text);
	free(problem);
	free(node_of);
	spawn_clear(spawn);
}

static void expect_one(uint32_t count, const char *list, const char *expected)
{
	struct spawn spawn = { 0 };

	allocate(2, 1);
	add_app(&spawn, count, list);
	expect_placed(&spawn, expected);
}

TEST(idle_cpus_are_filled_in_order_and_busy_ones_shared_evenly)
{
	expect_one(2, NULL, "12");
	expect_one(5, NULL, "12233");
	expect_one(8, NULL, "11222333");
	allocation.cpus_per_rank = 2;
	expect_one(2, NULL, "23");
	allocation.cpus_per_rank = 1;
}

TEST(named_hosts_take_turns)
{
	expect_one(5, "n3, n1:2\r\n", "31131");
	expect_one(4, "Second,second.example,n1.example,localhost", "2213");
}

TEST(ranks_without_a_host_make_way_for_those_with_one)
{
	struct spawn spawn = { 0 };

	allocate(2, 2);
	add_app(&spawn, 2, NULL);
	add_app(&spawn, 2, "n2");
	expect_placed(&spawn, "3322");
}

TEST(an_impossible_placement_names_its_cause)
{
	expect_one(1, "n1,n", "the host n is not a node of the job");
	expect_one(1, "n1:0", "\"0\" is no number of ranks for the host n1");
	expect_one(1, ",", "its list of hosts is empty");
	expect_one(33, "n2", "n2 takes at most 32 ranks of one spawn");
	expect_one(97, NULL,
		   "it asks for 97 ranks, and the job's CPUs take at most 96");
}

SEEDED_TEST(no_cpu_is_shared_while_another_is_idle, 200)
{
	uint32_t before[NODES], room = 0, added = 0;
	bool shared = false, idle = false;
	struct spawn spawn = { 0 };
	char *problem;

	allocate(0, 0);
	for (uint32_t node = 0; node < NODES; node++) {
		nodes[node].cpus = 1 + random_below(8);
		before[node] = nodes[node].ranks = random_below(12);
		room += nodes[node].cpus * RANKS_PER_CPU_MAX;
	}
	add_app(&spawn, 1 + random_below(random_below(2) ? room : 12), NULL);
	free(place_ranks(&allocation, &spawn, "n1", &problem));
	EXPECT(!problem);
	for (uint32_t node = 0; node < NODES; node++) {
		shared |=
			nodes[node].ranks > MAX(before[node], nodes[node].cpus);
		idle |= nodes[node].ranks < nodes[node].cpus;
		added += nodes[node].ranks - before[node];
	}
	EXPECT(!shared || !idle);
	EXPECT(added == spawn_rank_count(&spawn));
	spawn_clear(&spawn);
}

TEST(the_universe_counts_whole_ranks_on_each_node)
{
	EXPECT(count_slots("8(x2),5,1(x10)", 1) == 31);
	EXPECT(count_slots("8(x2),5,1(x10)", 2) == 10);
	EXPECT(!count_slots("", 1));
}

SEEDED_TEST(a_request_survives_its_journey_and_no_part_of_one_passes, 50)
{
	struct spawn sent = { .parent_step = 4, .parent_rank = 9 }, got;
	struct blob *bytes = blob_create(), *again = blob_create();
	char *text;

	add_app(&sent, 3, "n1");
	texts_add(&sent.apps[0].argv, "");
	texts_add(&sent.apps[0].argv, "$(a) 'b'\n");
	spawn_app_setenv_lines(&sent.apps[0], "A=1\r\nOMPI_PARENT_PORT=p\n");
	spawn_set(&sent.apps[0].wdir, "work");
	spawn_encode(&sent, bytes);
	text = spawn_to_text(blob_reader(bytes));
	EXPECT(spawn_from_text(text, &got) && spawn_is_of_mpi(&got));
	ck_assert_str_eq(got.apps[0].argv.each[2], "$(a) 'b'\n");
	spawn_encode(&got, again);
	EXPECT(again->size == bytes->size &&
	       !memcmp(again->data, bytes->data, bytes->size));
	spawn_clear(&got);
	EXPECT(!spawn_decode(reader_of(bytes->data, random_below(bytes->size)),
			     &got));
	spawn_clear(&got);
	spawn_clear(&sent);
	blob_drop(bytes);
	blob_drop(again);
	free(text);
}

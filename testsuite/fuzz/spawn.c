/* A spawn's request as the hub gets it, and the placing of its ranks. */
#include <stdlib.h>

#include "family/placement.h"
#include "target.h"

static void run(struct reader input)
{
	char first[] = "n1", second[] = "n2.example";
	struct berth nodes[] = { { first, first, 2, 1 },
				 { second, second, 1, 0 } };
	struct allocation allocation = { .nodes = nodes,
					 .node_count = COUNT_OF(nodes),
					 .cpus_per_rank = 1,
					 .step_ranks_max = 512 };
	struct spawn spawn;

	if (spawn_decode(input, &spawn)) {
		uint32_t count = spawn_rank_count(&spawn);
		char *problem;
		uint32_t *node_of =
			place_ranks(&allocation, &spawn, first, &problem);

		assert(!node_of != !problem);
		for (uint32_t rank = 0; node_of && rank < count; rank++)
			assert(node_of[rank] < COUNT_OF(nodes) &&
			       spawn_app_of(&spawn, rank));
		spawn_is_of_mpi(&spawn);
		free(problem);
		free(node_of);
	}
	spawn_clear(&spawn);
}

static void make_seeds(void)
{
	struct spawn spawn = { 0 };

	for (uint32_t count = 1; count < 4; count++) {
		struct spawn_app *app = spawn_add_app(&spawn);
		struct blob *seed = blob_create();

		app->count = count;
		texts_add(&app->argv, "a.out");
		spawn_app_setenv(app, "OMPI_PARENT_PORT=p");
		spawn_set(&app->hosts, count % 2 ? "n2:2,localhost" : NULL);
		spawn_encode(&spawn, seed);
		save_seed(seed);
	}
	spawn_clear(&spawn);
}

const struct target spawn_target = { "spawn", run, make_seeds };

/*
 * The time from asking for ranks until the last of them has passed a fence.
 *
 *	spawns parent HOSTS	as a rank: spawns them there
 *	spawns plain SRUN...	starts them with that command instead
 *	spawns child		one of them
 */
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

static void check(pmix_status_t status, const char *what)
{
	if (status)
		errx(1, "%s: %s", what, PMIx_Error_string(status));
}

/* It stands in for all ranks, of which none runs yet. */
static struct board *start_lap(void)
{
	struct board *board = board_map();

	board->arrived = board->size - 1;
	board_line_up(board);
	return board;
}

static void be_parent(char *program, const char *hosts)
{
	char role[] = "child";
	char *argv[] = { program, role, NULL };
	pmix_info_t where = { 0 };
	pmix_app_t app = {
		.cmd = program, .argv = argv, .info = &where, .ninfo = 1
	};
	pmix_nspace_t name;

	PMIx_Info_load(&where, PMIX_HOST, hosts, PMIX_STRING);
	app.maxprocs = (int)start_lap()->size;
	check(PMIx_Spawn(NULL, 0, &app, 1, name), "PMIx_Spawn");
}

static void be_child(pmix_proc_t all)
{
	struct board *board;
	pmix_value_t *size;

	all.rank = PMIX_RANK_WILDCARD;
	check(PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &size), "PMIx_Get");
	board = board_join(size->data.uint32);
	check(PMIx_Fence(NULL, 0, NULL, 0), "PMIx_Fence");
	board_arrive(board, "start", 1);
}

int main(int argc, char **argv)
{
	pmix_proc_t self;

	if (argc > 2 && !strcmp(argv[1], "plain")) {
		start_lap();
		execvp(argv[2], argv + 2);
		err(1, "cannot run %s", argv[2]);
	}
	check(PMIx_Init(&self, NULL, 0), "PMIx_Init");
	if (argc > 2)
		be_parent(argv[0], argv[2]);
	else
		be_child(self);
	check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
	return 0;
}

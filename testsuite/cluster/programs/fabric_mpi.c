/* libwireup before, during and after MPI. The test builds it with mpicc. */
#include <mpi.h>

#include "fabric_rank.h"

static void use_mpi(const struct rank *rank)
{
	int number, sum;

	MPI_Comm_rank(MPI_COMM_WORLD, &number);
	REQUIRE(number == rank->number);
	MPI_Allreduce(&number, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	REQUIRE(sum == rank->size * (rank->size - 1) / 2);
}

/* MPI's own event handlers must neither swallow a farewell nor abort on it. */
static void abandon_next(struct rank *rank)
{
	int previous = (rank->number + rank->size - 1) % rank->size;
	struct wireup_event event;

	rank_barrier(rank);
	REQUIRE(!wireup_abandon(rank->wireup, (rank->number + 1) % rank->size));
	do
		REQUIRE(!wireup_next_event(rank->wireup, TIMEOUT, &event));
	while (event.type != WIREUP_ABANDONED);
	REQUIRE(event.rank == previous);
}

static void run_inside_mpi(struct rank *rank)
{
	MPI_Init(NULL, NULL);
	for (int round = 0; round < 2; round++) {
		rank_join(rank);
		rank_listen(rank);
		use_mpi(rank);
		rank_greet_ring(rank);
		abandon_next(rank);
		rank_leave(rank);
	}
	use_mpi(rank);
	MPI_Finalize();
}

static void run_around_mpi(struct rank *rank)
{
	rank_join(rank);
	rank_listen(rank);
	MPI_Init(NULL, NULL);
	use_mpi(rank);
	MPI_Finalize();
	rank_greet_ring(rank);
	abandon_next(rank);
	rank_leave(rank);
}

int main(int argc, char **argv)
{
	struct rank rank;

	REQUIRE(argc == 2);
	if (!strcmp(argv[1], "inside"))
		run_inside_mpi(&rank);
	else
		run_around_mpi(&rank);
	printf("rank %d passed\n", rank.number);
	return 0;
}

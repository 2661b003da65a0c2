/* Tells the referee when the first MPI_Barrier has ended. */
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

/* A library that is told of no neighbours sets up no shared memory. */
static void check_neighbours(struct board *board, int size)
{
	char own[HOST_NAME_MAX + 1] = "", (*all)[sizeof(own)];
	int known, real = 0;
	MPI_Comm node;

	all = calloc(size, sizeof(own));
	gethostname(own, HOST_NAME_MAX);
	MPI_Allgather(own, sizeof(own), MPI_CHAR, all, sizeof(own), MPI_CHAR,
		      MPI_COMM_WORLD);
	for (int rank = 0; rank < size; rank++)
		real += !strcmp(all[rank], own);
	free(all);
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0,
			    MPI_INFO_NULL, &node);
	MPI_Comm_size(node, &known);
	if (known != real)
		board_reject(board, "%s has %d ranks, and they know of %d", own,
			     real, known);
}

int main(int argc, char **argv)
{
	struct board *board;
	int size;

	MPI_Init(&argc, &argv);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	board = board_join(size);
	MPI_Barrier(MPI_COMM_WORLD);
	/* No waiting: others may need this rank's library to make progress. */
	board_arrive(board, "barrier", 1);
	check_neighbours(board, size);
	MPI_Finalize();
	return 0;
}

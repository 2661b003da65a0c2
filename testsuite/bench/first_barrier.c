/* Tells the referee when the first MPI_Barrier has ended. */
#include <mpi.h>

#include "board.h"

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
	MPI_Finalize();
	return 0;
}

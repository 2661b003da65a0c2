/* abort RANK CODE: that rank calls MPI_Abort while the others wait for it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int rank;

	if (argc != 3)
		return 2;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	/* Intel MPI leaves a file if a rank is killed inside MPI_Init. */
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == strtol(argv[1], NULL, 10)) {
		printf("last words of rank %d\n", rank);
		fflush(stdout);
		MPI_Abort(MPI_COMM_WORLD, (int)strtol(argv[2], NULL, 10));
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}

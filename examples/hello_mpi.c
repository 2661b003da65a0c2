/*
 * Any MPI program runs under wireup as it is:
 *
 *	mpicc hello_mpi.c -o hello_mpi
 *	srun --mpi=wireup -N4 -n8 ./hello_mpi
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	char host[MPI_MAX_PROCESSOR_NAME];
	int rank, size, length, left;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Get_processor_name(host, &length);

	/* Pass each rank's number on around a ring. */
	MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &left, 1, MPI_INT,
		     MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	printf("rank %d of %d on %s heard from rank %d\n", rank, size, host,
	       left);

	MPI_Finalize();
	return 0;
}

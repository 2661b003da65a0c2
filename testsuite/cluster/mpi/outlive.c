/*
 * The last rank is killed. The others wait until that has sunk in, pass a sum
 * along among themselves, and finalize. It needs no fault tolerance of MPI's.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int pass_sum(int rank, int size)
{
	int sum = 0;

	if (rank)
		MPI_Recv(&sum, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	sum += rank;
	if (rank + 1 < size)
		MPI_Ssend(&sum, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
	return sum;
}

int main(int argc, char **argv)
{
	int rank, size;

	/* Open MPI 5.0 writes to a dead rank's socket with no guard. */
	signal(SIGPIPE, SIG_IGN);
	MPI_Init(&argc, &argv);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	pass_sum(rank, size);
	if (rank == size - 1) {
		usleep(100 * 1000);
		raise(SIGKILL);
	}
	usleep(400 * 1000);
	printf("rank=%d sum=%d\n", rank, pass_sum(rank, size - 1));
	fflush(stdout);
	MPI_Finalize();
	return 0;
}

/*
 * shrink RANK...: those ranks are killed in turn. After each death the others
 * see a collective fail, shrink their communicator, and go on.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#ifdef MPIX_ERR_PROC_FAILED

int main(int argc, char **argv)
{
	MPI_Comm comm, smaller;
	int rank, size, sum;

	/* Open MPI 5.0 writes to a dead rank's socket with no guard. */
	signal(SIGPIPE, SIG_IGN);
	MPI_Init(&argc, &argv);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	for (int i = 1; i < argc; i++) {
		int all_here = 1;

		MPIX_Comm_agree(comm, &all_here);
		if (rank == strtol(argv[i], NULL, 10))
			raise(SIGKILL);
		if (MPI_Barrier(comm) == MPI_SUCCESS)
			MPI_Abort(MPI_COMM_WORLD, 3);
		MPIX_Comm_revoke(comm);
		if (MPIX_Comm_shrink(comm, &smaller) != MPI_SUCCESS)
			MPI_Abort(MPI_COMM_WORLD, 4);
		MPI_Comm_free(&comm);
		comm = smaller;
	}
	MPI_Comm_size(comm, &size);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
	printf("rank=%d size=%d sum=%d\n", rank, size, sum);
	fflush(stdout);
	MPI_Comm_free(&comm);
	MPI_Finalize();
	return 0;
}

#else

int main(void)
{
	puts("this library has no fault tolerance");
	return 77;
}

#endif

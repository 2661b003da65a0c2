/*
 * Each rank prints what it knows of its job, such as
 *	rank=2 size=4 appnum=0 host=n1 local=0,1,2 sum=6
 * "local" has the world ranks that share its node, "sum" adds all ranks up,
 * and "appnum" is -1 where MPI_APPNUM is not set.
 */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int get_appnum(void)
{
	int *appnum;
	int is_set;

	MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &is_set);
	return is_set ? *appnum : -1;
}

static MPI_Comm split_by_node(int rank)
{
	MPI_Comm node;

#ifdef KNOWS_NO_NEIGHBOURS
	/* So "local" says nothing of the launcher. Hosts are named n1, n2... */
	char host[HOST_NAME_MAX + 1];

	gethostname(host, sizeof(host));
	MPI_Comm_split(MPI_COMM_WORLD, (int)strtol(host + 1, NULL, 10), rank,
		       &node);
#else
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank,
			    MPI_INFO_NULL, &node);
#endif
	return node;
}

/* The caller frees the result. */
static int *gather_local_ranks(int rank, int *count)
{
	MPI_Comm node = split_by_node(rank);
	int *ranks;

	MPI_Comm_size(node, count);
	ranks = calloc(*count, sizeof(*ranks));
	if (!ranks)
		abort();
	MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, node);
	MPI_Comm_free(&node);
	return ranks;
}

int main(int argc, char **argv)
{
	static char line[BUFSIZ];
	char host[HOST_NAME_MAX + 1];
	int rank, size, sum, local_count;
	int *local;

	MPI_Init(&argc, &argv);
	/* MPICH turns buffering off, and the line must leave in one piece. */
	setvbuf(stdout, line, _IOFBF, sizeof(line));
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	gethostname(host, sizeof(host));
	local = gather_local_ranks(rank, &local_count);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

	printf("rank=%d size=%d appnum=%d host=%s local=", rank, size,
	       get_appnum(), host);
	for (int i = 0; i < local_count; i++)
		printf("%s%d", i ? "," : "", local[i]);
	printf(" sum=%d\n", sum);
	fflush(stdout);

	free(local);
	MPI_Finalize();
	return 0;
}

/*
 * MPI Sessions, with no MPI_Init:
 *
 *	sessions world		a communicator of mpi://WORLD
 *	sessions halves		of the even and the odd ranks, under one tag
 *	sessions subset		of all but rank 1, which makes no communicator
 *	sessions again		"world" twice, with a finalize between
 *
 * Each member prints its communicator's size, and the sum of its world ranks.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef MPI_SESSION_NULL

static MPI_Group choose(MPI_Group world, const char *mode)
{
	MPI_Group group;
	int rank, size, left_out = 1;

	MPI_Group_rank(world, &rank);
	MPI_Group_size(world, &size);
	if (!strcmp(mode, "halves"))
		MPI_Group_range_incl(world, 1,
				     (int[][3]){ { rank % 2, size - 1, 2 } },
				     &group);
	else
		MPI_Group_excl(world, !strcmp(mode, "subset"), &left_out,
			       &group);
	return group;
}

static void use_session(const char *mode)
{
	MPI_Session session;
	MPI_Group world, group;
	MPI_Comm comm;
	int rank, member, size, sum;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
	MPI_Group_rank(world, &rank);
	group = choose(world, mode);
	MPI_Group_rank(group, &member);
	if (member != MPI_UNDEFINED) {
		MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL,
					   MPI_ERRORS_ARE_FATAL, &comm);
		MPI_Comm_size(comm, &size);
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
		printf("rank=%d size=%d sum=%d\n", rank, size, sum);
		fflush(stdout);
		MPI_Comm_free(&comm);
	}
	MPI_Group_free(&group);
	MPI_Group_free(&world);
	MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "world";

	use_session(mode);
	if (!strcmp(mode, "again"))
		use_session(mode);
	return 0;
}

#else

int main(void)
{
	puts("this library has no sessions");
	return 77;
}

#endif

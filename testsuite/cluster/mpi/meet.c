/*
 * meet server|client names|file [CLIENTS|stay]: two programs connect by a port,
 * which goes through the name service or a file. With "stay" they then wait,
 * as does a server for no clients.
 * meet halves names|file: so do the even and the odd ranks of one program.
 * meet names: one rank publishes a name and withdraws it, and all look it up.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool by_name;

static int rank_in(MPI_Comm comm)
{
	int rank;

	MPI_Comm_rank(comm, &rank);
	return rank;
}

static void announce(const char *port)
{
	FILE *file;

	if (by_name) {
		MPI_Publish_name("ocean", MPI_INFO_NULL, port);
		return;
	}
	file = fopen("port.new", "w");
	if (!file || fputs(port, file) < 0 || fclose(file) ||
	    rename("port.new", "port"))
		abort();
}

static bool find(char *port)
{
	FILE *file;
	bool found;

	if (by_name) {
		MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
		MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
		found = !MPI_Lookup_name("ocean", MPI_INFO_NULL, port);
		MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
		MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
		return found;
	}
	file = fopen("port", "r");
	found = file && fgets(port, MPI_MAX_PORT_NAME, file);
	if (file)
		fclose(file);
	return found;
}

/* Every rank hears from every other. */
static void talk(MPI_Comm other, const char *role, bool stays)
{
	int size, remote, rank, sum = 0, *heard, *said;
	MPI_Comm all;

	MPI_Comm_remote_size(other, &remote);
	MPI_Intercomm_merge(other, *role == 'c', &all);
	MPI_Comm_size(all, &size);
	rank = rank_in(all);
	heard = calloc(size, sizeof(int));
	said = calloc(size, sizeof(int));
	for (int i = 0; i < size; i++)
		said[i] = rank;
	MPI_Alltoall(said, 1, MPI_INT, heard, 1, MPI_INT, all);
	for (int i = 0; i < size; i++)
		sum += heard[i];
	printf("%s rank=%d remote=%d sum=%d\n", role, rank, remote, sum);
	fflush(stdout);
	if (stays)
		pause();
	free(heard);
	free(said);
	MPI_Comm_free(&all);
	MPI_Comm_disconnect(&other);
}

static void serve(MPI_Comm own, int clients, bool stays)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm other;

	if (!rank_in(own)) {
		MPI_Open_port(MPI_INFO_NULL, port);
		announce(port);
	}
	if (!clients)
		pause();
	while (clients--) {
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, own, &other);
		talk(other, "server", stays);
	}
	if (!rank_in(own)) {
		if (by_name)
			MPI_Unpublish_name("ocean", MPI_INFO_NULL, port);
		MPI_Close_port(port);
	}
}

static void call(MPI_Comm own, bool stays)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm other;

	while (!rank_in(own) && !find(port))
		usleep(50 * 1000);
	if (!rank_in(own))
		fclose(fopen("calling", "w"));
	MPI_Comm_connect(port, MPI_INFO_NULL, 0, own, &other);
	talk(other, "client", stays);
}

static void share_a_name(void)
{
	char port[MPI_MAX_PORT_NAME] = "", later[MPI_MAX_PORT_NAME];
	int rank = rank_in(MPI_COMM_WORLD);
	bool was_found;

	by_name = true;
	if (!rank)
		announce("harbour");
	MPI_Barrier(MPI_COMM_WORLD);
	was_found = find(port);
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank)
		MPI_Unpublish_name("ocean", MPI_INFO_NULL, "harbour");
	MPI_Barrier(MPI_COMM_WORLD);
	printf("rank=%d first=%s then=%s\n", rank, was_found ? port : "none",
	       find(later) ? later : "none");
}

int main(int argc, char **argv)
{
	bool stays = argc > 3 && !strcmp(argv[3], "stay");
	int clients = argc > 3 && !stays ? (int)strtol(argv[3], NULL, 10) : 1;
	MPI_Comm own = MPI_COMM_WORLD;
	bool serves;

	if (argc < 2)
		return 2;
	by_name = argc > 2 && !strcmp(argv[2], "names");
	serves = !strcmp(argv[1], "server");
	MPI_Init(&argc, &argv);
	if (!strcmp(argv[1], "halves")) {
		serves = rank_in(MPI_COMM_WORLD) % 2 == 0;
		MPI_Comm_split(MPI_COMM_WORLD, serves, 0, &own);
	}
	if (!strcmp(argv[1], "names"))
		share_a_name();
	else if (serves)
		serve(own, clients, stays);
	else
		call(own, stays);
	MPI_Finalize();
	return 0;
}

/*
 * Each rank prints the world ranks that share a part of the machine with it:
 *	rank=1 cpus=2-3 node=0,1,2 socket=0,1 numa=1 core=1
 * The parts are those that the library can name.
 */
#include <mpi.h>
#include <stdio.h>

static int rank;

static void print_cpus(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[BUFSIZ], cpus[256];

	while (status && fgets(line, sizeof(line), status))
		if (sscanf(line, "Cpus_allowed_list: %255s", cpus) == 1)
			printf(" cpus=%s", cpus);
	if (status)
		fclose(status);
}

static void print_split(const char *name, int type, const char *resource)
{
	MPI_Group world, group;
	MPI_Comm part;
	MPI_Info info;
	int size = 0, member;

	MPI_Info_create(&info);
	if (resource)
		MPI_Info_set(info, "mpi_hw_resource_type", resource);
	MPI_Comm_split_type(MPI_COMM_WORLD, type, rank, info, &part);
	MPI_Info_free(&info);
	printf(" %s=", name);
	if (part == MPI_COMM_NULL)
		return;
	MPI_Comm_group(MPI_COMM_WORLD, &world);
	MPI_Comm_group(part, &group);
	MPI_Comm_size(part, &size);
	for (int i = 0; i < size; i++) {
		MPI_Group_translate_ranks(group, 1, &i, world, &member);
		printf("%s%d", i ? "," : "", member);
	}
	MPI_Group_free(&world);
	MPI_Group_free(&group);
	MPI_Comm_free(&part);
}

int main(int argc, char **argv)
{
	static char line[BUFSIZ];

	MPI_Init(&argc, &argv);
	setvbuf(stdout, line, _IOFBF, sizeof(line));
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	printf("rank=%d", rank);
	print_cpus();
	print_split("node", MPI_COMM_TYPE_SHARED, NULL);
#ifdef OPEN_MPI
	print_split("socket", OMPI_COMM_TYPE_SOCKET, NULL);
	print_split("numa", OMPI_COMM_TYPE_NUMA, NULL);
	print_split("core", OMPI_COMM_TYPE_CORE, NULL);
#if OMPI_MAJOR_VERSION >= 5
	print_split("guided_socket", MPI_COMM_TYPE_HW_GUIDED, "socket");
	print_split("guided_numa", MPI_COMM_TYPE_HW_GUIDED, "numanode");
#endif
#endif
	printf("\n");
	fflush(stdout);
	MPI_Finalize();
	return 0;
}

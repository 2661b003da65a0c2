/*
 * Does what libraries do with more than messages between neighbours: a large
 * exchange, which may read the peer's memory by its pid, a shared window, and a
 * shared file pointer. Each rank prints "rank=R size=N intact", or aborts.
 */
#include <mpi.h>
#include <stdio.h>

enum {
	COUNT = 1 << 18
};

static int rank, size;

static void expect(int holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "rank %d: wrong %s\n", rank, what);
	MPI_Abort(MPI_COMM_WORLD, 9);
}

static void pass_around(void)
{
	static int sent[COUNT], received[COUNT];
	int left = (rank + size - 1) % size;

	for (int i = 0; i < COUNT; i++)
		sent[i] = rank + i;
	MPI_Sendrecv(sent, COUNT, MPI_INT, (rank + 1) % size, 0, received,
		     COUNT, MPI_INT, left, 0, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
	for (int i = 0; i < COUNT; i++)
		expect(received[i] == left + i, "message");
}

static void share_window(void)
{
	MPI_Comm node;
	MPI_Win window;
	int place, *own;

	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank,
			    MPI_INFO_NULL, &node);
	MPI_Comm_rank(node, &place);
	MPI_Win_allocate_shared(sizeof(*own), sizeof(*own), MPI_INFO_NULL, node,
				&own, &window);
	*own = place + 1;
	MPI_Win_fence(0, window);
	expect(!place || own[-1] == place, "window");
	MPI_Win_free(&window);
	MPI_Comm_free(&node);
}

static void share_file(const char *name)
{
	MPI_File file;
	MPI_Offset end;

	MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
	MPI_File_open(MPI_COMM_WORLD, name,
		      MPI_MODE_CREATE | MPI_MODE_RDWR |
			      MPI_MODE_DELETE_ON_CLOSE,
		      MPI_INFO_NULL, &file);
	MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_File_get_position_shared(file, &end);
	expect(end == size * (MPI_Offset)sizeof(rank), "file pointer");
	MPI_File_close(&file);
}

/* bulk [FILE] */
int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	pass_around();
	share_window();
	if (argc > 1)
		share_file(argv[1]);
	printf("rank=%d size=%d intact\n", rank, size);
	fflush(stdout);
	MPI_Finalize();
	return 0;
}

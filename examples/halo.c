/*
 * Heat spreads along a ring, of which each rank has a stretch. In every step a
 * rank writes its two edge cells into its neighbours' halos, and computes its
 * inner cells while those travel.
 *   cc halo.c -o halo $(pkg-config --cflags --libs GPI2)
 *   srun --mpi=wireup -N4 ./halo
 */
#include <GASPI.h>
#include <GASPI_Ext.h>
#include <err.h>
#include <stdio.h>

#define CELLS 16 /* of one rank */
#define STEPS 200
#define SEGMENT 0
#define QUEUE 0

#define CHECK(call) check(call, #call)

enum side {
	LEFT,
	RIGHT
};

/*
 * Even and odd steps take turns with two rows, each with a halo cell at either
 * end. A neighbour is at most one step ahead, so it never writes into the row
 * that we are reading, and no barrier is needed.
 */
static double (*rows)[CELLS + 2];

static void check(gaspi_return_t result, const char *call)
{
	if (result != GASPI_SUCCESS)
		errx(1, "%s: %s", call, gaspi_error_str(result));
}

static gaspi_offset_t offset_of(int row, int cell)
{
	return (row * (CELLS + 2) + cell) * sizeof(double);
}

/* Each of the four halo cells has a notification of its own. */
static gaspi_notification_id_t halo_id(int row, enum side side)
{
	return 2 * row + side;
}

static void send_edge(int row, int edge, gaspi_rank_t neighbour, enum side halo)
{
	CHECK(gaspi_write_notify(
		SEGMENT, offset_of(row, edge), neighbour, SEGMENT,
		offset_of(row, halo == LEFT ? 0 : CELLS + 1), sizeof(double),
		halo_id(row, halo), 1, QUEUE, GASPI_BLOCK));
}

static void await_halo(int row, enum side halo)
{
	gaspi_notification_id_t id;
	gaspi_notification_t value;

	CHECK(gaspi_notify_waitsome(SEGMENT, halo_id(row, halo), 1, &id,
				    GASPI_BLOCK));
	CHECK(gaspi_notify_reset(SEGMENT, id, &value));
}

static void compute(int row, int first, int last)
{
	const double *old = rows[row];

	for (int i = first; i <= last; i++)
		rows[!row][i] = (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
}

static void step(int row, gaspi_rank_t rank, gaspi_rank_t ranks)
{
	send_edge(row, 1, (rank + ranks - 1) % ranks, RIGHT);
	send_edge(row, CELLS, (rank + 1) % ranks, LEFT);
	compute(row, 2, CELLS - 1);
	await_halo(row, LEFT);
	compute(row, 1, 1);
	await_halo(row, RIGHT);
	compute(row, CELLS, CELLS);
	/* The next step overwrites the cells that we sent. */
	CHECK(gaspi_wait(QUEUE, GASPI_BLOCK));
}

int main(void)
{
	gaspi_rank_t rank, ranks;
	gaspi_pointer_t memory;
	double heat = 0, total;

	CHECK(gaspi_proc_init(GASPI_BLOCK));
	CHECK(gaspi_proc_rank(&rank));
	CHECK(gaspi_proc_num(&ranks));
	CHECK(gaspi_segment_create(SEGMENT, 2 * sizeof(*rows), GASPI_GROUP_ALL,
				   GASPI_BLOCK, GASPI_MEM_INITIALIZED));
	CHECK(gaspi_segment_ptr(SEGMENT, &memory));
	rows = memory;

	if (rank == 0)
		rows[0][1] = 1000;
	for (int i = 0; i < STEPS; i++)
		step(i % 2, rank, ranks);

	for (int i = 1; i <= CELLS; i++)
		heat += rows[STEPS % 2][i];
	CHECK(gaspi_allreduce(&heat, &total, 1, GASPI_OP_SUM, GASPI_TYPE_DOUBLE,
			      GASPI_GROUP_ALL, GASPI_BLOCK));
	printf("rank %d holds %.3f of %.3f\n", rank, heat, total);
	CHECK(gaspi_proc_term(GASPI_BLOCK));
	return 0;
}

/* The clocks, the affinity and the texts. None needs gaspi_proc_init. */
#include <PGASPI.h>
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The ticks are read inside the two readings of the time. */
static void compare_clocks(void)
{
	gaspi_cycles_t first, last;
	gaspi_time_t start, end;
	float megahertz, ticked;

	assert(!gaspi_cpu_frequency(&megahertz));
	assert(!gaspi_time_get(&start) && !gaspi_time_ticks(&first));
	usleep(50000);
	assert(!gaspi_time_ticks(&last) && !gaspi_time_get(&end));
	ticked = (float)(last - first) / megahertz / 1000;
	assert(ticked > 49 && ticked < (end - start) * 1.02);
}

int main(void)
{
	gaspi_string_t message;
	gaspi_uchar socket;
	float version;

	compare_clocks();
	for (int error = GASPI_ERROR; error <= GASPI_ERR_MEMALLOC; error++) {
		assert(!gaspi_print_error(error, &message));
		for (int other = -2; other < error; other++)
			assert(strcmp(message, gaspi_error_str(other)) != 0);
		assert(strlen(message) <= 80); /* as Fortran has it */
		free(message);
	}
	assert(gaspi_numa_socket(&socket) == GASPI_ERR_ENV);
	assert(gaspi_set_socket_affinity(255) == GASPI_ERROR);
	gaspi_print_affinity_mask();
	assert(!gaspi_version(&version));
	gaspi_printf("%.1f.0\n", version);
	gaspi_statistic_print_counters();
	return 0;
}

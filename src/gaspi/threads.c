/* The team of threads of GASPI_Threads.h. */
#include <sched.h>

#include "gaspi/profiling.h"

gaspi_return_t pgaspi_threads_get_num_cores(gaspi_int *count)
{
	cpu_set_t allowed;

	if (!count)
		return GASPI_ERR_NULLPTR;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return GASPI_ERROR;
	*count = CPU_COUNT(&allowed);
	return GASPI_SUCCESS;
}
PROFILED(threads_get_num_cores);

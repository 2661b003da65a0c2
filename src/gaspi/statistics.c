#include "gaspi/statistics.h"

#include "gaspi/profiling.h"

atomic_uint statistics_level;
atomic_ulong statistics[COUNTERS];

static const struct {
	char *name, *description;
} texts[COUNTERS] = {
	[COUNT_BYTES_WRITTEN] = { "bytes_written", "bytes in posted writes" },
	[COUNT_BYTES_READ] = { "bytes_read", "bytes in posted reads" },
	[COUNT_BARRIERS] = { "barriers", "barriers passed" },
	[COUNT_WAITS] = { "waits", "calls of gaspi_wait" },
	[COUNT_WRITES] = { "writes", "writes posted, also in lists" },
	[COUNT_READS] = { "reads", "reads posted, also in lists" },
	[COUNT_NOTIFICATIONS] = { "notifications", "notifications posted" },
	[COUNT_ATOMICS] = { "atomics", "atomics finished" },
	[COUNT_ALLREDUCES] = { "allreduces", "reductions finished" },
	[COUNT_PASSIVE_SENDS] = { "passive_sends", "passive messages sent" },
	[COUNT_PASSIVE_RECEIVES] = { "passive_receives",
				     "passive messages received" },
};

gaspi_return_t pgaspi_statistic_verbosity_level(gaspi_number_t level)
{
	statistics_level = level;
	return GASPI_SUCCESS;
}
PROFILED(statistic_verbosity_level);

gaspi_return_t pgaspi_statistic_counter_max(gaspi_number_t *count)
{
	if (!count)
		return GASPI_ERR_NULLPTR;
	*count = COUNTERS;
	return GASPI_SUCCESS;
}
PROFILED(statistic_counter_max);

gaspi_return_t
pgaspi_statistic_counter_info(gaspi_statistic_counter_t counter,
			      gaspi_statistic_argument_t *argument,
			      gaspi_string_t *name, gaspi_string_t *description,
			      gaspi_number_t *level)
{
	if (counter >= COUNTERS)
		return GASPI_ERR_INV_NUM;
	if (!argument || !name || !description || !level)
		return GASPI_ERR_NULLPTR;
	*argument = GASPI_STATISTIC_ARGUMENT_NONE;
	*name = texts[counter].name;
	*description = texts[counter].description;
	*level = 1;
	return GASPI_SUCCESS;
}
PROFILED(statistic_counter_info);

gaspi_return_t pgaspi_statistic_counter_get(gaspi_statistic_counter_t counter,
					    gaspi_number_t argument,
					    unsigned long *value)
{
	if (counter >= COUNTERS)
		return GASPI_ERR_INV_NUM;
	if (!value)
		return GASPI_ERR_NULLPTR;
	*value = statistics[counter];
	return GASPI_SUCCESS;
}
PROFILED(statistic_counter_get);

gaspi_return_t pgaspi_statistic_counter_reset(gaspi_statistic_counter_t counter)
{
	if (counter >= COUNTERS)
		return GASPI_ERR_INV_NUM;
	statistics[counter] = 0;
	return GASPI_SUCCESS;
}
PROFILED(statistic_counter_reset);

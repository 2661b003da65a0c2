/* What the library tells people: its version, errors in words, and printing. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "gaspi/profiling.h"

/* The release of GPI-2 whose interface this is. GPI2.pc has it too. */
#define INTERFACE_VERSION 1.6f

static const char *const errors[] = {
	[GASPI_SUCCESS] = "no error",
	[GASPI_TIMEOUT] = "the time ran out: make the call again",
	[GASPI_QUEUE_FULL] = "the queue is full: call gaspi_wait",
	[GASPI_ERR_NOINIT] = "gaspi_proc_init must come first",
	[GASPI_ERR_INITED] = "too late: gaspi_proc_init has been called",
	[GASPI_ERR_ACTIVE_COLL] =
		"the group is in another collective: finish that first",
	[GASPI_ERR_CONFIG] = "the configuration has a value out of range",
	[GASPI_ERR_NULLPTR] = "an argument is a null pointer",
	[GASPI_ERR_INV_RANK] = "no such rank, or not one that this call takes",
	[GASPI_ERR_INV_GROUP] = "no such group, or it is not committed",
	[GASPI_ERR_INV_QUEUE] = "no such queue",
	[GASPI_ERR_INV_SEG] = "no such segment, or its id is taken",
	[GASPI_ERR_INV_SEGSIZE] = "a segment cannot have that size",
	[GASPI_ERR_INV_LOC_OFF] = "the offset is outside the local segment",
	[GASPI_ERR_INV_REM_OFF] = "the offset is outside the remote segment",
	[GASPI_ERR_UNALIGN_OFF] = "an atomic's offset must be a multiple of 8",
	[GASPI_ERR_INV_COMMSIZE] =
		"the transfer is too large for its segments, or for the limit",
	[GASPI_ERR_INV_SIZE] = "a size is out of range",
	[GASPI_ERR_INV_NUM] = "a count is out of range",
	[GASPI_ERR_INV_NOTIF_ID] =
		"a notification's id must be below gaspi_notification_num",
	[GASPI_ERR_INV_NOTIF_VAL] = "a notification's value must not be 0",
	[GASPI_ERR_MEMALLOC] = "out of memory",
	[GASPI_ERR_EMFILE] = "out of file descriptors: raise ulimit -n",
	[GASPI_ERR_MANY_SEG] = "too many segments: raise segment_max",
	[GASPI_ERR_MANY_GRP] = "too many groups: raise group_max",
	[GASPI_ERR_ENV] =
		"the program was not started in the way that this call needs",
	[GASPI_ERR_DEVICE] = "the network or the GPU failed",
	[GASPI_ERR_SN] = "the channel for set-up failed",
	[GASPI_ERR_SN_PORT] = "the port for set-up cannot be used",
};

gaspi_return_t pgaspi_version(float *version)
{
	if (!version)
		return GASPI_ERR_NULLPTR;
	*version = INTERFACE_VERSION;
	return GASPI_SUCCESS;
}
PROFILED(version);

gaspi_string_t pgaspi_error_str(gaspi_return_t error)
{
	if (error == GASPI_ERROR)
		return "the call failed; gaspi_state_vec_get tells if a rank has died";
	if ((size_t)error >= sizeof(errors) / sizeof(*errors))
		return "not one of GASPI's error codes";
	return (gaspi_string_t)errors[error];
}
PROFILED(error_str);

gaspi_return_t pgaspi_print_error(gaspi_return_t error, gaspi_string_t *message)
{
	if (!message)
		return GASPI_ERR_NULLPTR;
	*message = strdup(pgaspi_error_str(error));
	return *message ? GASPI_SUCCESS : GASPI_ERR_MEMALLOC;
}
PROFILED(print_error);

__attribute__((format(printf, 1, 0))) static void print(const char *format,
							va_list arguments)
{
	gaspi_config_t config;
	gaspi_rank_t rank;

	if (!pgaspi_config_get(&config) && !config.logger)
		return;
	flockfile(stdout);
	if (!pgaspi_proc_rank(&rank))
		printf("[%u] ", rank);
	vprintf(format, arguments);
	fflush(stdout);
	funlockfile(stdout);
}

__attribute__((format(printf, 1, 2))) void pgaspi_printf(const char *format,
							 ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(format, arguments);
	va_end(arguments);
}
PROFILED(printf);

__attribute__((format(printf, 2, 3))) void
pgaspi_printf_to(gaspi_rank_t rank, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print(format, arguments);
	va_end(arguments);
}
PROFILED(printf_to);

void pgaspi_print_affinity_mask(void)
{
	char list[CPU_SETSIZE * sizeof(" 1023")] = "";
	size_t length = 0;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus))
			length += snprintf(list + length, sizeof(list) - length,
					   " %d", cpu);
	pgaspi_printf("may run on CPUs%s\n", list);
}
PROFILED(print_affinity_mask);

void pgaspi_statistic_print_counters(void)
{
	gaspi_statistic_argument_t argument;
	gaspi_string_t name, description;
	gaspi_number_t count = 0, level;
	unsigned long value;

	pgaspi_statistic_counter_max(&count);
	for (gaspi_statistic_counter_t counter = 0; counter < count; counter++)
		if (!pgaspi_statistic_counter_info(counter, &argument, &name,
						   &description, &level) &&
		    !pgaspi_statistic_counter_get(counter, 0, &value))
			pgaspi_printf("%s %lu\n", name, value);
}
PROFILED(statistic_print_counters);

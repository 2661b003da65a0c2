/* The calls that ask only this host: its clocks and its processors. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "gaspi/profiling.h"

#define CALIBRATION_NS 10000000

static unsigned long epoch_ns;
static float ticks_per_us;

static unsigned long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000UL + now.tv_nsec;
}

/* A float has 24 bits: counted from boot, it would soon lose milliseconds. */
__attribute__((constructor)) static void set_epoch(void)
{
	epoch_ns = now_ns();
}

gaspi_return_t pgaspi_time_get(gaspi_time_t *milliseconds)
{
	if (!milliseconds)
		return GASPI_ERR_NULLPTR;
	*milliseconds = (gaspi_time_t)((double)(now_ns() - epoch_ns) / 1e6);
	return GASPI_SUCCESS;
}
PROFILED(time_get);

/* Programs also read x86's counter themselves, and divide by our frequency. */
static gaspi_cycles_t read_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return now_ns();
#endif
}

gaspi_return_t pgaspi_time_ticks(gaspi_cycles_t *ticks)
{
	if (!ticks)
		return GASPI_ERR_NULLPTR;
	*ticks = read_ticks();
	return GASPI_SUCCESS;
}
PROFILED(time_ticks);

/* Reads both clocks, again if the thread was put aside in between. */
static void read_clocks(unsigned long *ns, gaspi_cycles_t *ticks)
{
	for (int tries = 0; tries < 100; tries++) {
		*ns = now_ns();
		*ticks = read_ticks();
		if (now_ns() - *ns < CALIBRATION_NS / 1000)
			return;
	}
}

static void calibrate(void)
{
	struct timespec pause = { .tv_nsec = CALIBRATION_NS };
	unsigned long start, end;
	gaspi_cycles_t first, last;

	read_clocks(&start, &first);
	while (nanosleep(&pause, &pause))
		;
	read_clocks(&end, &last);
	ticks_per_us =
		(float)(1e3 * (double)(last - first) / (double)(end - start));
}

gaspi_return_t pgaspi_cpu_frequency(gaspi_float *megahertz)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!megahertz)
		return GASPI_ERR_NULLPTR;
	pthread_once(&once, calibrate);
	*megahertz = ticks_per_us;
	return GASPI_SUCCESS;
}
PROFILED(cpu_frequency);

void pgaspi_delay(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	sched_yield();
#endif
}
PROFILED(delay);

/* Programs take the error to mean that they were started without -N. */
gaspi_return_t pgaspi_numa_socket(gaspi_uchar *socket)
{
	const char *bound = getenv("GASPI_SET_NUMA_SOCKET");
	unsigned domain;

	if (!socket)
		return GASPI_ERR_NULLPTR;
	if (!bound || strtol(bound, NULL, 10) != 1)
		return GASPI_ERR_ENV;
	if (getcpu(NULL, &domain))
		return GASPI_ERROR;
	*socket = (gaspi_uchar)domain;
	return GASPI_SUCCESS;
}
PROFILED(numa_socket);

gaspi_return_t pgaspi_set_socket_affinity(gaspi_uchar socket)
{
	cpu_set_t cpus;
	char path[64];

	CPU_ZERO(&cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		snprintf(path, sizeof(path),
			 "/sys/devices/system/node/node%u/cpu%d", socket, cpu);
		if (!access(path, F_OK))
			CPU_SET(cpu, &cpus);
	}
	return sched_setaffinity(0, sizeof(cpus), &cpus) ? GASPI_ERROR
							 : GASPI_SUCCESS;
}
PROFILED(set_socket_affinity);

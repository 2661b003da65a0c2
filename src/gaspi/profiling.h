/*
 * A public call is defined once, as pgaspi_NAME, and "PROFILED(NAME);" after it
 * adds gaspi_NAME. Inside the library use only the first, so that a tool which
 * replaces the second sees just the program's own calls.
 */
#ifndef WIREUP_GASPI_PROFILING_H
#define WIREUP_GASPI_PROFILING_H

#include <PGASPI.h>

#define PROFILED(call)                                                         \
	extern __typeof__(pgaspi_##call) gaspi_##call                          \
		__attribute__((weak, alias("pgaspi_" #call)))

#endif

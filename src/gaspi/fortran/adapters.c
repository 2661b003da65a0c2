/* The Fortran calls that need more than a conversion of their arguments. */
#include <limits.h>
#include <string.h>

#include <PGASPI.h>

#pragma GCC visibility push(default)
int gaspi_fortran_state_vec_get(void *vector);
int gaspi_fortran_time_get(long *milliseconds);
int gaspi_fortran_statistic_counter_get(int counter, int argument, int *value);
int gaspi_fortran_print_affinity_mask(void);
void gaspi_fortran_printf(const char *text);
void gaspi_fortran_printf_to(short rank, const char *text);
void gaspi_error_str_(char *result, size_t length, const int *error);
#pragma GCC visibility pop

/* Fortran's states are default integers: spread the bytes, from the last. */
int gaspi_fortran_state_vec_get(void *vector)
{
	gaspi_return_t result = gaspi_state_vec_get(vector);
	gaspi_rank_t ranks;

	if (result || (result = pgaspi_proc_num(&ranks)))
		return result;
	while (ranks--)
		((int *)vector)[ranks] = ((unsigned char *)vector)[ranks];
	return GASPI_SUCCESS;
}

int gaspi_fortran_time_get(long *milliseconds)
{
	gaspi_time_t now = 0;
	gaspi_return_t result = gaspi_time_get(&now);

	*milliseconds = (long)now;
	return result;
}

int gaspi_fortran_statistic_counter_get(int counter, int argument, int *value)
{
	unsigned long count = 0;
	gaspi_return_t result =
		gaspi_statistic_counter_get(counter, argument, &count);

	*value = count < INT_MAX ? (int)count : INT_MAX;
	return result;
}

int gaspi_fortran_print_affinity_mask(void)
{
	gaspi_print_affinity_mask();
	return GASPI_SUCCESS;
}

void gaspi_fortran_printf(const char *text)
{
	gaspi_printf("%s", text);
}

void gaspi_fortran_printf_to(short rank, const char *text)
{
	gaspi_printf_to(rank, "%s", text);
}

/* A character function gets its result's place and length first. */
void gaspi_error_str_(char *result, size_t length, const int *error)
{
	const char *text = gaspi_error_str(*error);

	memset(result, ' ', length);
	memcpy(result, text, strnlen(text, length));
}

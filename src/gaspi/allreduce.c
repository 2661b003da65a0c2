/* Reductions, with the built-in operations or the program's. */
#include <stdlib.h>
#include <string.h>

#include "gaspi/group.h"
#include "gaspi/profiling.h"
#include "gaspi/statistics.h"

struct operation {
	gaspi_reduce_operation_t apply;
	gaspi_reduce_state_t state;
	gaspi_number_t count;
	gaspi_size_t element_size;
	gaspi_timeout_t timeout;
};

/* Integers are added as `sum_type`, which wraps round. */
#define DEFINE_BUILT_IN(name, type, sum_type)                                  \
	static gaspi_return_t name(void *left, void *right, void *result,      \
				   void *state, gaspi_number_t count,          \
				   gaspi_size_t size, gaspi_timeout_t timeout) \
	{                                                                      \
		gaspi_operation_t operation = *(gaspi_operation_t *)state;     \
		typedef type element;                                          \
		element *a = left, *b = right, *out = result;                  \
                                                                               \
		for (gaspi_number_t i = 0; i < count; i++) {                   \
			if (operation == GASPI_OP_SUM)                         \
				out[i] = (sum_type)a[i] + (sum_type)b[i];      \
			else if (operation == GASPI_OP_MIN)                    \
				out[i] = b[i] < a[i] ? b[i] : a[i];            \
			else                                                   \
				out[i] = b[i] > a[i] ? b[i] : a[i];            \
		}                                                              \
		return GASPI_SUCCESS;                                          \
	}

DEFINE_BUILT_IN(reduce_int, int, unsigned int)
DEFINE_BUILT_IN(reduce_uint, unsigned int, unsigned int)
DEFINE_BUILT_IN(reduce_float, float, float)
DEFINE_BUILT_IN(reduce_double, double, double)
DEFINE_BUILT_IN(reduce_long, long, unsigned long)
DEFINE_BUILT_IN(reduce_ulong, unsigned long, unsigned long)

static const struct {
	gaspi_reduce_operation_t apply;
	size_t size;
} built_in[] = {
	[GASPI_TYPE_INT] = { reduce_int, sizeof(int) },
	[GASPI_TYPE_UINT] = { reduce_uint, sizeof(unsigned int) },
	[GASPI_TYPE_FLOAT] = { reduce_float, sizeof(float) },
	[GASPI_TYPE_DOUBLE] = { reduce_double, sizeof(double) },
	[GASPI_TYPE_LONG] = { reduce_long, sizeof(long) },
	[GASPI_TYPE_ULONG] = { reduce_ulong, sizeof(unsigned long) },
};

static gaspi_return_t combine(const struct reduction *reduction,
			      struct letter *low, struct letter *high,
			      struct letter **result)
{
	const struct operation *operation = reduction->context;
	struct letter *combined;
	gaspi_return_t rc;

	if (low->size != high->size)
		return GASPI_ERR_INV_NUM;
	combined = letter_create((struct heading){ 0 }, low->data, low->size);
	rc = operation->apply(low->data, high->data, combined->data,
			      operation->state, operation->count,
			      operation->element_size, operation->timeout);
	if (rc)
		free(combined);
	else
		*result = combined;
	return rc;
}

static gaspi_return_t refuse(gaspi_group_t group, gaspi_return_t failure)
{
	struct team *team;

	if (group_find_team(group, &team))
		return failure;
	return collective_refuse(team, COLLECTIVE_REDUCE, failure);
}

static gaspi_return_t reduce(const void *input, void *output,
			     struct operation *operation, gaspi_group_t group)
{
	struct reduction reduction = {
		.kind = COLLECTIVE_REDUCE,
		.input = input,
		.size = operation->count * operation->element_size,
		.combine = combine,
		.context = operation,
	};
	struct letter *result = NULL;
	struct team *team;
	gaspi_return_t rc = group_find_team(group, &team);

	if (!rc && (!input || !output || !operation->apply))
		return refuse(group, GASPI_ERR_NULLPTR);
	if (!rc)
		rc = collective_run(team, &reduction, operation->timeout,
				    &result);
	if (!rc && result->size != reduction.size)
		rc = GASPI_ERR_INV_NUM;
	if (!rc)
		memcpy(output, result->data, reduction.size);
	free(result);
	count_up(COUNT_ALLREDUCES, !rc);
	return rc;
}

gaspi_return_t pgaspi_allreduce(gaspi_pointer_t input, gaspi_pointer_t output,
				gaspi_number_t count,
				gaspi_operation_t operation,
				gaspi_datatype_t type, gaspi_group_t group,
				gaspi_timeout_t timeout)
{
	if ((unsigned int)type >= COUNT_OF(built_in) ||
	    (unsigned int)operation > GASPI_OP_SUM)
		return refuse(group, GASPI_ERROR);
	if (count > engine.config.allreduce_elem_max)
		return refuse(group, GASPI_ERR_INV_NUM);
	return reduce(input, output,
		      &(struct operation){ built_in[type].apply, &operation,
					   count, built_in[type].size,
					   timeout },
		      group);
}
PROFILED(allreduce);

gaspi_return_t
pgaspi_allreduce_user(gaspi_pointer_t input, gaspi_pointer_t output,
		      gaspi_number_t count, gaspi_size_t element_size,
		      gaspi_reduce_operation_t operation,
		      gaspi_reduce_state_t state, gaspi_group_t group,
		      gaspi_timeout_t timeout)
{
	if (count && element_size > engine.config.allreduce_buf_size / count)
		return refuse(group, GASPI_ERR_INV_SIZE);
	return reduce(input, output,
		      &(struct operation){ operation, state, count,
					   element_size, timeout },
		      group);
}
PROFILED(allreduce_user);

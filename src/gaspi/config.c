/* The configuration, and the calls that read one limit. */
#include "gaspi/group.h"
#include "gaspi/profiling.h"
#include "gaspi/queue.h"

#define QUEUE_SIZE_MAX 65536
#define TRANSFER_SIZE_MAX (1UL << 30)
#define REDUCED_ELEMENTS_MAX (LETTER_SIZE_MAX / sizeof(double))

static bool is_in_range(const char *name, uint64_t value, uint64_t least,
			uint64_t most)
{
	if (value >= least && value <= most)
		return true;
	engine_complain("gaspi_config_set: %s is %lu, but must be %lu to %lu",
			name, value, least, most);
	return false;
}

#define IN_RANGE(field, least, most)                                           \
	is_in_range(#field, config->field, least, most)

static bool is_valid(const gaspi_config_t *config)
{
	return IN_RANGE(queue_size_max, 1, QUEUE_SIZE_MAX) &&
	       IN_RANGE(queue_num, 1, QUEUE_MAX) &&
	       IN_RANGE(group_max, 1, GROUP_IDS) &&
	       IN_RANGE(segment_max, 1, SEGMENT_IDS - 1) &&
	       IN_RANGE(transfer_size_max, 0, TRANSFER_SIZE_MAX) &&
	       IN_RANGE(passive_queue_size_max, 1, QUEUE_SIZE_MAX) &&
	       IN_RANGE(passive_transfer_size_max, 0, LETTER_SIZE_MAX) &&
	       IN_RANGE(allreduce_buf_size, 0, LETTER_SIZE_MAX) &&
	       IN_RANGE(allreduce_elem_max, 0, REDUCED_ELEMENTS_MAX) &&
	       IN_RANGE(rw_list_elem_max, 1, LIST_MAX) &&
	       IN_RANGE(build_infrastructure, 0, GASPI_TOPOLOGY_DYNAMIC);
}

gaspi_return_t pgaspi_config_set(gaspi_config_t config)
{
	uint64_t elements = config.allreduce_elem_max * sizeof(double);

	if (engine.running || engine.size)
		return GASPI_ERR_INITED;
	if (!is_valid(&config))
		return GASPI_ERR_CONFIG;
	/* In GPI-2 the count of elements alone sizes the buffer. */
	if (config.allreduce_buf_size < elements)
		config.allreduce_buf_size = elements;
	engine.config = config;
	return GASPI_SUCCESS;
}
PROFILED(config_set);

#define DEFINE_GETTER(call, type, out, value)                                  \
	gaspi_return_t pgaspi_##call(__typeof__(type) *(out))                  \
	{                                                                      \
		if (!(out))                                                    \
			return GASPI_ERR_NULLPTR;                              \
		*(out) = (value);                                              \
		return GASPI_SUCCESS;                                          \
	}                                                                      \
	PROFILED(call)

#define DEFINE_LIMIT(field, type, out)                                         \
	DEFINE_GETTER(field, type, out, engine.config.field)

DEFINE_GETTER(config_get, gaspi_config_t, config, engine.config);
DEFINE_GETTER(atomic_max, gaspi_atomic_value_t, value, UINT64_MAX);
DEFINE_GETTER(network_type, gaspi_network_t, network, engine.config.network);
DEFINE_GETTER(passive_transfer_size_min, gaspi_size_t, size, 1);
DEFINE_GETTER(queue_max, gaspi_number_t, count, QUEUE_MAX);
DEFINE_GETTER(transfer_size_min, gaspi_size_t, size, 0);
DEFINE_LIMIT(allreduce_buf_size, gaspi_size_t, size);
DEFINE_LIMIT(allreduce_elem_max, gaspi_number_t, count);
DEFINE_LIMIT(build_infrastructure, gaspi_number_t, topology);
DEFINE_LIMIT(group_max, gaspi_number_t, count);
DEFINE_LIMIT(notification_num, gaspi_number_t, count);
DEFINE_LIMIT(passive_transfer_size_max, gaspi_size_t, size);
DEFINE_LIMIT(queue_size_max, gaspi_number_t, count);
DEFINE_LIMIT(rw_list_elem_max, gaspi_number_t, count);
DEFINE_LIMIT(segment_max, gaspi_number_t, count);
DEFINE_LIMIT(transfer_size_max, gaspi_size_t, size);

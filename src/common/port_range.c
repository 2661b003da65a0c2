#include "common/port_range.h"

#include <string.h>
#include <sys/param.h>

#include "common/blob.h"
#include "common/number.h"

enum {
	/* Two small sruns, with a hub each. */
	SRUN_PORTS_LEAST = 8
};

/* Reads "LOW-HIGH" or a single port, and moves past it. */
static bool scan_range(const char **text, struct port_range *range)
{
	uint32_t low, high;

	if (!scan_u32(text, &low))
		return false;
	high = low;
	if (**text == '-') {
		++*text;
		if (!scan_u32(text, &high))
			return false;
	}
	if (!low || low > high || high > UINT16_MAX)
		return false;
	*range = (struct port_range){ low, high };
	return true;
}

bool port_range_parse(const char *text, struct port_range *range)
{
	return strchr(text, '-') && scan_range(&text, range) && !*text;
}

struct port_range port_range_of_mpi_params(const char *params)
{
	static const char name[] = "ports=";
	/* Slurm, too, knows it only in lower case. */
	const char *text = params ? strstr(params, name) : NULL;
	struct port_range range = { 0 };

	if (text) {
		text += strlen(name);
		scan_range(&text, &range);
	}
	return range;
}

char *port_range_print(struct port_range range)
{
	return range.low ? must_format("%u-%u", range.low, range.high) : NULL;
}

bool port_range_has(struct port_range range, uint32_t port)
{
	return !range.low || (port >= range.low && port <= range.high);
}

struct port_range port_range_for_ranks(struct port_range srun_ports)
{
	int size = srun_ports.high - srun_ports.low + 1;

	srun_ports.low += MAX(size / 4, MIN(SRUN_PORTS_LEAST, size - 1));
	return srun_ports;
}

void port_plan_reserve(struct port_plan *plan, const char *list)
{
	struct port_range part;

	while (list && plan->reserved_count < RESERVED_RANGES_MAX &&
	       scan_range(&list, &part) && part.low >= plan->range.low &&
	       part.high <= plan->range.high) {
		plan->reserved[plan->reserved_count++] = part;
		list = *list == ',' ? list + 1 : NULL;
	}
}

char *port_plan_describe(const struct port_plan *plan)
{
	if (!plan->range.low)
		return must_format("all ports (%s is not set)", plan->key);
	return must_format("ports %u-%u", plan->range.low, plan->range.high);
}

char *port_plan_print(const struct port_plan *plan)
{
	struct blob *list = blob_create();
	char *text;

	for (uint32_t i = 0; i < plan->reserved_count; i++)
		blob_print(list, "%u-%u,", plan->reserved[i].low,
			   plan->reserved[i].high);
	blob_print(list, "%u-%u", plan->range.low, plan->range.high);
	text = must_strdup(blob_text(list));
	blob_drop(list);
	return text;
}

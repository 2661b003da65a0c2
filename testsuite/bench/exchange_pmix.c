/*
 * exchange_pmix SIZE: each of SIZE ranks puts a value, fences, and gets and
 * checks everyone's.
 */
#include <err.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

#include "payload.h"

#define KEY "bench.payload"

static pmix_proc_t self;

static void check(pmix_status_t status, const char *call)
{
	if (status != PMIX_SUCCESS)
		errx(1, "rank %u: %s: %s", self.rank, call,
		     PMIx_Error_string(status));
}

/* The caller releases the result. */
static pmix_value_t *get(pmix_rank_t rank, const char *key)
{
	pmix_proc_t owner = self;
	pmix_value_t *value;

	owner.rank = rank;
	check(PMIx_Get(&owner, key, NULL, 0, &value), "PMIx_Get");
	return value;
}

static uint32_t get_size(void)
{
	pmix_value_t *value = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
	uint32_t size = value->data.uint32;

	PMIX_VALUE_RELEASE(value);
	return size;
}

static void put_and_fence(void)
{
	uint8_t payload[PAYLOAD_SIZE];
	pmix_value_t value = {
		.type = PMIX_BYTE_OBJECT,
		.data.bo = { .bytes = (char *)payload, .size = PAYLOAD_SIZE },
	};
	pmix_info_t collect = {
		.key = PMIX_COLLECT_DATA,
		.value = { .type = PMIX_BOOL, .data.flag = true },
	};

	payload_fill(payload, self.rank);
	check(PMIx_Put(PMIX_GLOBAL, KEY, &value), "PMIx_Put");
	check(PMIx_Commit(), "PMIx_Commit");
	check(PMIx_Fence(NULL, 0, &collect, 1), "PMIx_Fence");
}

static void check_value(pmix_rank_t rank)
{
	pmix_value_t *value = get(rank, KEY);
	uint8_t expected[PAYLOAD_SIZE];

	payload_fill(expected, rank);
	if (value->type != PMIX_BYTE_OBJECT ||
	    value->data.bo.size != PAYLOAD_SIZE ||
	    memcmp(value->data.bo.bytes, expected, PAYLOAD_SIZE) != 0)
		errx(1, "rank %u: rank %u's value is wrong", self.rank, rank);
	PMIX_VALUE_RELEASE(value);
}

int main(int argc, char **argv)
{
	uint32_t size;

	if (argc != 2)
		errx(2, "usage: exchange_pmix SIZE");
	check(PMIx_Init(&self, NULL, 0), "PMIx_Init");
	size = get_size();
	if (size != strtoul(argv[1], NULL, 10))
		errx(1, "the job has %u ranks, not %s", size, argv[1]);

	put_and_fence();
	for (pmix_rank_t rank = 0; rank < size; rank++)
		check_value(rank);
	check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
	return 0;
}

/* The exchange over PMIx. */
#include <err.h>
#include <pmix.h>
#include <stdio.h>
#include <string.h>

#include "exchange.h"

static pmix_proc_t self;

static void check(pmix_status_t status, const char *call)
{
	if (status != PMIX_SUCCESS)
		errx(1, "rank %u: %s: %s", self.rank, call,
		     PMIx_Error_string(status));
}

static const char *key_of(unsigned round)
{
	static pmix_key_t key;

	snprintf(key, sizeof(key), "bench.%u", round);
	return key;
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

static void init(unsigned *rank, unsigned *size)
{
	pmix_value_t *value;

	check(PMIx_Init(&self, NULL, 0), "PMIx_Init");
	value = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
	*rank = self.rank;
	*size = value->data.uint32;
	PMIX_VALUE_RELEASE(value);
}

static void put(unsigned round, const uint8_t *bytes, size_t size)
{
	pmix_value_t value = {
		.type = PMIX_BYTE_OBJECT,
		.data.bo = { .bytes = (char *)bytes, .size = size },
	};

	check(PMIx_Put(PMIX_GLOBAL, key_of(round), &value), "PMIx_Put");
	check(PMIx_Commit(), "PMIx_Commit");
}

static void fence(bool collect)
{
	pmix_info_t info = {
		.key = PMIX_COLLECT_DATA,
		.value = { .type = PMIX_BOOL, .data.flag = collect },
	};

	check(PMIx_Fence(NULL, 0, &info, 1), "PMIx_Fence");
}

static bool has(unsigned rank, unsigned round, const uint8_t *bytes,
		size_t size)
{
	pmix_value_t *value = get(rank, key_of(round));
	bool same = value->type == PMIX_BYTE_OBJECT &&
		    value->data.bo.size == size &&
		    !memcmp(value->data.bo.bytes, bytes, size);

	PMIX_VALUE_RELEASE(value);
	return same;
}

static void finalize(void)
{
	check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
}

const struct protocol protocols[] = {
	{ "pmix", init, put, fence, has, finalize },
	{ 0 },
};

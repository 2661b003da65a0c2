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

/* As Open MPI does: each member is listed, and a context id is asked for. */
static void meet(unsigned size, bool as_group)
{
	static unsigned groups;
	pmix_proc_t *members = calloc(size, sizeof(*members));
	pmix_info_t wish = { .key = PMIX_GROUP_ASSIGN_CONTEXT_ID,
			     .value = { .type = PMIX_BOOL,
					.data.flag = true } };
	pmix_info_t *results = NULL;
	size_t count = 0;

	for (unsigned rank = 0; rank < size; rank++)
		PMIX_LOAD_PROCID(&members[rank], self.nspace, rank);
	if (as_group)
		check(PMIx_Group_construct(key_of(groups++), members, size,
					   &wish, 1, &results, &count),
		      "PMIx_Group_construct");
	else
		check(PMIx_Fence(members, size, NULL, 0), "PMIx_Fence");
	free(members);
}

static void finalize(void)
{
	check(PMIx_Finalize(NULL, 0), "PMIx_Finalize");
}

const struct protocol protocols[] = {
	{ "pmix", init, put, fence, has, finalize, meet },
	{ 0 },
};

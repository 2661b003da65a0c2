/*
 * values [types|scopes|newer|rewrites]...: ranks put values of many kinds, and
 * check each other's. A node must have two ranks. All but "newer" and
 * "rewrites" run on libpmix 3 too.
 */
#include <err.h>
#include <pmix.h>
#include <stdio.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define ARRAY(type, items)                                                     \
	{                                                                      \
		PMIX_DATA_ARRAY, .data.darray = &(pmix_data_array_t)           \
		{                                                              \
			type, COUNT_OF(items), items                           \
		}                                                              \
	}

static pmix_proc_t self;
static uint32_t size;

static void check(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS)
		errx(1, "rank %u: %s: %s", self.rank, what,
		     PMIx_Error_string(status));
}

static void expect(bool right, const char *key, pmix_rank_t rank)
{
	if (!right)
		errx(1, "rank %u: %s of rank %u is wrong", self.rank, key,
		     rank);
}

static pmix_info_t flag(const char *key)
{
	pmix_info_t info = { .value = { PMIX_BOOL, .data.flag = true } };

	snprintf(info.key, sizeof(info.key), "%s", key);
	return info;
}

static void fence(bool collect)
{
	pmix_info_t info = flag(PMIX_COLLECT_DATA);

	check(PMIx_Commit(), "commit");
	check(PMIx_Fence(NULL, 0, collect ? &info : NULL, collect), "fence");
}

/* NULL if there is none. It is never freed. */
static const pmix_value_t *find(pmix_rank_t rank, const char *key,
				const pmix_info_t *directive)
{
	pmix_proc_t proc = self;
	pmix_value_t *value;

	proc.rank = rank;
	return PMIx_Get(&proc, key, directive, !!directive, &value) ==
			       PMIX_SUCCESS
		       ? value
		       : NULL;
}

static void put_number(pmix_scope_t scope, const char *key, uint32_t number)
{
	check(PMIx_Put(scope, key,
		       &(pmix_value_t){ PMIX_UINT32, .data.uint32 = number }),
	      key);
}

static void expect_number(pmix_rank_t rank, const char *key,
			  const pmix_info_t *directive, uint32_t number)
{
	const pmix_value_t *value = find(rank, key, directive);

	expect(value && value->data.uint32 == number, key, rank);
}

static bool same(const pmix_value_t *a, const pmix_value_t *b, size_t width);

static bool same_arrays(const pmix_data_array_t *a, const pmix_data_array_t *b,
			size_t width)
{
	const pmix_info_t *left = a->array, *right = b->array;

	if (a->type != b->type || a->size != b->size)
		return false;
	if (a->type != PMIX_INFO)
		return !memcmp(a->array, b->array, a->size * width);
	return !strcmp(left->key, right->key) &&
	       same(&left->value, &right->value, width);
}

/* The width is that of a number, also one in an array. */
static bool same(const pmix_value_t *a, const pmix_value_t *b, size_t width)
{
	if (!a || a->type != b->type)
		return false;
	switch (a->type) {
	case PMIX_STRING:
		return !strcmp(a->data.string, b->data.string);
	case PMIX_BYTE_OBJECT:
		return a->data.bo.size == b->data.bo.size &&
		       !memcmp(a->data.bo.bytes, b->data.bo.bytes,
			       a->data.bo.size);
	case PMIX_PROC:
		return a->data.proc->rank == b->data.proc->rank &&
		       !strcmp(a->data.proc->nspace, b->data.proc->nspace);
	case PMIX_DATA_ARRAY:
		return same_arrays(a->data.darray, b->data.darray, width);
	default:
		return !memcmp(&a->data, &b->data, width);
	}
}

static void try_types(void)
{
	int ints[] = { -1, 70000, INT32_MIN };
	unsigned int uints[] = { 5, UINT32_MAX };
	size_t sizes[] = { 0, SIZE_MAX };
	pid_t pids[] = { 1, 4000000 };
	pmix_info_t infos[] = { { "inner", .value = ARRAY(PMIX_INT, ints) } };
	struct {
		pmix_value_t value;
		size_t width;
	} samples[] = {
		{ { PMIX_BOOL, .data.flag = true }, 1 },
		{ { PMIX_INT8, .data.int8 = -100 }, 1 },
		{ { PMIX_INT16, .data.int16 = INT16_MIN }, 2 },
		{ { PMIX_UINT16, .data.uint16 = UINT16_MAX }, 2 },
		{ { PMIX_INT, .data.integer = -70000 }, 4 },
		{ { PMIX_UINT, .data.uint = UINT32_MAX }, 4 },
		{ { PMIX_PID, .data.pid = 4000000 }, 4 },
		{ { PMIX_STATUS, .data.status = PMIX_ERR_TIMEOUT }, 4 },
		{ { PMIX_INT64, .data.int64 = INT64_MIN }, 8 },
		{ { PMIX_UINT64, .data.uint64 = UINT64_MAX }, 8 },
		{ { PMIX_SIZE, .data.size = 1ULL << 56 }, 8 },
		{ { PMIX_DOUBLE, .data.dval = -2.5 }, 8 },
		{ { PMIX_TIMEVAL, .data.tv = { 1700000000, 5 } }, 16 },
		{ { PMIX_STRING, .data.string = "text" }, 0 },
		{ { PMIX_BYTE_OBJECT, .data.bo = { "a\0b", 3 } }, 0 },
		{ { PMIX_PROC, .data.proc = &(pmix_proc_t){ "name", 300 } },
		  0 },
		{ ARRAY(PMIX_INT, ints), sizeof(int) },
		{ ARRAY(PMIX_UINT, uints), sizeof(int) },
		{ ARRAY(PMIX_SIZE, sizes), sizeof(size_t) },
		{ ARRAY(PMIX_PID, pids), sizeof(pid_t) },
		{ ARRAY(PMIX_INFO, infos), sizeof(int) },
	};
	pmix_key_t key;

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		snprintf(key, sizeof(key), "sample-%zu", i);
		check(PMIx_Put(PMIX_GLOBAL, key, &samples[i].value), key);
	}
	fence(true);
	for (pmix_rank_t rank = 0; rank < size; rank++) {
		for (size_t i = 0; i < COUNT_OF(samples); i++) {
			snprintf(key, sizeof(key), "sample-%zu", i);
			expect(same(find(rank, key, NULL), &samples[i].value,
				    samples[i].width),
			       key, rank);
		}
	}
}

static void try_scopes(void)
{
	pmix_key_t key;

	put_number(PMIX_LOCAL, "near", self.rank);
	put_number(PMIX_REMOTE, "far", self.rank);
	snprintf(key, sizeof(key), "only-%u", self.rank);
	put_number(PMIX_GLOBAL, key, self.rank);
	fence(true);
	snprintf(key, sizeof(key), "only-%u", (self.rank + size / 2) % size);
	expect_number(PMIX_RANK_UNDEF, key, NULL,
		      (self.rank + size / 2) % size);
	for (pmix_rank_t rank = 0; rank < size; rank++) {
		bool near = rank == (self.rank ^ 1);

		if (rank == self.rank)
			continue;
		expect_number(rank, near ? "near" : "far", NULL, rank);
		expect(!find(rank, near ? "far" : "near", NULL), "a scope",
		       rank);
	}
}

static void try_newer_type(void)
{
	pmix_value_t state = { PMIX_JOB_STATE,
			       .data.jstate = PMIX_JOB_STATE_RUNNING };

	check(PMIx_Put(PMIX_GLOBAL, "state", &state), "state");
	put_number(PMIX_GLOBAL, "after-state", self.rank);
	fence(false);
	for (pmix_rank_t rank = 0; rank < size; rank++) {
		expect(same(find(rank, "state", NULL), &state, 1), "state",
		       rank);
		expect_number(rank, "after-state", NULL, rank);
	}
}

/* No fence but the first carries the values. */
static void try_rewrites(void)
{
	pmix_info_t refresh = flag(PMIX_GET_REFRESH_CACHE);
	pmix_rank_t across = (self.rank + size / 2) % size;
	pmix_rank_t beside = self.rank ^ 1;
	pmix_key_t key;

	snprintf(key, sizeof(key), "steady-%u", self.rank);
	put_number(PMIX_GLOBAL, key, self.rank);
	put_number(PMIX_GLOBAL, "edition", 1);
	fence(true);
	put_number(PMIX_GLOBAL, "edition", 2);
	fence(false);
	snprintf(key, sizeof(key), "steady-%u", across ^ 1);
	expect_number(PMIX_RANK_UNDEF, key, NULL, across ^ 1);
	expect_number(across, "edition", NULL, 2);
	expect_number(beside, "edition", NULL, 2);
	fence(false);
	put_number(PMIX_GLOBAL, "edition", 3);
	fence(false);
	expect_number(across, "edition", &refresh, 3);
	expect_number(beside, "edition", &refresh, 3);
	expect_number(across, PMIX_GLOBAL_RANK, &refresh, across);
}

int main(int argc, char **argv)
{
	check(PMIx_Init(&self, NULL, 0), "init");
	size = find(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, NULL)->data.uint32;
	while (*++argv) {
		if (!strcmp(*argv, "types"))
			try_types();
		else if (!strcmp(*argv, "scopes"))
			try_scopes();
		else if (!strcmp(*argv, "newer"))
			try_newer_type();
		else if (!strcmp(*argv, "rewrites"))
			try_rewrites();
		else
			errx(2, "no test '%s'", *argv);
		fence(false);
	}
	check(PMIx_Finalize(NULL, 0), "finalize");
	return 0;
}

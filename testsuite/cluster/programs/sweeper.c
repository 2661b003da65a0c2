/*
 * sweeper BYTES: ranks get each other's values in the orders that bring
 * read-ahead into play, or end it, and check every one.
 */
#include <err.h>
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pmix_proc_t self;
static uint32_t size;
static size_t bytes;
static sem_t answered;

static void check(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS)
		errx(1, "rank %u: %s: %s", self.rank, what,
		     PMIx_Error_string(status));
}

static pmix_proc_t proc_of(pmix_rank_t rank)
{
	pmix_proc_t proc = self;

	proc.rank = rank;
	return proc;
}

static void put(const char *key, pmix_scope_t scope, int edition)
{
	char *data = malloc(bytes);
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT,
			       .data.bo = { data, bytes } };

	memset(data, (int)self.rank + edition, bytes);
	check(PMIx_Put(scope, key, &value), "put");
	free(data);
}

static void fence(bool collect)
{
	pmix_info_t info = { .key = PMIX_COLLECT_DATA,
			     .value = { PMIX_BOOL, .data.flag = collect } };

	check(PMIx_Commit(), "commit");
	check(PMIx_Fence(NULL, 0, &info, 1), "fence");
}

static void check_value(const pmix_value_t *value, pmix_rank_t rank,
			int edition)
{
	bool right = value->data.bo.size == bytes;

	for (size_t i = 0; right && i < bytes; i++)
		right = value->data.bo.bytes[i] == (char)(rank + edition);
	if (!right)
		errx(1, "rank %u: rank %u's value is not edition %d", self.rank,
		     rank, edition);
}

/* An edition of 0 expects no value. */
static void get(pmix_rank_t rank, const char *key, int edition,
		const char *directive)
{
	pmix_info_t info = { .value = { PMIX_BOOL, .data.flag = true } };
	pmix_proc_t proc = proc_of(rank);
	pmix_value_t *value;
	pmix_status_t status;

	snprintf(info.key, sizeof(info.key), "%s", directive ? directive : "");
	status = PMIx_Get(&proc, key, directive ? &info : NULL, !!directive,
			  &value);
	if (!edition && status == PMIX_SUCCESS)
		errx(1, "rank %u: rank %u has %s", self.rank, rank, key);
	if (!edition)
		return;
	check(status, key);
	check_value(value, rank, edition);
	PMIX_VALUE_RELEASE(value);
}

static void sweep(const char *key, int edition, const char *directive)
{
	for (uint32_t i = 1; i < size; i++)
		get((self.rank + i) % size, key, edition, directive);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *context)
{
	check(status, "a get that does not block");
	check_value(value, ((pmix_proc_t *)context)->rank, 3);
	sem_post(&answered);
}

static void sweep_at_once(const char *key)
{
	pmix_proc_t *procs = calloc(size, sizeof(*procs));

	sem_init(&answered, 0, 0);
	for (uint32_t rank = 0; rank < size; rank++) {
		procs[rank] = proc_of(rank);
		check(PMIx_Get_nb(&procs[rank], key, NULL, 0, on_value,
				  &procs[rank]),
		      key);
	}
	for (uint32_t rank = 0; rank < size; rank++)
		sem_wait(&answered);
	free(procs);
}

/* How many values after the first three have come without being asked for. */
static uint32_t count_riders(const char *key)
{
	pmix_info_t info = { .key = PMIX_OPTIONAL,
			     .value = { PMIX_BOOL, .data.flag = true } };
	uint32_t count = 0;

	for (uint32_t i = 1; i < size; i++) {
		pmix_proc_t proc = proc_of((self.rank + i) % size);
		pmix_value_t *value;

		if (i <= 3) {
			get(proc.rank, key, 1, NULL);
		} else if (PMIx_Get(&proc, key, &info, 1, &value) ==
			   PMIX_SUCCESS) {
			PMIX_VALUE_RELEASE(value);
			count++;
		}
	}
	return count;
}

int main(int argc, char **argv)
{
	pmix_value_t *value;
	pmix_proc_t all;
	uint32_t riders;

	if (argc != 2)
		errx(2, "usage: sweeper BYTES");
	bytes = strtoul(argv[1], NULL, 10);
	check(PMIx_Init(&self, NULL, 0), "init");
	all = proc_of(PMIX_RANK_WILDCARD);
	check(PMIx_Get(&all, PMIX_JOB_SIZE, NULL, 0, &value), "size");
	size = value->data.uint32;
	PMIX_VALUE_RELEASE(value);

	put("collected", PMIX_GLOBAL, 1);
	fence(true);
	riders = count_riders("collected");
	fence(false);
	sweep("collected", 1, NULL);

	put("on-demand", PMIX_GLOBAL, 2);
	fence(false);
	sweep("on-demand", 2, NULL);

	put("at-once", PMIX_GLOBAL, 3);
	fence(true);
	sweep_at_once("at-once");

	if (self.rank % 5)
		put("patchy", PMIX_GLOBAL, 4);
	fence(true);
	for (uint32_t rank = 0; rank < size; rank++)
		if (rank != self.rank)
			get(rank, "patchy", rank % 5 ? 4 : 0, PMIX_IMMEDIATE);

	fence(false);
	put("collected", PMIX_GLOBAL, 5);
	fence(true);
	sweep("collected", 5, PMIX_GET_REFRESH_CACHE);

	fence(false);
	printf("riders=%u\n", riders);
	check(PMIx_Finalize(NULL, 0), "finalize");
	return 0;
}

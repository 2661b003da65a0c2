/* Groups, barriers and reductions. */
#include "rank.h"

#define ELEMENTS 100000

static long sum_over(gaspi_group_t group, long value)
{
	OK(gaspi_allreduce(&value, &value, 1, GASPI_OP_SUM, GASPI_TYPE_LONG,
			   group, BLOCK));
	return value;
}

#define REQUIRE_REDUCTIONS(type, name, base)                                   \
	do {                                                                   \
		type in_ = (base) + me, out_[3];                               \
                                                                               \
		for (int op_ = 0; op_ < 3; op_++)                              \
			OK(gaspi_allreduce(&in_, &out_[op_], 1, op_, name,     \
					   ALL, BLOCK));                       \
		REQUIRE(out_[GASPI_OP_MIN] == (base));                         \
		REQUIRE(out_[GASPI_OP_MAX] == (base) + ranks - 1);             \
		REQUIRE(out_[GASPI_OP_SUM] == ranks * (base) + rank_sum);      \
	} while (0)

/* Times out on every other call, and fails when `state` says so. */
static gaspi_return_t add_slowly(void *a, void *b, void *result, void *state,
				 gaspi_number_t count, gaspi_size_t size,
				 gaspi_timeout_t timeout)
{
	int *calls = state;

	if (*calls < 0)
		return GASPI_ERROR;
	if (++*calls % 2)
		return GASPI_TIMEOUT;
	for (gaspi_number_t i = 0; i < count; i++)
		((int *)result)[i] = ((int *)a)[i] + ((int *)b)[i];
	return GASPI_SUCCESS;
}

static void reductions(void)
{
	int *values = calloc(ELEMENTS, sizeof(*values)), calls = 0;
	int rank_sum = ranks * (ranks - 1) / 2;

	REQUIRE_REDUCTIONS(int, GASPI_TYPE_INT, -1);
	REQUIRE_REDUCTIONS(unsigned int, GASPI_TYPE_UINT, 0x7fffffffU);
	REQUIRE_REDUCTIONS(long, GASPI_TYPE_LONG, -(1L << 40));
	REQUIRE_REDUCTIONS(unsigned long, GASPI_TYPE_ULONG, ~0UL >> 1);
	REQUIRE_REDUCTIONS(float, GASPI_TYPE_FLOAT, -0.5F);
	REQUIRE_REDUCTIONS(double, GASPI_TYPE_DOUBLE, -0.5);
	for (int i = 0; i < ELEMENTS; i++)
		values[i] = i + me;
	INSIST(gaspi_allreduce_user(values, values, ELEMENTS, sizeof(int),
				    add_slowly, &calls, ALL, GASPI_TEST));
	for (int i = 0; i < ELEMENTS; i++)
		REQUIRE(values[i] == i * ranks + rank_sum);
	free(values);
}

/* All get an error, none hangs, and the group can be used again. */
static void failed_collectives(void)
{
	int values[2] = { 0 }, calls = -1;
	gaspi_number_t count;

	REQUIRE(gaspi_allreduce(values, values, 1 + (me == 1), GASPI_OP_SUM,
				GASPI_TYPE_INT, ALL, BLOCK));
	GIVES(GASPI_ERROR,
	      gaspi_allreduce_user(values, values, 1, sizeof(int), add_slowly,
				   &calls, ALL, BLOCK));
	GIVES(me == 1 ? GASPI_ERR_MEMALLOC : GASPI_ERROR,
	      gaspi_segment_create(0, me == 1 ? 1UL << 60 : 8, ALL, BLOCK, 0));
	for (int culprit = 0; culprit < ranks; culprit++) {
		GIVES(me == culprit ? GASPI_ERR_INV_SEGSIZE : GASPI_ERROR,
		      gaspi_segment_create(0, me != culprit, ALL, BLOCK, 0));
		GIVES(me == culprit ? GASPI_ERR_NULLPTR : GASPI_ERROR,
		      gaspi_allreduce(me == culprit ? NULL : values, values, 1,
				      GASPI_OP_SUM, GASPI_TYPE_INT, ALL,
				      BLOCK));
	}
	/* The segment that has the id stays. */
	if (me == 1) {
		OK(gaspi_segment_alloc(0, 8, 0));
		GIVES(GASPI_ERR_INV_SEG,
		      gaspi_segment_create(0, 8, ALL, GASPI_TEST, 0));
		OK(gaspi_segment_delete(0));
	} else {
		GIVES(GASPI_ERROR, gaspi_segment_create(0, 8, ALL, BLOCK, 0));
	}
	OK(gaspi_segment_num(&count));
	REQUIRE(count == 0 && sum_over(ALL, 1) == ranks);
}

/* Rank 0 comes only once all others have timed out in everything. */
static void resumed(void)
{
	gaspi_group_t group = group_without(-1);
	long mine = me, sum;

	make_segment(1, 8, false);
	if (me) {
		GIVES(GASPI_TIMEOUT, gaspi_barrier(ALL, 5));
		GIVES(GASPI_TIMEOUT,
		      gaspi_allreduce(&mine, &sum, 1, GASPI_OP_SUM,
				      GASPI_TYPE_LONG, ALL, 5));
		GIVES(GASPI_TIMEOUT, gaspi_segment_create(0, 8, ALL, 5, 0));
		GIVES(GASPI_ERR_ACTIVE_COLL,
		      gaspi_segment_create(2, 8, ALL, 5, 0));
		GIVES(GASPI_TIMEOUT, gaspi_group_commit(group, 5));
		/* Giving a group up must not put the ranks out of step. */
		OK(gaspi_group_delete(group));
		group = group_without(-1);
		OK(gaspi_notify(1, 0, me, 1, 0, BLOCK));
		OK(gaspi_wait(0, BLOCK));
	}
	for (int rank = 1; me == 0 && rank < ranks; rank++)
		take_notification(1, rank);
	INSIST(gaspi_barrier(ALL, GASPI_TEST));
	REQUIRE(sum_over(ALL, me) == ranks * (ranks - 1) / 2);
	INSIST(gaspi_segment_create(0, 8, ALL, 1, 0));
	OK(gaspi_group_commit(group, BLOCK));
	REQUIRE(sum_over(group, 1) == ranks);
	OK(gaspi_group_delete(group));
	barrier();
	OK(gaspi_segment_delete(0));
	drop_segment(1);
}

static gaspi_group_t twins[2];

static void *reduce_in_twin(void *index)
{
	int which = *(int *)index;

	usleep((me + which) % 2 * 20000);
	OK(gaspi_group_commit(twins[which], BLOCK));
	for (long i = 0; i < 50; i++)
		REQUIRE(sum_over(twins[which], 2 * i + which) ==
			ranks * (2 * i + which));
	return NULL;
}

static void *pass_barriers(void *unused)
{
	for (int i = 0; i < 20; i++)
		barrier();
	return NULL;
}

/* The ranks' ids for one group differ, and two groups have the same members. */
static void groups(void)
{
	gaspi_group_t padding = ALL;

	if (me % 2)
		OK(gaspi_group_create(&padding));
	for (int absent = 0; absent < ranks; absent++) {
		gaspi_group_t group = group_without(absent);

		GIVES(me == absent ? GASPI_ERR_INV_GROUP : GASPI_SUCCESS,
		      gaspi_group_commit(group, BLOCK));
		if (me != absent)
			REQUIRE(sum_over(group, me) ==
				ranks * (ranks - 1) / 2 - absent);
		OK(gaspi_group_delete(group));
	}
	for (int i = 0; i < 2; i++)
		twins[i] = group_without(-1);
	in_threads(2, reduce_in_twin);
	in_threads(2, pass_barriers);
	for (int i = 0; i < 2; i++)
		OK(gaspi_group_delete(twins[i]));
	if (padding != ALL)
		OK(gaspi_group_delete(padding));
}

const struct scenario collective_scenarios[] = {
	{ "reductions", reductions },
	{ "failed-collectives", failed_collectives },
	{ "resumed", resumed },
	{ "groups", groups },
	{ 0 },
};

/*
 * The actor over Slurm's libpmi2. Its own actions, which print what they find:
 *
 *	ring, appnum, job=ATTRIBUTE
 *	set=KEY, node=KEY, await-node=KEY	node attributes
 */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "actor.h"

static int own_rank, appnum;

static const char *problem_of(int result)
{
	return result == PMI2_SUCCESS ? NULL : "failed";
}

static const char *init(struct world *world)
{
	int spawned, size;

	if (PMI2_Init(&spawned, &size, &own_rank, &appnum) != PMI2_SUCCESS)
		return "failed";
	world->size = size;
	return (unsigned)own_rank == world->rank ? NULL : "not Slurm's rank";
}

static const char *finalize(void)
{
	return problem_of(PMI2_Finalize());
}

/* The wire carries no code; the library exits with this one. */
static void abort_step(int code, const char *message)
{
	PMI2_Abort(code, message);
}

static const char *put(const char *key, const char *value)
{
	char own_key[PMI2_MAX_KEYLEN];

	snprintf(own_key, sizeof(own_key), "%s;%d", key, own_rank);
	return problem_of(PMI2_KVS_Put(own_key, value));
}

static const char *fence(const unsigned *ranks, size_t count, bool data)
{
	return ranks ? "no subsets in PMI-2" : problem_of(PMI2_KVS_Fence());
}

static const char *get(unsigned rank, const char *key, char **value)
{
	char their_key[PMI2_MAX_KEYLEN], found[PMI2_MAX_VALLEN];
	int length;

	snprintf(their_key, sizeof(their_key), "%s;%u", key, rank);
	if (PMI2_KVS_Get(NULL, PMI2_ID_NULL, their_key, found, sizeof(found),
			 &length) != PMI2_SUCCESS)
		return "failed";
	*value = strdup(found);
	return NULL;
}

static const char *ring(const char *own)
{
	char left[64], right[64];
	int place, count;

	if (PMIX_Ring(own, &place, &count, left, right, sizeof(left)))
		return "failed";
	printf("%d: place %d of %d, left %s, right %s\n", own_rank, place,
	       count, left, right);
	return NULL;
}

static const char *special(const char *action, const char *argument)
{
	char value[PMI2_MAX_VALLEN];
	int found = 1, result = PMI2_SUCCESS;

	snprintf(value, sizeof(value), "from;%d", own_rank);
	if (!strcmp(action, "ring"))
		return ring(value);
	if (!strcmp(action, "set"))
		return problem_of(PMI2_Info_PutNodeAttr(argument, value));
	if (!strcmp(action, "appnum"))
		snprintf(value, sizeof(value), "appnum %d", appnum);
	else if (!strcmp(action, "job"))
		result = PMI2_Info_GetJobAttr(argument, value, sizeof(value),
					      &found);
	else if (!strcmp(action, "node") || !strcmp(action, "await-node"))
		result = PMI2_Info_GetNodeAttr(argument, value, sizeof(value),
					       &found, *action == 'a');
	else
		return "unknown action";
	if (result == PMI2_SUCCESS)
		printf("%d: %s\n", own_rank, found ? value : "none");
	return problem_of(result);
}

const struct protocol pmi2_protocol = { "pmi2", init,  finalize, abort_step,
					put,	fence, get,	 special };

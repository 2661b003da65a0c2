/*
 * exchange_pmi2 SIZE: each of SIZE ranks puts a value, fences, and gets and
 * checks everyone's. PMI-2 carries text, so values go as hex, as MPICH's do.
 */
#include <err.h>
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "payload.h"

struct entry {
	char key[PMI2_MAX_KEYLEN];
	char value[2 * PAYLOAD_SIZE + 1];
};

static int self = -1;

static void check(int status, const char *call)
{
	if (status != PMI2_SUCCESS)
		errx(1, "rank %d: %s: error %d", self, call, status);
}

static struct entry entry_of(int rank)
{
	static const char digits[] = "0123456789abcdef";
	uint8_t payload[PAYLOAD_SIZE];
	struct entry entry = { 0 };

	snprintf(entry.key, sizeof(entry.key), "payload-%d", rank);
	payload_fill(payload, rank);
	for (size_t i = 0; i < PAYLOAD_SIZE; i++) {
		entry.value[2 * i] = digits[payload[i] >> 4];
		entry.value[2 * i + 1] = digits[payload[i] & 15];
	}
	return entry;
}

static void check_value(const char *job, int rank)
{
	struct entry expected = entry_of(rank);
	char value[PMI2_MAX_VALLEN];
	int length;

	check(PMI2_KVS_Get(job, rank, expected.key, value, sizeof(value),
			   &length),
	      "PMI2_KVS_Get");
	if (strcmp(value, expected.value) != 0)
		errx(1, "rank %d: rank %d's value is wrong", self, rank);
}

int main(int argc, char **argv)
{
	char job[PMI2_MAX_VALLEN];
	int spawned, size, appnum;
	struct entry own;

	if (argc != 2)
		errx(2, "usage: exchange_pmi2 SIZE");
	check(PMI2_Init(&spawned, &size, &self, &appnum), "PMI2_Init");
	if (size != strtol(argv[1], NULL, 10))
		errx(1, "the job has %d ranks, not %s", size, argv[1]);
	check(PMI2_Job_GetId(job, sizeof(job)), "PMI2_Job_GetId");

	own = entry_of(self);
	check(PMI2_KVS_Put(own.key, own.value), "PMI2_KVS_Put");
	check(PMI2_KVS_Fence(), "PMI2_KVS_Fence");
	for (int rank = 0; rank < size; rank++)
		check_value(job, rank);
	check(PMI2_Finalize(), "PMI2_Finalize");
	return 0;
}

/*
 * The exchange over PMI-1's wire, and over PMI-2 with Slurm's libpmi2. Both
 * carry text, so values go as hex, as MPICH's do.
 */
#include <err.h>
#include <slurm/pmi2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exchange.h"

static int self = -1, fd;
static char job[256];

static const char *key_of(unsigned rank, unsigned round)
{
	static char key[PMI2_MAX_KEYLEN];

	snprintf(key, sizeof(key), "bench-%u-%u", rank, round);
	return key;
}

static const char *as_hex(const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	static char text[PMI2_MAX_VALLEN];

	if (2 * size >= sizeof(text))
		errx(2, "%zu bytes do not fit in a value of PMI", size);
	for (size_t i = 0; i < size; i++) {
		text[2 * i] = digits[bytes[i] >> 4];
		text[2 * i + 1] = digits[bytes[i] & 15];
	}
	text[2 * size] = '\0';
	return text;
}

static int number_in(const char *variable)
{
	const char *text = getenv(variable);

	if (!text)
		errx(1, "the launcher did not set %s", variable);
	return (int)strtol(text, NULL, 10);
}

/* Sends a PMI-1 request, and returns the field that starts so in the reply. */
__attribute__((format(printf, 2, 3))) static const char *
ask(const char *start, const char *format, ...)
{
	static char line[2 * PMI2_MAX_VALLEN];
	char *field;
	ssize_t size;
	va_list values;

	va_start(values, format);
	size = vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	if (write(fd, line, size) != size)
		err(1, "rank %d: cannot write to PMI_FD", self);
	for (size = 0; !size || line[size - 1] != '\n';) {
		ssize_t more = read(fd, line + size, sizeof(line) - size);

		if (more <= 0)
			errx(1, "rank %d: the launcher hung up", self);
		size += more;
	}
	line[size - 1] = '\0';
	field = strstr(line, start);
	if (!field || (strstr(line, " rc=") && !strstr(line, " rc=0")))
		errx(1, "rank %d: the launcher said: %s", self, line);
	field += strlen(start);
	field[strcspn(field, " ")] = '\0';
	return field;
}

static void pmi1_init(unsigned *rank, unsigned *size)
{
	fd = number_in("PMI_FD");
	self = number_in("PMI_RANK");
	*rank = self;
	*size = number_in("PMI_SIZE");
	ask("cmd=response_to_init",
	    "cmd=init pmi_version=1 pmi_subversion=1\n");
	snprintf(job, sizeof(job), "%s",
		 ask(" kvsname=", "cmd=get_my_kvsname\n"));
}

static void pmi1_put(unsigned round, const uint8_t *bytes, size_t size)
{
	ask("cmd=put_result", "cmd=put kvsname=%s key=%s value=%s\n", job,
	    key_of(self, round), as_hex(bytes, size));
}

static void pmi1_fence(bool collect)
{
	ask("cmd=barrier_out", "cmd=barrier_in\n");
}

static bool pmi1_has(unsigned rank, unsigned round, const uint8_t *bytes,
		     size_t size)
{
	const char *value = ask(" value=", "cmd=get kvsname=%s key=%s\n", job,
				key_of(rank, round));

	return !strcmp(value, as_hex(bytes, size));
}

static void pmi1_finalize(void)
{
	ask("cmd=finalize_ack", "cmd=finalize\n");
}

static void check(int status, const char *call)
{
	if (status != PMI2_SUCCESS)
		errx(1, "rank %d: %s: error %d", self, call, status);
}

static void pmi2_init(unsigned *rank, unsigned *size)
{
	int spawned, ranks, appnum;

	check(PMI2_Init(&spawned, &ranks, &self, &appnum), "PMI2_Init");
	check(PMI2_Job_GetId(job, sizeof(job)), "PMI2_Job_GetId");
	*rank = self;
	*size = ranks;
}

static void pmi2_put(unsigned round, const uint8_t *bytes, size_t size)
{
	check(PMI2_KVS_Put(key_of(self, round), as_hex(bytes, size)),
	      "PMI2_KVS_Put");
}

static void pmi2_fence(bool collect)
{
	check(PMI2_KVS_Fence(), "PMI2_KVS_Fence");
}

static bool pmi2_has(unsigned rank, unsigned round, const uint8_t *bytes,
		     size_t size)
{
	char value[PMI2_MAX_VALLEN];
	int length;

	check(PMI2_KVS_Get(job, (int)rank, key_of(rank, round), value,
			   sizeof(value), &length),
	      "PMI2_KVS_Get");
	return !strcmp(value, as_hex(bytes, size));
}

static void pmi2_finalize(void)
{
	check(PMI2_Finalize(), "PMI2_Finalize");
}

const struct protocol protocols[] = {
	{ "pmi1", pmi1_init, pmi1_put, pmi1_fence, pmi1_has, pmi1_finalize },
	{ "pmi2", pmi2_init, pmi2_put, pmi2_fence, pmi2_has, pmi2_finalize },
	{ 0 },
};

/*
 * The exchange over the wires of PMI-1 and PMI-2, since no library talks to all
 * launchers: Slurm's libpmi2 rejects MPICH 5's Hydra. Both carry text, so
 * values go as hex, as MPICH's do.
 */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exchange.h"

#define MAX_VALUE 1024
/* A PMI-2 message starts with its length, in this many characters. */
#define HEADER 6

static int self, fd;
static bool is_pmi2;
static char job[256];
static char message[2 * MAX_VALUE];

static const char *as_hex(const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	static char text[MAX_VALUE];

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

static bool is_whole(long size)
{
	if (is_pmi2)
		return size >= HEADER + strtol(message, NULL, 10);
	return message[size - 1] == '\n';
}

static void read_reply(void)
{
	long size = 0;

	do {
		long more =
			read(fd, message + size, sizeof(message) - size - 1);

		if (more <= 0)
			errx(1, "rank %d: the launcher hung up", self);
		size += more;
		message[size] = '\0';
	} while (!is_whole(size));
}

/* Sends a request, and returns the rest of the reply's field that starts so. */
__attribute__((format(printf, 2, 3))) static const char *
ask(const char *start, const char *format, ...)
{
	int header = is_pmi2 ? HEADER : 0, size;
	char *field, digits[16];
	va_list values;

	va_start(values, format);
	size = vsnprintf(message + header, sizeof(message) - header, format,
			 values);
	va_end(values);
	snprintf(digits, sizeof(digits), "%-*d", HEADER, size);
	memcpy(message, digits, header);
	if (write(fd, message, header + size) != header + size)
		err(1, "rank %d: cannot write to PMI_FD", self);

	read_reply();
	field = strstr(message, start);
	if (!field || (strstr(message, "rc=") && !strstr(message, "rc=0")))
		errx(1, "rank %d: the launcher said: %s", self, message);
	field += strlen(start);
	field[strcspn(field, " ;\n")] = '\0';
	return field;
}

static void greet(int version, int subversion)
{
	fd = number_in("PMI_FD");
	self = number_in("PMI_RANK");
	ask("response_to_init", "cmd=init pmi_version=%d pmi_subversion=%d\n",
	    version, subversion);
	is_pmi2 = version == 2;
}

static void pmi1_init(unsigned *rank, unsigned *size)
{
	greet(1, 1);
	*rank = self;
	*size = number_in("PMI_SIZE");
	snprintf(job, sizeof(job), "%s",
		 ask(" kvsname=", "cmd=get_my_kvsname\n"));
}

static void pmi1_put(unsigned round, const uint8_t *bytes, size_t size)
{
	ask("put_result", "cmd=put kvsname=%s key=bench-%d-%u value=%s\n", job,
	    self, round, as_hex(bytes, size));
}

static void pmi1_fence(bool collect)
{
	ask("barrier_out", "cmd=barrier_in\n");
}

static bool pmi1_has(unsigned rank, unsigned round, const uint8_t *bytes,
		     size_t size)
{
	const char *value =
		ask(" value=", "cmd=get kvsname=%s key=bench-%u-%u\n", job,
		    rank, round);

	return !strcmp(value, as_hex(bytes, size));
}

static void pmi1_finalize(void)
{
	ask("finalize_ack", "cmd=finalize\n");
}

static void pmi2_init(unsigned *rank, unsigned *size)
{
	const char *id = getenv("PMI_JOBID"), *ranks;

	greet(2, 0);
	ranks = ask(
		";size=", "cmd=fullinit;pmijobid=%s;pmirank=%d;threaded=FALSE;",
		id ? id : "0", self);
	*rank = self;
	*size = strtoul(ranks, NULL, 10);
	snprintf(job, sizeof(job), "%s", ask(";jobid=", "cmd=job-getid;"));
}

static void pmi2_put(unsigned round, const uint8_t *bytes, size_t size)
{
	ask("kvs-put-response", "cmd=kvs-put;key=bench-%d-%u;value=%s;", self,
	    round, as_hex(bytes, size));
}

static void pmi2_fence(bool collect)
{
	ask("kvs-fence-response", "cmd=kvs-fence;");
}

static bool pmi2_has(unsigned rank, unsigned round, const uint8_t *bytes,
		     size_t size)
{
	const char *value =
		ask(";value=", "cmd=kvs-get;jobid=%s;srcid=%u;key=bench-%u-%u;",
		    job, rank, rank, round);

	return !strcmp(value, as_hex(bytes, size));
}

static void pmi2_finalize(void)
{
	ask("finalize-response", "cmd=finalize;");
}

const struct protocol protocols[] = {
	{ "pmi1", pmi1_init, pmi1_put, pmi1_fence, pmi1_has, pmi1_finalize,
	  NULL },
	{ "pmi2", pmi2_init, pmi2_put, pmi2_fence, pmi2_has, pmi2_finalize,
	  NULL },
	{ 0 },
};

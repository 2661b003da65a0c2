/*
 * The actor over PMI-1.2's wire, as MPICH speaks it. Its own action:
 *
 *	ask=LINE	sends a request, and prints the reply
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actor.h"

static int fd;
static unsigned own_rank;
/* As small as a real client's. */
static char reply[1024];

static const char *read_reply(void)
{
	size_t size = 0;

	while (!size || reply[size - 1] != '\n') {
		ssize_t more = read(fd, reply + size, sizeof(reply) - size);

		if (more <= 0)
			return "connection lost";
		size += more;
	}
	reply[size - 1] = '\0';
	return strstr(reply, " rc=0") ? NULL : reply;
}

#define ASK(...)                                                               \
	(dprintf(fd, __VA_ARGS__) < 0 ? "connection lost" : read_reply())

static const char *init(struct world *world)
{
	const char *variable = getenv("PMI_FD");
	const char *problem;

	if (!variable)
		return "no PMI_FD";
	fd = (int)strtol(variable, NULL, 10);
	own_rank = world->rank;
	problem = ASK("cmd=init pmi_version=1 pmi_subversion=2\n");
	return problem ? problem : ASK("cmd=get_maxes\n");
}

static const char *finalize(void)
{
	const char *problem = ASK("cmd=finalize\n");

	shutdown(fd, SHUT_RDWR);
	close(fd);
	return problem;
}

static void abort_step(int code, const char *message)
{
	dprintf(fd, "cmd=abort exitcode=%d message=%s\n", code, message);
}

static const char *put(const char *key, const char *value)
{
	return ASK("cmd=put kvsname=%s key=%s-%u value=%s\n",
		   getenv("PMI_JOBID"), key, own_rank, value);
}

static const char *fence(const unsigned *ranks, size_t count, bool data)
{
	if (!ranks)
		return ASK("cmd=barrier_in\n");
	dprintf(fd, "cmd=barrier_in group=");
	for (size_t i = 0; i < count; i++)
		dprintf(fd, "%s%u", i ? "," : "", ranks[i]);
	if (ASK(":7\n"))
		return reply;
	return strstr(reply, " tag=7") ? NULL : "wrong tag";
}

static const char *get(unsigned rank, const char *key, char **value)
{
	const char *problem = ASK("cmd=get kvsname=%s key=%s-%u\n",
				  getenv("PMI_JOBID"), key, rank);
	const char *field = strstr(reply, " value=");

	if (problem || !field)
		return problem ? problem : "no value";
	*value = strdup(field + strlen(" value="));
	return NULL;
}

static const char *special(const char *action, const char *argument)
{
	if (strcmp(action, "ask"))
		return "unknown action";
	(void)ASK("%s\n", argument);
	printf("%u: %s\n", own_rank, reply);
	return NULL;
}

const struct protocol pmi1_protocol = { "pmi1", init,  finalize, abort_step,
					put,	fence, get,	 special };

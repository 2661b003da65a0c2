/* The public calls that go through the launcher. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "api/handle.h"

struct collective {
	char name[STEP_NAME_SIZE];
	const void *data;
	size_t size;
};

/* The prefix keeps the caller's names apart from ours. */
static int name_exchange(struct collective *exchange, const char *name)
{
	if (!name || !*name || strlen(name) > WIREUP_NAME_MAX)
		return error_set(-EINVAL,
				 "an exchange needs a name of 1 to %d bytes",
				 WIREUP_NAME_MAX);
	snprintf(exchange->name, sizeof(exchange->name), "user.%s", name);
	return 0;
}

static int has_ended(struct wireup *wireup, void *argument)
{
	struct collective *collective = argument;

	return step_collective(wireup->step, collective->name, collective->data,
			       collective->size);
}

int wireup_barrier(struct wireup *wireup, int timeout)
{
	struct collective barrier = { .name = "barrier" };

	return handle_wait(wireup, has_ended, &barrier, timeout,
			   "every rank to call wireup_barrier");
}

int wireup_exchange(struct wireup *wireup, const char *name, const void *data,
		    size_t size, int timeout)
{
	struct collective exchange = { .data = data, .size = size };
	int rc = name_exchange(&exchange, name);

	if (rc)
		return rc;
	if (!data || !size)
		return error_set(-EINVAL, "the exchange \"%s\" has no data",
				 name);
	if (step_has_exchanged(wireup->step, exchange.name))
		return error_set(-EEXIST, "the exchange \"%s\" is over", name);
	return handle_wait(wireup, has_ended, &exchange, timeout,
			   "every rank to call wireup_exchange");
}

static int is_killed(struct wireup *wireup, void *rank)
{
	return step_kill(wireup->step, *(int *)rank);
}

int wireup_kill(struct wireup *wireup, int rank, int timeout)
{
	int rc = handle_check_rank(wireup, rank);

	return rc ? rc
		  : handle_wait(wireup, is_killed, &rank, timeout,
				"the launcher to kill a rank");
}

ssize_t wireup_lookup(struct wireup *wireup, const char *name, int rank,
		      void *buffer, size_t size)
{
	struct collective exchange;
	int rc = name_exchange(&exchange, name);

	if (!rc)
		rc = handle_check_rank(wireup, rank);
	if (rc)
		return rc;
	if (!step_has_exchanged(wireup->step, exchange.name))
		return error_set(-ENOENT, "no exchange \"%s\" has finished",
				 name);
	return step_lookup(wireup->step, exchange.name, rank, buffer, size);
}

#include "api/lookups.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "api/call.h"
#include "api/error.h"

/* A value is missing only if ranks gave one exchange different names. */
#define LOOKUP_SECONDS 30

/* After three ranks in a row, wireup's server sends the next ones' unasked. */
#define ASKED_FIRST 3

struct lookups {
	atomic_size_t open;
	sem_t all_ended;
};

static void keep(struct lookup *lookup, pmix_status_t status,
		 const pmix_value_t *value)
{
	lookup->status = status;
	lookup->is_bytes = status == PMIX_SUCCESS && value &&
			   value->type == PMIX_BYTE_OBJECT;
	lookup->size = lookup->is_bytes ? value->data.bo.size : 0;
	if (lookup->size && lookup->size <= lookup->room)
		memcpy(lookup->buffer, value->data.bo.bytes, lookup->size);
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *argument)
{
	struct lookup *lookup = argument;
	struct lookups *all = lookup->all;

	keep(lookup, status, value);
	if (atomic_fetch_sub(&all->open, 1) == 1)
		sem_post(&all->all_ended);
}

static void ask(const char *key, struct lookup *lookup)
{
	pmix_info_t timeout = { PMIX_TIMEOUT,
				.value = { PMIX_INT,
					   .data.integer = LOOKUP_SECONDS } };
	pmix_value_t *value = NULL;
	pmix_status_t status =
		PMIx_Get(&lookup->owner, key, &timeout, 1, &value);

	keep(lookup, status, value);
	if (value)
		PMIX_VALUE_RELEASE(value);
}

/*
 * Takes only what libpmix has already: 5.0 to 6.1 use freed memory when two
 * gets wait for the server at once.
 */
static void take_cached(const char *key, struct lookup *lookups, size_t count)
{
	pmix_info_t optional = { PMIX_OPTIONAL,
				 .value = { PMIX_BOOL, .data.flag = true } };
	struct lookups all;

	atomic_init(&all.open, count);
	sem_init(&all.all_ended, 0, 0);
	for (struct lookup *each = lookups; each < lookups + count; each++) {
		pmix_status_t status;

		each->all = &all;
		status = PMIx_Get_nb(&each->owner, key, &optional, 1, on_value,
				     each);
		if (status != PMIX_SUCCESS)
			on_value(status, NULL, each);
	}
	while (sem_wait(&all.all_ended))
		continue;
	sem_destroy(&all.all_ended);
}

void lookups_run(const pmix_proc_t *self, const char *key,
		 struct lookup *lookups, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		lookups[i].owner = *self;
		lookups[i].owner.rank = lookups[i].rank;
		lookups[i].status = PMIX_ERR_NOT_FOUND;
	}
	for (size_t i = 0; i < count; i++) {
		if (i == ASKED_FIRST)
			take_cached(key, lookups + i, count - i);
		if (lookups[i].status != PMIX_SUCCESS)
			ask(key, &lookups[i]);
	}
}

ssize_t lookup_result(const struct lookup *lookup)
{
	if (lookup->status != PMIX_SUCCESS)
		return call_error("look up a published value", lookup->status);
	if (!lookup->is_bytes)
		return error_set(-EPROTO, "a published value is not bytes");
	if (lookup->size > lookup->room)
		return error_set(-EMSGSIZE,
				 "a value of %zu bytes does not fit in %zu",
				 lookup->size, lookup->room);
	return (ssize_t)lookup->size;
}

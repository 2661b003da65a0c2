#include "api/lookups.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "api/call.h"
#include "api/error.h"

/* A value is missing only if ranks gave one exchange different names. */
#define LOOKUP_SECONDS 30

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

/* Values may be large here, and libpmix never frees those of a callback. */
static void run_alone(const char *key, const pmix_info_t *timeout,
		      struct lookup *lookup)
{
	pmix_value_t *value = NULL;
	pmix_status_t status =
		PMIx_Get(&lookup->owner, key, timeout, 1, &value);

	keep(lookup, status, value);
	if (value)
		PMIX_VALUE_RELEASE(value);
}

static void run_together(const char *key, const pmix_info_t *timeout,
			 struct lookup *lookups, size_t count)
{
	struct lookups all;

	atomic_init(&all.open, count);
	sem_init(&all.all_ended, 0, 0);
	for (struct lookup *each = lookups; each < lookups + count; each++) {
		pmix_status_t status;

		each->all = &all;
		status = PMIx_Get_nb(&each->owner, key, timeout, 1, on_value,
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
	int seconds = LOOKUP_SECONDS;
	pmix_info_t timeout = { 0 };

	PMIx_Info_load(&timeout, PMIX_TIMEOUT, &seconds, PMIX_INT);
	for (size_t i = 0; i < count; i++) {
		lookups[i].owner = *self;
		lookups[i].owner.rank = lookups[i].rank;
	}
	if (count == 1)
		run_alone(key, &timeout, lookups);
	else if (count)
		run_together(key, &timeout, lookups, count);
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

#include "api/farewells.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "api/call.h"
#include "api/error.h"

/* Any code below the base is a program's to choose. The key makes it ours. */
#define FAREWELL (PMIX_EXTERNAL_ERR_BASE - 0x7775)
#define HANDLE_KEY "wireup.farewell.handle"
#define INFO_COUNT 4

enum {
	SAID = 1,
	HEARD = 2
};

struct farewells {
	pmix_proc_t self;
	int size;
	unsigned int handle;
	int eventfd;
	pmix_status_t handler; /* negative if there is none */
	atomic_uchar *by_rank;
	int taken;
	/* libpmix's thread writes these, and only ever adds. */
	int *heard;
	atomic_int count;
	struct farewells *next;
};

/* libpmix may read an event until it calls back. */
struct message {
	pmix_proc_t source;
	pmix_info_t infos[INFO_COUNT];
};

/* An event handler gets no context, so it finds the handles here. */
static pthread_mutex_t watchers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct farewells *watchers;

static void record(struct farewells *farewells, const pmix_proc_t *source,
		   unsigned int handle)
{
	/* libpmix may hand an event to its sender too. */
	if (handle != farewells->handle ||
	    source->rank == farewells->self.rank ||
	    !PMIX_CHECK_NSPACE(source->nspace, farewells->self.nspace) ||
	    source->rank >= (pmix_rank_t)farewells->size ||
	    atomic_fetch_or(&farewells->by_rank[source->rank], HEARD) & HEARD)
		return;
	farewells->heard[atomic_load(&farewells->count)] = (int)source->rank;
	atomic_fetch_add(&farewells->count, 1);
	eventfd_write(farewells->eventfd, 1);
}

static void on_event(size_t handler, pmix_status_t code,
		     const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[],
		     size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *argument)
{
	struct farewells *farewells;

	pthread_mutex_lock(&watchers_lock);
	for (size_t i = 0; i < info_count; i++)
		if (!strcmp(info[i].key, HANDLE_KEY) &&
		    info[i].value.type == PMIX_UINT32)
			LL_FOREACH(watchers, farewells)
				record(farewells, source,
				       info[i].value.data.uint32);
	pthread_mutex_unlock(&watchers_lock);
	if (done)
		done(PMIX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, argument);
}

int farewells_watch(const pmix_proc_t *self, int size, unsigned int handle,
		    int eventfd, struct farewells **result)
{
	struct farewells *farewells = calloc(1, sizeof(*farewells));
	pmix_status_t code = FAREWELL;

	if (!farewells)
		return error_no_memory();
	*result = farewells;
	farewells->self = *self;
	farewells->size = size;
	farewells->handle = handle;
	farewells->eventfd = eventfd;
	farewells->handler = PMIX_ERROR;
	farewells->by_rank = calloc(size, sizeof(*farewells->by_rank));
	farewells->heard = calloc(size, sizeof(*farewells->heard));
	if (!farewells->by_rank || !farewells->heard)
		return error_no_memory();
	pthread_mutex_lock(&watchers_lock);
	LL_PREPEND(watchers, farewells);
	pthread_mutex_unlock(&watchers_lock);
	/* A launcher that refuses carries no events. */
	farewells->handler = PMIx_Register_event_handler(&code, 1, NULL, 0,
							 on_event, NULL, NULL);
	return 0;
}

void farewells_destroy(struct farewells *farewells)
{
	if (!farewells)
		return;
	if (farewells->handler >= 0)
		PMIx_Deregister_event_handler(farewells->handler, NULL, NULL);
	pthread_mutex_lock(&watchers_lock);
	if (watchers)
		LL_DELETE(watchers, farewells);
	pthread_mutex_unlock(&watchers_lock);
	free(farewells->by_rank);
	free(farewells->heard);
	free(farewells);
}

static void drop_message(pmix_status_t status, void *argument)
{
	struct message *message = argument;

	for (size_t i = 0; i < INFO_COUNT; i++)
		PMIX_INFO_DESTRUCT(&message->infos[i]);
	free(message);
}

static void compose(struct message *message, const struct farewells *farewells,
		    int rank)
{
	pmix_proc_t receiver = farewells->self;
	pmix_info_t *info = message->infos;
	uint32_t handle = farewells->handle;
	bool yes = true;

	message->source = farewells->self;
	receiver.rank = rank;
	PMIx_Info_load(info++, HANDLE_KEY, &handle, PMIX_UINT32);
	PMIx_Info_load(info++, PMIX_EVENT_CUSTOM_RANGE, &receiver, PMIX_PROC);
	/* An MPI library's default handler would abort. */
	PMIx_Info_load(info++, PMIX_EVENT_NON_DEFAULT, &yes, PMIX_BOOL);
	/* It is not for the task's next program. */
	PMIx_Info_load(info, PMIX_EVENT_DO_NOT_CACHE, &yes, PMIX_BOOL);
}

int farewells_send(struct farewells *farewells, int rank)
{
	struct message *message;
	pmix_status_t status;

	if (atomic_load(&farewells->by_rank[rank]))
		return 0;
	message = calloc(1, sizeof(*message));
	if (!message)
		return error_no_memory();
	compose(message, farewells, rank);
	status = PMIx_Notify_event(FAREWELL, &message->source,
				   PMIX_RANGE_CUSTOM, message->infos,
				   INFO_COUNT, drop_message, message);
	if (status != PMIX_SUCCESS)
		drop_message(status, message);
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		return call_error("tell a rank that it is given up", status);
	atomic_fetch_or(&farewells->by_rank[rank], SAID);
	return 0;
}

bool farewells_have_news(const struct farewells *farewells)
{
	return farewells->taken < atomic_load(&farewells->count);
}

int farewells_take(struct farewells *farewells)
{
	return farewells_have_news(farewells)
		       ? farewells->heard[farewells->taken++]
		       : -1;
}

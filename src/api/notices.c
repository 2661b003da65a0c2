#include "api/notices.h"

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

/* The ranks that one kind of notice has named. */
struct roll {
	int taken;
	/* libpmix's thread writes these, and only ever adds. */
	atomic_bool *includes;
	int *in_order;
	atomic_int count;
};

struct notices {
	pmix_proc_t self;
	int size;
	unsigned int handle;
	int eventfd;
	pmix_status_t handler; /* negative if there is none */
	struct roll rolls[NOTICE_KINDS];
	bool *told; /* by rank: it has had our farewell */
	struct notices *next;
};

/* libpmix may read an event until it calls back. */
struct message {
	pmix_proc_t source;
	pmix_info_t infos[INFO_COUNT];
};

/* An event handler gets no context, so it finds the handles here. */
static pthread_mutex_t watchers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct notices *watchers;

static void record(struct notices *notices, enum notice kind,
		   const pmix_proc_t *proc)
{
	struct roll *roll = &notices->rolls[kind];

	if (strncmp(proc->nspace, notices->self.nspace, PMIX_MAX_NSLEN) != 0 ||
	    proc->rank >= (pmix_rank_t)notices->size ||
	    atomic_exchange(&roll->includes[proc->rank], true))
		return;
	roll->in_order[atomic_load(&roll->count)] = (int)proc->rank;
	atomic_fetch_add(&roll->count, 1);
	eventfd_write(notices->eventfd, 1);
}

static bool is_info(const pmix_info_t *info, const char *key,
		    pmix_data_type_t type)
{
	return !strcmp(info->key, key) && info->value.type == type;
}

static void read_death(struct notices *notices, const pmix_info_t *info)
{
	if (is_info(info, PMIX_EVENT_AFFECTED_PROC, PMIX_PROC))
		record(notices, NOTICE_DEATH, info->value.data.proc);
}

/* libpmix may hand an event to its sender too. */
static void read_farewell(struct notices *notices, const pmix_proc_t *source,
			  const pmix_info_t *info)
{
	if (is_info(info, HANDLE_KEY, PMIX_UINT32) &&
	    info->value.data.uint32 == notices->handle &&
	    source->rank != notices->self.rank)
		record(notices, NOTICE_FAREWELL, source);
}

static void on_event(size_t handler, pmix_status_t code,
		     const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[],
		     size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *argument)
{
	struct notices *notices;

	pthread_mutex_lock(&watchers_lock);
	LL_FOREACH(watchers, notices)
		for (size_t i = 0; i < info_count; i++)
			if (code == FAREWELL)
				read_farewell(notices, source, &info[i]);
			else
				read_death(notices, &info[i]);
	pthread_mutex_unlock(&watchers_lock);
	/* An MPI library in this process must see the event too. */
	if (done)
		done(PMIX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, argument);
}

static void free_notices(struct notices *notices)
{
	for (int kind = 0; kind < NOTICE_KINDS; kind++) {
		free(notices->rolls[kind].includes);
		free(notices->rolls[kind].in_order);
	}
	free(notices->told);
	free(notices);
}

static struct notices *allocate(int size)
{
	struct notices *notices = calloc(1, sizeof(*notices));
	bool whole;

	if (!notices)
		return NULL;
	notices->size = size;
	notices->told = calloc(size, sizeof(*notices->told));
	whole = notices->told;
	for (int kind = 0; kind < NOTICE_KINDS; kind++) {
		struct roll *roll = &notices->rolls[kind];

		roll->includes = calloc(size, sizeof(*roll->includes));
		roll->in_order = calloc(size, sizeof(*roll->in_order));
		whole = whole && roll->includes && roll->in_order;
	}
	if (whole)
		return notices;
	free_notices(notices);
	return NULL;
}

int notices_watch(const pmix_proc_t *self, int size, unsigned int handle,
		  int eventfd, struct notices **result)
{
	pmix_status_t codes[] = { PMIX_ERR_PROC_ABORTED_BY_SIG,
				  PMIX_ERR_PROC_TERM_WO_SYNC,
				  PMIX_ERR_PROC_ABORTED, FAREWELL };
	struct notices *notices = allocate(size);

	if (!notices)
		return error_no_memory();
	notices->self = *self;
	notices->handle = handle;
	notices->eventfd = eventfd;
	pthread_mutex_lock(&watchers_lock);
	LL_PREPEND(watchers, notices);
	pthread_mutex_unlock(&watchers_lock);
	/* A launcher that refuses carries no events. */
	notices->handler = PMIx_Register_event_handler(
		codes, sizeof(codes) / sizeof(*codes), NULL, 0, on_event, NULL,
		NULL);
	*result = notices;
	return 0;
}

void notices_destroy(struct notices *notices)
{
	if (!notices)
		return;
	if (notices->handler >= 0)
		PMIx_Deregister_event_handler(notices->handler, NULL, NULL);
	pthread_mutex_lock(&watchers_lock);
	LL_DELETE(watchers, notices);
	pthread_mutex_unlock(&watchers_lock);
	free_notices(notices);
}

int notices_count(const struct notices *notices, enum notice kind)
{
	return atomic_load(&notices->rolls[kind].count);
}

bool notices_include(const struct notices *notices, enum notice kind, int rank)
{
	return atomic_load(&notices->rolls[kind].includes[rank]);
}

static bool has_news(const struct roll *roll)
{
	return roll->taken < atomic_load(&roll->count);
}

int notices_take(struct notices *notices, enum notice kind)
{
	struct roll *roll = &notices->rolls[kind];

	return has_news(roll) ? roll->in_order[roll->taken++] : -1;
}

bool notices_have_news(const struct notices *notices)
{
	return has_news(&notices->rolls[NOTICE_DEATH]) ||
	       has_news(&notices->rolls[NOTICE_FAREWELL]);
}

static void drop_message(pmix_status_t status, void *argument)
{
	struct message *message = argument;

	for (size_t i = 0; i < INFO_COUNT; i++)
		PMIX_INFO_DESTRUCT(&message->infos[i]);
	free(message);
}

static void compose(struct message *message, const struct notices *notices,
		    int rank)
{
	pmix_proc_t receiver = notices->self;
	pmix_info_t *info = message->infos;
	uint32_t handle = notices->handle;
	bool yes = true;

	message->source = notices->self;
	receiver.rank = rank;
	PMIx_Info_load(info++, HANDLE_KEY, &handle, PMIX_UINT32);
	PMIx_Info_load(info++, PMIX_EVENT_CUSTOM_RANGE, &receiver, PMIX_PROC);
	/* An MPI library's default handler would abort. */
	PMIx_Info_load(info++, PMIX_EVENT_NON_DEFAULT, &yes, PMIX_BOOL);
	/* It is not for the task's next program. */
	PMIx_Info_load(info, PMIX_EVENT_DO_NOT_CACHE, &yes, PMIX_BOOL);
}

int notices_send_farewell(struct notices *notices, int rank)
{
	struct message *message;
	pmix_status_t status;

	if (notices->told[rank] ||
	    notices_include(notices, NOTICE_DEATH, rank) ||
	    notices_include(notices, NOTICE_FAREWELL, rank))
		return 0;
	message = calloc(1, sizeof(*message));
	if (!message)
		return error_no_memory();
	compose(message, notices, rank);
	status = PMIx_Notify_event(FAREWELL, &message->source,
				   PMIX_RANGE_CUSTOM, message->infos,
				   INFO_COUNT, drop_message, message);
	if (status != PMIX_SUCCESS)
		drop_message(status, message);
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		return call_error("tell a rank that it is given up", status);
	notices->told[rank] = true;
	return 0;
}

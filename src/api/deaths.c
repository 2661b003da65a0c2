#include "api/deaths.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "api/call.h"
#include "api/error.h"

struct kill {
	int rank;
	struct call *call;
	bool announced; /* the caller has been woken for the answer */
	struct kill *next;
};

struct deaths {
	pmix_proc_t self;
	int size;
	int eventfd;
	pmix_status_t handler; /* negative if there is none */
	struct kill *kills;
	int taken;
	/* libpmix's thread writes these, and only ever adds. */
	atomic_bool *is_dead;
	int *in_order;
	atomic_int count;
	struct deaths *next;
};

/* An event handler gets no context, so it finds the handles here. */
static pthread_mutex_t watchers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct deaths *watchers;

static void record(struct deaths *deaths, const pmix_proc_t *proc)
{
	if (strncmp(proc->nspace, deaths->self.nspace, PMIX_MAX_NSLEN) != 0 ||
	    proc->rank >= (pmix_rank_t)deaths->size ||
	    atomic_exchange(&deaths->is_dead[proc->rank], true))
		return;
	deaths->in_order[atomic_load(&deaths->count)] = (int)proc->rank;
	atomic_fetch_add(&deaths->count, 1);
	eventfd_write(deaths->eventfd, 1);
}

static void on_event(size_t handler, pmix_status_t code,
		     const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[],
		     size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *argument)
{
	struct deaths *deaths;

	pthread_mutex_lock(&watchers_lock);
	for (size_t i = 0; i < info_count; i++)
		if (!strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC) &&
		    info[i].value.type == PMIX_PROC)
			LL_FOREACH(watchers, deaths)
				record(deaths, info[i].value.data.proc);
	pthread_mutex_unlock(&watchers_lock);
	/* An MPI library in this process must see the event too. */
	if (done)
		done(PMIX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, argument);
}

int deaths_watch(const pmix_proc_t *self, int size, int eventfd,
		 struct deaths **result)
{
	pmix_status_t codes[] = { PMIX_ERR_PROC_ABORTED_BY_SIG,
				  PMIX_ERR_PROC_TERM_WO_SYNC,
				  PMIX_ERR_PROC_ABORTED };
	struct deaths *deaths = calloc(1, sizeof(*deaths));

	if (!deaths)
		return error_no_memory();
	*result = deaths;
	deaths->self = *self;
	deaths->size = size;
	deaths->eventfd = eventfd;
	deaths->handler = PMIX_ERROR;
	deaths->is_dead = calloc(size, sizeof(*deaths->is_dead));
	deaths->in_order = calloc(size, sizeof(*deaths->in_order));
	if (!deaths->is_dead || !deaths->in_order)
		return error_no_memory();
	pthread_mutex_lock(&watchers_lock);
	LL_PREPEND(watchers, deaths);
	pthread_mutex_unlock(&watchers_lock);
	/* A launcher that refuses has no steps that outlive a rank. */
	deaths->handler = PMIx_Register_event_handler(
		codes, sizeof(codes) / sizeof(*codes), NULL, 0, on_event, NULL,
		NULL);
	return 0;
}

void deaths_destroy(struct deaths *deaths)
{
	struct kill *kill, *next;

	if (!deaths)
		return;
	if (deaths->handler >= 0)
		PMIx_Deregister_event_handler(deaths->handler, NULL, NULL);
	pthread_mutex_lock(&watchers_lock);
	if (watchers)
		LL_DELETE(watchers, deaths);
	pthread_mutex_unlock(&watchers_lock);
	LL_FOREACH_SAFE(deaths->kills, kill, next) {
		call_release(kill->call);
		free(kill);
	}
	free(deaths->is_dead);
	free(deaths->in_order);
	free(deaths);
}

int deaths_count(const struct deaths *deaths)
{
	return atomic_load(&deaths->count);
}

bool deaths_include(const struct deaths *deaths, int rank)
{
	return atomic_load(&deaths->is_dead[rank]);
}

int deaths_take(struct deaths *deaths)
{
	struct kill *kill;

	if (deaths->taken < deaths_count(deaths))
		return deaths->in_order[deaths->taken++];
	LL_FOREACH(deaths->kills, kill)
		kill->announced = call_has_ended(kill->call);
	return -1;
}

bool deaths_have_news(const struct deaths *deaths)
{
	struct kill *kill;

	LL_FOREACH(deaths->kills, kill)
		if (!kill->announced && call_has_ended(kill->call))
			return true;
	return deaths->taken < deaths_count(deaths);
}

static void on_answer(pmix_status_t status, pmix_info_t *info,
		      size_t info_count, void *call,
		      pmix_release_cbfunc_t release, void *release_argument)
{
	if (release)
		release(release_argument);
	call_end(status, call);
}

static int start_kill(struct deaths *deaths, int rank)
{
	struct kill *kill = calloc(1, sizeof(*kill));
	struct call *call;
	bool yes = true;

	if (!kill)
		return error_no_memory();
	call = call_create(deaths->eventfd, 1);
	if (!call) {
		free(kill);
		return -ENOMEM;
	}
	*kill = (struct kill){ .rank = rank, .call = call };
	LL_PREPEND(deaths->kills, kill);
	call->procs[0] = deaths->self;
	call->procs[0].rank = rank;
	PMIx_Info_load(&call->flag, PMIX_JOB_CTRL_KILL, &yes, PMIX_BOOL);
	call_started(call, PMIx_Job_control_nb(call->procs, 1, &call->flag, 1,
					       on_answer, call));
	return -EAGAIN;
}

int deaths_kill(struct deaths *deaths, int rank)
{
	pmix_status_t status;
	struct kill *kill;

	LL_SEARCH_SCALAR(deaths->kills, kill, rank, rank);
	if (!kill)
		return deaths_include(deaths, rank) ? 0
						    : start_kill(deaths, rank);
	if (!call_has_ended(kill->call))
		return -EAGAIN;
	status = kill->call->status;
	LL_DELETE(deaths->kills, kill);
	call_release(kill->call);
	free(kill);
	return status == PMIX_SUCCESS ? 0 : call_error("kill a rank", status);
}

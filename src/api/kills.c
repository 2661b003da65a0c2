#include "api/kills.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "api/call.h"
#include "api/error.h"

struct kill {
	int rank;
	struct call *call;
	bool announced; /* the caller has been woken for the answer */
	struct kill *next;
};

static struct kill *find(const struct kills *kills, int rank)
{
	struct kill *kill;

	LL_SEARCH_SCALAR(kills->pending, kill, rank, rank);
	return kill;
}

static void drop(struct kills *kills, struct kill *kill)
{
	LL_DELETE(kills->pending, kill);
	call_release(kill->call);
	free(kill);
}

static void on_answer(pmix_status_t status, pmix_info_t *info,
		      size_t info_count, void *call,
		      pmix_release_cbfunc_t release, void *release_argument)
{
	if (release)
		release(release_argument);
	call_end(status, call);
}

static int start(struct kills *kills, const pmix_proc_t *victim, int eventfd)
{
	struct kill *kill = calloc(1, sizeof(*kill));
	struct call *call;
	bool yes = true;

	if (!kill)
		return error_no_memory();
	call = call_create(eventfd, 1);
	if (!call) {
		free(kill);
		return -ENOMEM;
	}
	*kill = (struct kill){ .rank = (int)victim->rank, .call = call };
	LL_PREPEND(kills->pending, kill);
	call->procs[0] = *victim;
	PMIx_Info_load(&call->flag, PMIX_JOB_CTRL_KILL, &yes, PMIX_BOOL);
	call_started(call, PMIx_Job_control_nb(call->procs, 1, &call->flag, 1,
					       on_answer, call));
	return -EAGAIN;
}

int kills_request(struct kills *kills, const pmix_proc_t *victim, int eventfd)
{
	struct kill *kill = find(kills, (int)victim->rank);
	pmix_status_t status;

	if (!kill)
		return start(kills, victim, eventfd);
	if (!call_has_ended(kill->call))
		return -EAGAIN;
	status = kill->call->status;
	drop(kills, kill);
	return status == PMIX_SUCCESS ? 0 : call_error("kill a rank", status);
}

bool kills_include(const struct kills *kills, int rank)
{
	return find(kills, rank);
}

bool kills_have_news(const struct kills *kills)
{
	struct kill *kill;

	LL_FOREACH(kills->pending, kill)
		if (!kill->announced && call_has_ended(kill->call))
			return true;
	return false;
}

void kills_acknowledge(struct kills *kills)
{
	struct kill *kill;

	LL_FOREACH(kills->pending, kill)
		kill->announced = call_has_ended(kill->call);
}

void kills_clear(struct kills *kills)
{
	while (kills->pending)
		drop(kills, kills->pending);
}

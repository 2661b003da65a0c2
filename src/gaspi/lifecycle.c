/* gaspi_proc_init and gaspi_proc_term. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gaspi/arena.h"
#include "gaspi/far.h"
#include "gaspi/gpu/ipc.h"
#include "gaspi/gpu/paths.h"
#include "gaspi/group.h"
#include "gaspi/health.h"
#include "gaspi/near.h"
#include "gaspi/passive.h"
#include "gaspi/profiling.h"
#include "gaspi/question.h"
#include "gaspi/queue.h"
#include "gaspi/segment_calls.h"

/* All have just passed a barrier, so only a new failure takes this long. */
#define CLOSE_MS 10000
/* How long a rank that exits without gaspi_proc_term waits for the others. */
#define EXIT_MS 3000

void (*const letter_handlers[LETTER_KINDS])(struct letter *letter) = {
	[LETTER_COLLECTIVE] = collective_take_letter,
	[LETTER_PASSIVE] = passive_take_message,
	[LETTER_PASSIVE_TAKEN] = passive_take_credit,
	[LETTER_PIPELINE] = paths_take_note,
	[LETTER_IPC] = ipc_take_letter,
};

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;

/* How far the two have come. */
static struct {
	size_t done; /* stages of the start */
	uint64_t socket_name;
	gaspi_return_t provider_result;
	pid_t process;
	bool has_drained;
} stage;

static bool spans_nodes(void)
{
	return engine.node_size < engine.size;
}

static gaspi_return_t fail_by_errno(const char *action)
{
	int error = errno;

	engine_complain("cannot %s: %s", action,
			error == EFBIG ? "raise \"ulimit -f\""
				       : strerror(error));
	return error == EMFILE ? GASPI_ERR_EMFILE : GASPI_ERROR;
}

static gaspi_return_t open_own_side(struct deadline *deadline)
{
	gaspi_return_t rc = launcher_join();

	if (rc)
		return rc;
	if (!arena_open())
		return fail_by_errno("make shared memory");
	stage.socket_name = near_open();
	if (!stage.socket_name)
		return fail_by_errno("listen for this node's ranks");
	if (spans_nodes())
		stage.provider_result = provider_open();
	return GASPI_SUCCESS;
}

static gaspi_return_t exchange_cards(struct deadline *deadline)
{
	return launcher_exchange(stage.socket_name, deadline_left(deadline));
}

/* Also without a provider: the others wait for us, and learn the cause. */
static gaspi_return_t listen_on_fabric(struct deadline *deadline)
{
	gaspi_return_t rc;
	int result;

	if (!spans_nodes())
		return GASPI_SUCCESS;
	result = wireup_listen(launcher, deadline_left(deadline));
	if (stage.provider_result)
		return stage.provider_result;
	rc = launcher_check(result, GASPI_ERR_DEVICE);
	return rc ? rc : far_open();
}

static void stop_running(int close_timeout)
{
	engine_lock();
	engine.running = false;
	engine_unlock();
	progress_stop();
	if (provider.info)
		wireup_close(launcher, close_timeout);
}

/* No rank leaves while a living one may still need its memory. */
static gaspi_return_t all_have_finished(void *unused)
{
	if (!stage.has_drained && !(peers_are_idle() && far_is_idle()))
		return GASPI_TIMEOUT;
	/* CUDA wants this done before the owners free their memory. */
	if (!stage.has_drained)
		ipc_unmap(NULL);
	stage.has_drained = true;
	health_hush();
	return launcher_barrier();
}

/*
 * Programs for GPI-2 often just return from main. If all ranks do, that is a
 * clean end. Nothing is freed, since other threads may still be running.
 */
static void leave_at_exit(int status, void *unused)
{
	if (status || getpid() != stage.process ||
	    pthread_mutex_trylock(&changing))
		return;
	if (engine.running && !await_locked(all_have_finished, NULL,
					    &(struct deadline){ EXIT_MS, 0 })) {
		stop_running(CLOSE_MS);
		launcher_leave();
	}
	pthread_mutex_unlock(&changing);
}

static gaspi_return_t start_running(struct deadline *deadline)
{
	health_open();
	peers_open();
	queues_open();
	groups_open();
	paths_open();
	if (!progress_start())
		return fail_by_errno("start the progress thread");
	if (engine.config.net_info)
		engine_complain("uses shared memory%s%s",
				engine.far ? " and libfabric's " : "",
				engine.far
					? provider.info->fabric_attr->prov_name
					: "");
	stage.process = getpid();
	on_exit(leave_at_exit, NULL);
	engine.running = true;
	return GASPI_SUCCESS;
}

/* Copes with any stage of the start. */
static void tear_down(int close_timeout)
{
	stop_running(close_timeout);
	far_close();
	paths_close();
	near_close();
	peers_close();
	questions_close();
	groups_close();
	collectives_close();
	passive_close();
	segments_close();
	gpus_close();
	views_close();
	ops_close();
	health_close();
	provider_close();
	arena_close();
	launcher_leave();
	stage = (__typeof__(stage)){ 0 };
}

gaspi_return_t pgaspi_proc_init(gaspi_timeout_t timeout)
{
	static gaspi_return_t (*const stages[])(struct deadline *) = {
		open_own_side,
		exchange_cards,
		listen_on_fabric,
		start_running,
	};
	struct deadline deadline = { timeout, 0 };
	gaspi_return_t rc = GASPI_SUCCESS;

	deadline_left(&deadline);
	pthread_mutex_lock(&changing);
	if (engine.running)
		rc = GASPI_ERR_INITED;
	while (!rc && stage.done < COUNT_OF(stages)) {
		rc = stages[stage.done](&deadline);
		stage.done += !rc;
	}
	if (rc != GASPI_TIMEOUT && !engine.running)
		tear_down(0);
	pthread_mutex_unlock(&changing);
	return rc;
}
PROFILED(proc_init);

gaspi_return_t pgaspi_proc_term(gaspi_timeout_t timeout)
{
	gaspi_return_t rc;

	pthread_mutex_lock(&changing);
	rc = check_running();
	if (!rc)
		rc = await_locked(all_have_finished, NULL,
				  &(struct deadline){ timeout, 0 });
	/* The barrier fails if a rank has left without us. */
	if (!rc || rc == GASPI_ERROR)
		tear_down(rc ? 0 : CLOSE_MS);
	pthread_mutex_unlock(&changing);
	return rc;
}
PROFILED(proc_term);

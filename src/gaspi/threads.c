/* The team of threads of GASPI_Threads.h. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <time.h>

#include "gaspi/profiling.h"

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int size; /* 0 while there is no team */
	int members;

	int arrived;
	unsigned long round;
	bool among_ranks;	/* a thread is in the group's barrier */
	gaspi_return_t outcome; /* of the last round */
} team = { .lock = PTHREAD_MUTEX_INITIALIZER,
	   .changed = PTHREAD_COND_INITIALIZER };

static __thread struct {
	int id;
	bool arrived; /* stays set over a timeout, so that it counts once */
	unsigned long round;
} self = { .id = -1 };

gaspi_return_t pgaspi_threads_get_num_cores(gaspi_int *count)
{
	cpu_set_t allowed;

	if (!count)
		return GASPI_ERR_NULLPTR;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return GASPI_ERROR;
	*count = CPU_COUNT(&allowed);
	return GASPI_SUCCESS;
}
PROFILED(threads_get_num_cores);

gaspi_return_t pgaspi_threads_init_user(unsigned int count)
{
	gaspi_return_t result = GASPI_ERROR;

	pthread_mutex_lock(&team.lock);
	if (!team.size && count && count <= INT_MAX) {
		team.size = (int)count;
		team.members = 0;
		result = GASPI_SUCCESS;
	}
	pthread_mutex_unlock(&team.lock);
	return result;
}
PROFILED(threads_init_user);

gaspi_return_t pgaspi_threads_init(gaspi_int *count)
{
	gaspi_return_t result = pgaspi_threads_get_num_cores(count);

	return result ? result : pgaspi_threads_init_user(*count);
}
PROFILED(threads_init);

static void end_round(gaspi_return_t outcome)
{
	team.outcome = outcome;
	team.arrived = 0;
	team.round++;
	pthread_cond_broadcast(&team.changed);
}

gaspi_return_t pgaspi_threads_term(void)
{
	pthread_mutex_lock(&team.lock);
	team.size = 0;
	if (team.arrived)
		end_round(GASPI_ERROR);
	pthread_mutex_unlock(&team.lock);
	return GASPI_SUCCESS;
}
PROFILED(threads_term);

static int team_size(void)
{
	int size;

	pthread_mutex_lock(&team.lock);
	size = team.size;
	pthread_mutex_unlock(&team.lock);
	return size;
}

gaspi_return_t pgaspi_threads_get_total(gaspi_int *count)
{
	if (!count)
		return GASPI_ERR_NULLPTR;
	*count = team_size();
	return *count ? GASPI_SUCCESS : GASPI_ERROR;
}
PROFILED(threads_get_total);

gaspi_return_t pgaspi_threads_get_tid(gaspi_int *id)
{
	if (!id)
		return GASPI_ERR_NULLPTR;
	*id = self.id;
	return team_size() ? GASPI_SUCCESS : GASPI_ERROR;
}
PROFILED(threads_get_tid);

gaspi_return_t pgaspi_threads_run(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (!function)
		return GASPI_ERR_NULLPTR;
	if (!team_size() || pthread_create(&thread, NULL, function, argument))
		return GASPI_ERROR;
	pthread_detach(thread);
	return GASPI_SUCCESS;
}
PROFILED(threads_run);

gaspi_return_t pgaspi_threads_register(gaspi_int *id)
{
	gaspi_return_t result = GASPI_ERROR;

	if (!id)
		return GASPI_ERR_NULLPTR;
	pthread_mutex_lock(&team.lock);
	if (team.members < team.size) {
		*id = self.id = team.members++;
		self.arrived = false;
		result = GASPI_SUCCESS;
	}
	pthread_mutex_unlock(&team.lock);
	return result;
}
PROFILED(threads_register);

static unsigned long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000UL + now.tv_nsec / 1000000;
}

static gaspi_timeout_t time_left(unsigned long start, gaspi_timeout_t timeout)
{
	unsigned long spent = now_ms() - start;

	if (timeout == GASPI_BLOCK || timeout == GASPI_TEST)
		return timeout;
	/* The clock's last digit must not cut the wait short. */
	return spent <= timeout ? timeout - spent + 1 : GASPI_TEST;
}

static void await_change(gaspi_timeout_t timeout)
{
	unsigned long end = now_ms() + (timeout < INT_MAX ? timeout : INT_MAX);
	struct timespec until = { (time_t)(end / 1000),
				  (long)(end % 1000) * 1000000 };

	pthread_cond_clockwait(&team.changed, &team.lock, CLOCK_MONOTONIC,
			       &until);
}

/* After a timeout here, any other thread that still waits takes over. */
static void meet_ranks(gaspi_group_t group, gaspi_timeout_t timeout)
{
	gaspi_return_t result;

	team.among_ranks = true;
	pthread_mutex_unlock(&team.lock);
	result = pgaspi_barrier(group, timeout);
	pthread_mutex_lock(&team.lock);
	team.among_ranks = false;
	if (result != GASPI_TIMEOUT && self.round == team.round)
		end_round(result);
	else
		pthread_cond_broadcast(&team.changed);
}

/* Holds the lock. Without a group only the team meets. */
static gaspi_return_t meet(const gaspi_group_t *group, gaspi_timeout_t timeout)
{
	unsigned long start = now_ms();

	if (!self.arrived) {
		if (!team.size)
			return GASPI_ERROR;
		self.arrived = true;
		self.round = team.round;
		team.arrived++;
	}
	while (self.round == team.round) {
		gaspi_timeout_t left = time_left(start, timeout);

		if (team.arrived < team.size || team.among_ranks)
			await_change(left);
		else if (group)
			meet_ranks(*group, left);
		else
			end_round(GASPI_SUCCESS);
		if (self.round == team.round && left == GASPI_TEST)
			return GASPI_TIMEOUT;
	}
	self.arrived = false;
	return team.outcome;
}

void pgaspi_threads_sync(void)
{
	pthread_mutex_lock(&team.lock);
	meet(NULL, GASPI_BLOCK);
	pthread_mutex_unlock(&team.lock);
}
PROFILED(threads_sync);

gaspi_return_t pgaspi_threads_sync_all(gaspi_group_t group,
				       gaspi_timeout_t timeout)
{
	gaspi_return_t result;

	pthread_mutex_lock(&team.lock);
	result = meet(&group, timeout);
	pthread_mutex_unlock(&team.lock);
	return result;
}
PROFILED(threads_sync_all);

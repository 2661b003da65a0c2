#include "gaspi/progress.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "gaspi/far.h"
#include "gaspi/gpu/paths.h"
#include "gaspi/health.h"
#include "gaspi/near.h"

/* The longest that work lies about after a caller has left it. */
#define LOOK_IN_NS (250 * NS_PER_US)
#define LOOKS_PER_LAUNCHER 4
/* For what has no descriptor: the pauses grow to this while nothing happens. */
#define LONGEST_PAUSE_NS (16 * NS_PER_MS)

enum {
	KICK,
	NEAR,
	/* Each packet stirs these: libfabric 2 has its sockets in both. */
	LAUNCHER,
	FAR,
	DESCRIPTORS,
};

static struct {
	pthread_t thread;
	struct pollfd fds[DESCRIPTORS];
	int kick;
	bool started;
	atomic_bool stopping;
	bool has_more; /* the last turn left work that it could have done */
	int64_t pause;
	unsigned int looks;
	atomic_bool attended; /* since the last look */
	atomic_bool watching; /* it sleeps until something arrives */
} progress;

/* Returns true if anything has happened. */
static bool take_turn(bool is_caller)
{
	unsigned int news = engine.news;
	bool arrived, moved;

	progress.has_more =
		peers_flush(is_caller ? RECEIPTS_SEND : RECEIPTS_OVERDUE);
	arrived = near_poll();
	arrived |= far_poll();
	moved = paths_poll();
	if (arrived || moved) {
		progress.has_more = peers_flush(is_caller ? RECEIPTS_KEEP
							  : RECEIPTS_SEND) ||
				    moved;
		engine_announce();
	}
	return engine.news != news;
}

static void attend(void)
{
	atomic_store_explicit(&progress.attended, true, memory_order_relaxed);
	if (progress.watching) {
		progress.watching = false;
		eventfd_write(progress.kick, 1);
	}
}

void progress_lock(void)
{
	engine_lock();
	attend();
}

void progress_poll(bool with_fabric)
{
	if (!(with_fabric && engine.far) && !near_has_mail() &&
	    !peers_are_busy() && !paths_are_busy())
		return;
	if (!engine_try_lock())
		return;
	if (engine.running) {
		attend();
		take_turn(true);
	}
	engine_unlock();
}

void progress_hand_over(void)
{
	progress.attended = false;
	if (!progress.watching && engine.running)
		eventfd_write(progress.kick, 1);
}

static void sleep_on(int count, int64_t span)
{
	struct timespec time = { span / NS_PER_S, span % NS_PER_S };
	eventfd_t kicks;

	ppoll(progress.fds, count, span == NEVER ? NULL : &time, NULL);
	progress.watching = false;
	if (progress.fds[KICK].revents)
		eventfd_read(progress.kick, &kicks);
}

static bool is_called(void)
{
	return progress.fds[LAUNCHER].revents || progress.fds[NEAR].revents;
}

static void answer_calls(void)
{
	if (progress.fds[LAUNCHER].revents)
		launcher_serve();
	if (progress.fds[NEAR].revents) {
		near_serve();
		engine_announce();
	}
	progress.fds[LAUNCHER].revents = progress.fds[NEAR].revents = 0;
}

static void look_in(void)
{
	if (++progress.looks % LOOKS_PER_LAUNCHER == 0)
		poll(&progress.fds[LAUNCHER], 1, 0);
	if (is_called())
		engine_lock();
	else if (!engine_try_lock())
		return;
	answer_calls();
	take_turn(false);
	health_settle();
	engine_unlock();
}

/* How long to sleep, now that there is nothing to do. */
static int64_t prepare_sleep(void)
{
	int64_t settles_at = health_settle(), span = NEVER;

	if (!near_prepare_sleep() || (provider.fd >= 0 && !far_prepare_sleep()))
		return 0;
	if (near_wants_retry() || far_wants_retry() || paths_want_retry() ||
	    (engine.far && provider.fd < 0)) {
		span = progress.pause;
		if (progress.pause < LONGEST_PAUSE_NS)
			progress.pause += progress.pause / 4;
	}
	if (settles_at != NEVER && settles_at - now_ns() < span)
		span = settles_at - now_ns();
	return span > 0 ? span : 0;
}

static void watch(void)
{
	int64_t span;
	bool moved;

	engine_lock();
	moved = take_turn(false);
	if (is_called()) {
		answer_calls();
		moved |= take_turn(false);
	}
	if (moved)
		progress.pause = LOOK_IN_NS / 8;
	span = progress.has_more ? 0 : prepare_sleep();
	progress.watching = span > 0;
	engine_unlock();
	sleep_on(DESCRIPTORS, span);
}

static void *run(void *unused)
{
	while (!progress.stopping) {
		if (atomic_exchange(&progress.attended, false)) {
			engine.doorstep->wants_knock = false;
			progress.pause = LOOK_IN_NS / 8;
			sleep_on(LAUNCHER, LOOK_IN_NS);
			if (progress.attended)
				look_in();
		} else {
			watch();
		}
	}
	return NULL;
}

bool progress_start(void)
{
	sigset_t all, before;

	progress.kick = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (progress.kick < 0)
		return false;
	progress.fds[KICK] = (struct pollfd){ progress.kick, POLLIN, 0 };
	/* Events from before now have to be taken too. */
	progress.fds[LAUNCHER] =
		(struct pollfd){ wireup_fd(launcher), POLLIN, POLLIN };
	progress.fds[NEAR] = (struct pollfd){ near_fd(), POLLIN, 0 };
	progress.fds[FAR] = (struct pollfd){ provider.fd, POLLIN, 0 };
	progress.pause = LOOK_IN_NS;
	progress.stopping = false;
	/* The program's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&progress.thread, NULL, run, NULL);
	progress.started = !errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (progress.started)
		pthread_setname_np(progress.thread, "gaspi-progress");
	else
		close(progress.kick);
	return progress.started;
}

void progress_stop(void)
{
	if (!progress.started)
		return;
	progress.stopping = true;
	eventfd_write(progress.kick, 1);
	pthread_join(progress.thread, NULL);
	close(progress.kick);
	progress.started = false;
}

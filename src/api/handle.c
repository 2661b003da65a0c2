#include "api/handle.h"

#include <errno.h>
#include <poll.h>

#include "api/clock.h"

/* A provider may take just one caller off its socket's backlog in a pass. */
#define PASSES_AT_ONCE 32

/* A peer may be waiting for data of ours that moves only when we drive it. */
static void serve_queues(struct wireup *wireup)
{
	watch_clear(wireup->queue_watch);
	/* A fast rank's first message waits until we can tell its sender. */
	if (wireup->phase != PHASE_LISTENING && peers_endpoint(wireup->peers))
		return;
	fabric_drive_queues(wireup->fabric);
	if (!watch_is_quiet(wireup->queue_watch))
		watch_wake_soon(wireup->queue_watch);
}

static int serve_peers(struct wireup *wireup)
{
	for (int pass = 0; pass < PASSES_AT_ONCE; pass++) {
		int rc = peers_progress(wireup->peers);

		if (rc || watch_is_quiet(wireup->own_watch))
			return rc;
	}
	watch_wake_soon(wireup->own_watch);
	return 0;
}

static int serve(struct wireup *wireup, bool queues_too)
{
	watch_clear(wireup->own_watch);
	if (!wireup->peers)
		return 0;
	if (queues_too)
		serve_queues(wireup);
	return serve_peers(wireup);
}

/* Any collective may be the one that sees the exchange of cards to its end. */
static int note_cards(struct wireup *wireup)
{
	if (wireup->phase != PHASE_PUBLISHING ||
	    !step_has_exchanged(wireup->step, CARD_EXCHANGE))
		return 0;
	wireup->phase = PHASE_LISTENING;
	if (!peers_endpoint(wireup->peers))
		return 0;
	watch_wake_now(wireup->queue_watch);
	return peers_learn_senders(wireup->peers);
}

static int sleep_until_needed(struct wireup *wireup, int timeout,
			      bool *queues_need_us)
{
	struct pollfd watches[] = {
		{ .fd = watch_fd(wireup->own_watch), .events = POLLIN },
		{ .fd = watch_fd(wireup->queue_watch), .events = POLLIN },
	};

	if (poll(watches, wireup->peers ? 2 : 1, timeout) < 0 && errno != EINTR)
		return error_from_errno("wait");
	*queues_need_us = watches[1].revents;
	return 0;
}

static int wait_for(struct wireup *wireup, condition_fn *condition,
		    void *argument, int timeout)
{
	int64_t start_ns = now_ns();
	bool queues_need_us = true; /* the caller may have posted something */

	for (;;) {
		int rc = serve(wireup, queues_need_us), left;

		if (!rc)
			rc = condition(wireup, argument);
		if (note_cards(wireup))
			return -ENOMEM;
		left = time_left(start_ns, timeout);
		if (rc != -EAGAIN || !left)
			return rc;
		if (step_awaits_news(wireup->step))
			watch_wake_soon(wireup->own_watch);
		rc = sleep_until_needed(wireup, left, &queues_need_us);
		if (rc)
			return rc;
	}
}

int handle_wait(struct wireup *wireup, condition_fn *condition, void *argument,
		int timeout, const char *awaited)
{
	int rc = wait_for(wireup, condition, argument, timeout);

	handle_signal_caller(wireup);
	if (rc == -EAGAIN)
		error_set(rc, "waited %d ms for %s", timeout, awaited);
	return rc;
}

void handle_signal_caller(struct wireup *wireup)
{
	if (peers_have_event(wireup->peers) || step_has_result(wireup->step) ||
	    kills_have_news(step_kills(wireup->step)) ||
	    notices_have_news(step_notices(wireup->step)))
		watch_wake_now(wireup->own_watch);
	else if (step_awaits_news(wireup->step))
		watch_wake_soon(wireup->own_watch);
}

int handle_check_rank(const struct wireup *wireup, int rank)
{
	int size = step_size(wireup->step);

	if (rank >= 0 && rank < size)
		return 0;
	return error_set(-EINVAL, "there is no rank %d: the step has 0 to %d",
			 rank, size - 1);
}

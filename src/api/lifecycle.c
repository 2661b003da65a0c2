/* The public calls that take a handle from wireup_init to wireup_finalize. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/handle.h"

static int join(struct wireup *wireup)
{
	int rc = watch_create(&wireup->own_watch);

	if (!rc)
		rc = watch_create(&wireup->queue_watch);
	if (!rc)
		rc = step_join(&wireup->step);
	if (!rc)
		rc = watch_add_fd(wireup->own_watch, step_fd(wireup->step));
	return rc;
}

int wireup_init(struct wireup **result)
{
	struct wireup *wireup = calloc(1, sizeof(*wireup));
	int rc = wireup ? join(wireup) : error_no_memory();

	if (rc)
		wireup_finalize(wireup);
	*result = rc ? NULL : wireup;
	return rc;
}

int wireup_finalize(struct wireup *wireup)
{
	int rc;

	if (!wireup)
		return 0;
	watch_destroy(wireup->own_watch);
	watch_destroy(wireup->queue_watch);
	peers_destroy(wireup->peers);
	rc = fabric_destroy(wireup->fabric);
	step_leave(wireup->step);
	free(wireup);
	return rc;
}

int wireup_rank(const struct wireup *wireup)
{
	return step_rank(wireup->step);
}

int wireup_size(const struct wireup *wireup)
{
	return step_size(wireup->step);
}

int wireup_node_ranks(struct wireup *wireup, const int **ranks)
{
	return step_node_ranks(wireup->step, ranks);
}

static int open_provider(struct wireup *wireup, const struct demands *demands)
{
	int rc;

	if (wireup->fabric || wireup->phase > PHASE_OPENING)
		return error_set(-EALREADY, "a handle opens only one provider, "
					    "before wireup_listen");
	wireup->phase = PHASE_OPENING;
	rc = fabric_create(demands, step_size(wireup->step), &wireup->fabric);
	failure_keep(&wireup->failure, rc);
	return rc;
}

int wireup_open(struct wireup *wireup, const struct fi_info *hints)
{
	return open_provider(wireup, &(struct demands){ .hints = hints });
}

int wireup_open_best(struct wireup *wireup, const struct fi_info *hints,
		     uint64_t wishes)
{
	struct demands demands = { hints, .any_type = true, .wishes = wishes };

	return open_provider(wireup, &demands);
}

const struct fi_info *wireup_info(const struct wireup *wireup)
{
	return wireup->fabric ? wireup->fabric->info : NULL;
}

struct fid_fabric *wireup_fabric(const struct wireup *wireup)
{
	return wireup->fabric ? wireup->fabric->fabric : NULL;
}

struct fid_domain *wireup_domain(const struct wireup *wireup)
{
	return wireup->fabric ? wireup->fabric->domain : NULL;
}

static int watch_if_queue(struct wireup *wireup, struct fid *fid)
{
	enum fi_wait_obj kind = FI_WAIT_NONE;

	if (fid->fclass != FI_CLASS_CQ && fid->fclass != FI_CLASS_CNTR)
		return 0;
	fi_control(fid, FI_GETWAITOBJ, &kind);
	return watch_add_queue(wireup->queue_watch, wireup->fabric->fabric, fid,
			       kind == FI_WAIT_FD);
}

int wireup_bind(struct wireup *wireup, struct fid *fid, uint64_t flags)
{
	int rc;

	if (!wireup->fabric || wireup->phase != PHASE_OPENING)
		return error_set(-EINVAL, "call wireup_bind between "
					  "wireup_open and wireup_listen");
	if (!fid || fid->fclass == FI_CLASS_EQ)
		return error_set(-EINVAL, "wireup_bind takes a completion "
					  "queue, counter or shared context");
	rc = watch_if_queue(wireup, fid);
	return rc ? rc : fabric_bind(wireup->fabric, fid, flags);
}

static int start_listening(struct wireup *wireup)
{
	struct fabric *fabric = wireup->fabric;
	int rc = 0;

	if (!fabric->bindings)
		return error_set(-EINVAL, "call wireup_bind with a completion "
					  "queue before wireup_listen");
	if (fabric->eq)
		rc = watch_add_queue(wireup->own_watch, fabric->fabric,
				     &fabric->eq->fid, true);
	if (rc)
		return rc;
	return peers_create(fabric, wireup->step, &wireup->card,
			    &wireup->peers);
}

static void complete_card(struct wireup *wireup)
{
	struct card *card = &wireup->card;

	gethostname(card->host, sizeof(card->host) - 1);
	if (wireup->failure.code)
		memcpy(card->failure, wireup->failure.text,
		       sizeof(card->failure));
	wireup->phase = PHASE_PUBLISHING;
}

static int cards_are_exchanged(struct wireup *wireup, void *unused)
{
	uint8_t data[CARD_MAX_SIZE];

	if (step_has_exchanged(wireup->step, CARD_EXCHANGE))
		return 0;
	return step_collective(wireup->step, CARD_EXCHANGE, data,
			       card_encode(&wireup->card, data));
}

int wireup_listen(struct wireup *wireup, int timeout)
{
	int rc;

	if (wireup->phase == PHASE_JOINED || wireup->phase == PHASE_CLOSED)
		return error_set(-EINVAL, "call wireup_listen between "
					  "wireup_open and wireup_close");
	if (wireup->phase == PHASE_OPENING) {
		if (wireup->fabric)
			failure_keep(&wireup->failure, start_listening(wireup));
		complete_card(wireup);
	}
	rc = handle_wait(wireup, cards_are_exchanged, NULL, timeout,
			 "every rank to call wireup_listen");
	return wireup->failure.code ? failure_report(&wireup->failure) : rc;
}

static int all_are_closing(struct wireup *wireup, void *unused)
{
	int rc = 0;

	if (wireup->phase == PHASE_PUBLISHING)
		rc = cards_are_exchanged(wireup, NULL);
	return rc ? rc : step_collective(wireup->step, "close", NULL, 0);
}

int wireup_close(struct wireup *wireup, int timeout)
{
	int rc;

	if (wireup->phase == PHASE_CLOSED)
		return 0;
	if (wireup->phase == PHASE_OPENING) {
		if (wireup->fabric)
			failure_keep(&wireup->failure,
				     error_set(-ESHUTDOWN, "it has closed"));
		complete_card(wireup);
	}
	rc = handle_wait(wireup, all_are_closing, NULL, timeout,
			 "every rank to call wireup_close");
	watch_remove_queues(wireup->own_watch);
	watch_remove_queues(wireup->queue_watch);
	peers_destroy(wireup->peers);
	wireup->peers = NULL;
	wireup->phase = PHASE_CLOSED;
	return rc;
}

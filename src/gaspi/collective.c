#include "gaspi/collective.h"

#include <stdlib.h>
#include <utlist.h>

#include "gaspi/health.h"
#include "gaspi/schedule.h"

#define ROUND_BITS 5
#define KIND_BITS 2

struct run {
	struct team *team;
	struct collective *collective;
	const struct reduction *reduction;
	struct meeting meeting;
};

/* Those that came before their round did. */
static struct letter *waiting;

void collective_take_letter(struct letter *letter)
{
	DL_APPEND(waiting, letter);
}

static struct heading heading_of(const struct run *run)
{
	const struct collective *collective = run->collective;
	uint32_t which = collective->serial << KIND_BITS | run->reduction->kind;

	return (struct heading){ LETTER_COLLECTIVE, run->team->name,
				 which << ROUND_BITS | collective->round,
				 collective->failure != GASPI_SUCCESS };
}

static bool has_lost_member(struct team *team)
{
	unsigned int losses = health_settled_losses();

	for (unsigned int i = 0;
	     team->losses_checked != losses && i < team->size; i++)
		team->has_lost |= health_is_settled_loss(team->ranks[i]);
	team->losses_checked = losses;
	return team->has_lost;
}

static unsigned int kind_of(const struct heading *heading)
{
	return (heading->number >> ROUND_BITS) % (1U << KIND_BITS);
}

/* Also drops those for which a failed collective did not wait. */
static struct letter *take_awaited(struct heading heading,
				   const struct peer *sender)
{
	struct letter *letter, *next;

	DL_FOREACH_SAFE(waiting, letter, next) {
		int32_t lead =
			(int32_t)(letter->heading.number - heading.number);

		if (letter->sender != sender ||
		    letter->heading.subject != heading.subject ||
		    kind_of(&letter->heading) != kind_of(&heading) || lead > 0)
			continue;
		DL_DELETE(waiting, letter);
		if (!lead)
			return letter;
		free(letter);
	}
	return NULL;
}

static gaspi_return_t trade_letters(void *argument)
{
	struct run *run = argument;
	struct collective *collective = run->collective;
	struct peer *peer = peer_get(run->team->ranks[run->meeting.partner]);
	enum meeting_kind kind = run->meeting.kind;

	if (!collective->has_sent &&
	    (kind == MEETING_GIVE || kind == MEETING_SWAP)) {
		letter_post(peer, letter_create(heading_of(run),
						collective->ours->data,
						collective->ours->size));
		peer_push(peer, SEND_NOW);
	}
	collective->has_sent = true;
	if (kind == MEETING_GIVE)
		return GASPI_SUCCESS;
	collective->theirs = take_awaited(heading_of(run), peer);
	if (collective->theirs)
		return GASPI_SUCCESS;
	/* Its other members may be able to reach the lost one, and wait on. */
	if (!collective->failure && has_lost_member(run->team))
		collective->failure = GASPI_ERROR;
	return collective->failure ? GASPI_SUCCESS : GASPI_TIMEOUT;
}

/* A failure travels on with the letters, so that nobody is left waiting. */
static gaspi_return_t combine(struct run *run, struct letter *theirs)
{
	struct collective *collective = run->collective;
	struct letter *ours = collective->ours;
	bool is_lower = run->team->member < run->meeting.partner;
	struct letter *result = NULL;
	gaspi_return_t rc = collective->failure;

	if (!rc && theirs->heading.flag)
		rc = GASPI_ERROR;
	if (!rc && run->meeting.kind == MEETING_REPLACE) {
		result = theirs;
		theirs = NULL;
	} else if (!rc && run->reduction->combine) {
		rc = run->reduction->combine(run->reduction,
					     is_lower ? ours : theirs,
					     is_lower ? theirs : ours, &result);
	}
	if (rc == GASPI_TIMEOUT)
		return rc;
	collective->failure = rc;
	if (result) {
		free(ours);
		collective->ours = result;
	}
	free(theirs);
	collective->theirs = NULL;
	return GASPI_SUCCESS;
}

static gaspi_return_t run_rounds(struct run *run, struct deadline *deadline)
{
	struct collective *collective = run->collective;
	const struct team *team = run->team;

	for (; collective->round < schedule_rounds(team->size);
	     collective->round++) {
		gaspi_return_t rc = GASPI_SUCCESS;

		run->meeting = schedule_meeting(team->size, team->member,
						collective->round);
		if (run->meeting.kind != MEETING_NONE && !collective->theirs)
			rc = await_locked(trade_letters, run, deadline);
		if (!rc && collective->theirs)
			rc = combine(run, collective->theirs);
		if (rc)
			return rc;
		collective->has_sent = false;
	}
	if (collective->failure == GASPI_ERROR)
		health_mention();
	return collective->failure;
}

static void clear(struct collective *collective)
{
	free(collective->ours);
	free(collective->theirs);
	collective->ours = collective->theirs = NULL;
	collective->round = 0;
	collective->has_sent = false;
	collective->failure = GASPI_SUCCESS;
	collective->serial++;
}

static gaspi_return_t try_to_enter(void *argument)
{
	struct collective *collective = argument;

	return collective->entered ||
			       atomic_exchange(&collective->entered, true)
		       ? GASPI_TIMEOUT
		       : GASPI_SUCCESS;
}

gaspi_return_t collective_enter(struct team *team, enum collective_kind kind,
				uint64_t purpose, struct deadline *deadline)
{
	struct collective *collective = &team->collectives[kind];
	gaspi_return_t rc = await(try_to_enter, collective, deadline);

	if (rc)
		return rc;
	if (collective->ours && collective->purpose != purpose) {
		collective_leave(team, kind);
		return GASPI_ERR_ACTIVE_COLL;
	}
	collective->purpose = purpose;
	return GASPI_SUCCESS;
}

void collective_leave(struct team *team, enum collective_kind kind)
{
	team->collectives[kind].entered = false;
	bell_ring(&engine.doorstep->bell);
}

gaspi_return_t collective_advance(struct team *team,
				  const struct reduction *reduction,
				  struct deadline *deadline,
				  struct letter **result)
{
	struct collective *collective = &team->collectives[reduction->kind];
	struct run run = { .team = team,
			   .collective = collective,
			   .reduction = reduction };
	gaspi_return_t rc;

	if (!collective->ours)
		collective->ours =
			letter_create((struct heading){ 0 }, reduction->input,
				      reduction->size);
	rc = run_rounds(&run, deadline);
	if (!rc && result) {
		*result = collective->ours;
		collective->ours = NULL;
	}
	if (rc != GASPI_TIMEOUT)
		clear(collective);
	return rc;
}

gaspi_return_t collective_fail(struct team *team, enum collective_kind kind,
			       gaspi_return_t failure)
{
	team->collectives[kind].failure = failure;
	return collective_advance(team, &(struct reduction){ .kind = kind },
				  &(struct deadline){ GASPI_BLOCK, 0 }, NULL);
}

gaspi_return_t collective_refuse(struct team *team, enum collective_kind kind,
				 gaspi_return_t failure)
{
	struct collective *collective = &team->collectives[kind];

	if (try_to_enter(collective))
		return failure;
	if (!collective->ours)
		collective_fail(team, kind, failure);
	collective_leave(team, kind);
	return failure;
}

gaspi_return_t collective_run(struct team *team,
			      const struct reduction *reduction,
			      gaspi_timeout_t timeout, struct letter **result)
{
	struct deadline deadline = { timeout, 0 };
	gaspi_return_t rc = collective_enter(team, reduction->kind,
					     reduction->size, &deadline);

	if (rc)
		return rc;
	rc = collective_advance(team, reduction, &deadline, result);
	collective_leave(team, reduction->kind);
	return rc;
}

void team_clear(struct team *team)
{
	struct letter *letter, *next;

	for (int kind = 0; kind < COLLECTIVE_KINDS; kind++)
		clear(&team->collectives[kind]);
	DL_FOREACH_SAFE(waiting, letter, next) {
		if (letter->heading.subject == team->name) {
			DL_DELETE(waiting, letter);
			free(letter);
		}
	}
}

void collectives_close(void)
{
	letters_free(&waiting);
}

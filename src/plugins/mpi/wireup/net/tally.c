#include "net/tally.h"

#include <stdlib.h>

enum {
	/* For Slurm to end the step by itself, if a lost node still can. */
	LOST_PATIENCE_MS = 2000
};

struct count {
	bool is_done, is_lost;
};

struct tally {
	const struct office_setup *setup;
	/* By node. */
	struct count *counts;
	uint32_t done_count, last_to_tell;
	bool surviving;
	/* Of any rank. A withdrawal is of a node, and of ranks with no tally.
	 */
	bool succeeded, excused, failed, withdrawn, lost;
	struct timer patience;
};

bool tally_has_survived(const struct tally *tally)
{
	return tally->done_count == tally->setup->node_count &&
	       (tally->excused || tally->withdrawn) && tally->succeeded &&
	       !tally->failed && (tally->surviving || !tally->withdrawn);
}

/* srun would wait until Slurm takes the node down, which may be never. */
static void give_up(void *owner)
{
	const struct tally *tally = owner;
	struct report verdict = report_make(
		REPORT_FATAL, !tally_has_survived(tally),
		"the survivors have exited, so the step ends without the nodes that it has lost");

	tally->setup->report(tally->setup->owner, tally->last_to_tell,
			     &verdict);
}

static void mark_done(struct tally *tally, uint32_t node)
{
	tally->done_count += !tally->counts[node].is_done;
	tally->counts[node].is_done = true;
	if (tally->lost && tally->done_count == tally->setup->node_count)
		loop_after(tally->setup->loop, &tally->patience,
			   LOST_PATIENCE_MS);
}

void tally_lose(struct tally *tally, uint32_t node)
{
	tally->counts[node].is_lost = tally->lost = tally->withdrawn = true;
	mark_done(tally, node);
}

bool tally_has_lost(const struct tally *tally, uint32_t node)
{
	return tally->counts[node].is_lost;
}

static bool is_own_node(const struct tally *tally, struct party party)
{
	return party.step == tally->setup->step &&
	       party.node < tally->setup->node_count;
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct tally *tally = owner;
	struct reader body = letter->body;

	if (letter->type != LETTER_TALLY || !is_own_node(tally, letter->from) ||
	    tally_has_lost(tally, letter->from.node))
		return;
	tally->surviving |= take_u32(&body) != 0;
	tally->succeeded |= take_u32(&body) != 0;
	tally->excused |= take_u32(&body) != 0;
	tally->failed |= take_u32(&body) != 0;
	tally->last_to_tell = letter->from.node;
	mark_done(tally, letter->from.node);
}

static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct tally *tally = owner;

	if (!is_own_node(tally, party) || why->kind != REPORT_FATAL)
		return;
	tally->withdrawn = true;
	tally->failed |= why->cause == CAUSE_SIGNAL;
	mark_done(tally, party.node);
}

static void on_finishing(void *owner)
{
	struct tally *tally = owner;

	tally->lost = false;
	loop_cancel(tally->setup->loop, &tally->patience);
}

static void destroy(void *owner)
{
	struct tally *tally = owner;

	on_finishing(tally);
	free(tally->counts);
	free(tally);
}

struct tally *tally_open(struct office *office)
{
	struct tally *tally = must_calloc(1, sizeof(*tally));

	tally->setup = office_setup(office);
	tally->counts =
		must_calloc(tally->setup->node_count, sizeof(*tally->counts));
	tally->patience = (struct timer){ .expired = give_up, .owner = tally };
	office_add_service(office,
			   &(struct hub_service){ .owner = tally,
						  .letter = on_letter,
						  .gone = on_gone,
						  .finishing = on_finishing,
						  .destroy = destroy });
	return tally;
}

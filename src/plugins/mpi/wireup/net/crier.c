#include "net/crier.h"

#include <stdlib.h>

#include "net/tally.h"

enum {
	/* When many ranks die together, each node gets few letters. */
	DEATHS_GAP_MS = 20
};

struct crier {
	struct office *office;
	const struct office_setup *setup;
	const struct connections *connections;
	struct tally *tally;
	/* Those that wait for the gap to end, or NULL. */
	struct blob *deaths;
	struct timer gap;
	/* The nodes that wait for a list of steps, as encoded numbers. */
	struct blob *askers;
};

/* Takes over the body. */
static void tell_nodes(struct crier *crier, enum letter_type type,
		       struct blob *body)
{
	struct party to = { .step = crier->setup->step };

	for (; to.node < crier->setup->node_count; to.node++)
		if (!tally_has_lost(crier->tally, to.node))
			office_send(crier->office, to, type, blob_hold(body));
	blob_drop(body);
}

static void tell_steps(struct crier *crier, enum letter_type type,
		       struct blob *body, bool only_connected)
{
	uint32_t count;
	const uint32_t *steps = office_acquaintances(crier->office, &count);

	for (uint32_t i = 0; i < count; i++)
		if (!only_connected ||
		    connections_lead_to(crier->connections, steps[i]))
			office_send(crier->office,
				    (struct party){ steps[i], NODE_HUB }, type,
				    blob_hold(body));
}

static void tell_of_deaths(void *owner)
{
	struct crier *crier = owner;
	struct blob *abroad;

	if (!crier->deaths)
		return;
	abroad = blob_create();
	blob_put_u32(abroad, crier->setup->step);
	blob_put(abroad, crier->deaths->data, crier->deaths->size);
	tell_steps(crier, LETTER_DEATHS_ABROAD, abroad, true);
	blob_drop(abroad);
	tell_nodes(crier, LETTER_DEATHS, crier->deaths);
	crier->deaths = NULL;
	loop_after(crier->setup->loop, &crier->gap, DEATHS_GAP_MS);
}

static void take_deaths(struct crier *crier, struct reader body)
{
	if (!crier->deaths)
		crier->deaths = blob_create();
	blob_put(crier->deaths, body.data, body.size);
	if (!timer_is_running(&crier->gap))
		tell_of_deaths(crier);
}

/* Of two nodes that cannot reach each other, the first to say so stays. */
static void take_loss(struct crier *crier, const struct letter *letter)
{
	const struct office_setup *setup = crier->setup;
	struct report why;

	if (!report_decode(letter->body, &why) ||
	    why.culprit >= setup->node_count ||
	    tally_has_lost(crier->tally, why.culprit))
		return;
	tell_nodes(crier, LETTER_NODE_LOST, report_encode(&why));
	tally_lose(crier->tally, why.culprit);
	setup->report(setup->owner, letter->from.node, &why);
}

bool crier_has_survived(const struct crier *crier)
{
	return tally_has_survived(crier->tally);
}

static void pass_on(struct crier *crier, const struct letter *letter)
{
	struct blob *body = blob_from(letter->body.data, letter->body.size);
	enum letter_type type = letter->type;

	if (type == LETTER_EVENT_FOR_JOB) {
		type = LETTER_EVENT;
		tell_steps(crier, type, body, false);
	}
	tell_nodes(crier, type, body);
}

static void ask_for_steps(struct crier *crier, uint32_t node)
{
	blob_put_u32(crier->askers, node);
	office_survey(crier->office);
}

static void list_steps(void *owner)
{
	struct crier *crier = owner;
	struct reader askers = blob_reader(crier->askers);
	struct blob *body = blob_create();
	uint32_t count;
	const uint32_t *steps = office_acquaintances(crier->office, &count);

	for (uint32_t i = 0; i < count; i++)
		blob_put_u32(body, steps[i]);
	while (askers.size)
		office_send(
			crier->office,
			(struct party){ crier->setup->step, take_u32(&askers) },
			LETTER_STEPS, blob_hold(body));
	crier->askers->size = 0;
	blob_drop(body);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct crier *crier = owner;
	bool from_own_node = letter->from.step == crier->setup->step &&
			     letter->from.node < crier->setup->node_count;

	if (from_own_node && tally_has_lost(crier->tally, letter->from.node))
		return;
	if (letter->type == LETTER_DEATHS && from_own_node)
		take_deaths(crier, letter->body);
	else if (letter->type == LETTER_NODE_LOST && from_own_node)
		take_loss(crier, letter);
	else if (letter->type == LETTER_LIST_STEPS && from_own_node)
		ask_for_steps(crier, letter->from.node);
	else if (letter->type == LETTER_DEATHS_ABROAD ||
		 letter->type == LETTER_EVENT ||
		 letter->type == LETTER_EVENT_FOR_JOB)
		pass_on(crier, letter);
}

static void destroy(void *owner)
{
	struct crier *crier = owner;

	loop_cancel(crier->setup->loop, &crier->gap);
	blob_drop(crier->deaths);
	blob_drop(crier->askers);
	free(crier);
}

struct crier *crier_open(struct office *office,
			 const struct connections *connections)
{
	struct crier *crier = must_calloc(1, sizeof(*crier));

	crier->office = office;
	crier->setup = office_setup(office);
	crier->connections = connections;
	crier->askers = blob_create();
	crier->tally = tally_open(office);
	crier->gap =
		(struct timer){ .expired = tell_of_deaths, .owner = crier };
	office_add_service(office,
			   &(struct hub_service){ .owner = crier,
						  .letter = on_letter,
						  .surveyed = list_steps,
						  .finishing = tell_of_deaths,
						  .destroy = destroy });
	return crier;
}

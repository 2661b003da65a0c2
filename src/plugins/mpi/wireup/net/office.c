#include "net/office.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

struct listed_service {
	struct listed_service *next;
	struct hub_service service;
};

#define TELL_SERVICES(office, event, ...)                                      \
	for (const struct listed_service *each = (office)->services; each;     \
	     each = each->next)                                                \
		if (each->service.event)                                       \
	each->service.event(each->service.owner, ##__VA_ARGS__)

/* Another step, and those nodes here that have written to it. */
struct readership {
	uint32_t step;
	bool *by_node;
	UT_hash_handle hh;
};

struct queued_letter {
	struct queued_letter *prev, *next;
	struct letter letter;
};

struct counter {
	struct blob *arriving;
	struct report *gone;
};

struct office {
	struct office_setup setup;
	struct listed_service *services;
	/* By node. */
	struct counter *counters;
	struct readership *readerships;
	uint32_t *acquaintances, acquaintance_count;
	/* What services have sent, which leaves once they have returned. */
	struct queued_letter *outbox;
	struct timer dispatch;
	struct blob *layout;
};

static struct party own_hub(const struct office *office)
{
	return (struct party){ office->setup.step, NODE_HUB };
}

/* Takes over the body. */
static void enqueue(struct office *office, struct letter letter)
{
	struct queued_letter *queued = must_calloc(1, sizeof(*queued));

	queued->letter = letter;
	DL_APPEND(office->outbox, queued);
	if (!timer_is_running(&office->dispatch))
		loop_after(office->setup.loop, &office->dispatch, 0);
}

void office_send(struct office *office, struct party to, enum letter_type type,
		 struct blob *body)
{
	enqueue(office, letter_make(type, own_hub(office), to, body));
}

static void tell_of_loss(struct office *office, struct party to,
			 struct party lost, const struct report *why)
{
	enqueue(office, letter_make(LETTER_GONE, lost, to, report_encode(why)));
}

static struct readership *readership_of(const struct office *office,
					uint32_t step)
{
	struct readership *readers;

	HASH_FIND(hh, office->readerships, &step, sizeof(step), readers);
	return readers;
}

static void subscribe(struct office *office, uint32_t node, uint32_t step)
{
	struct readership *readers = readership_of(office, step);

	if (!readers) {
		readers = must_calloc(1, sizeof(*readers));
		readers->step = step;
		readers->by_node =
			must_calloc(office->setup.node_count, sizeof(bool));
		HASH_ADD(hh, office->readerships, step, sizeof(step), readers);
	}
	readers->by_node[node] = true;
}

static void drop_readership(struct office *office, struct readership *readers)
{
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(office->readerships, readers);
	free(readers->by_node);
	free(readers);
}

static void spread_loss(struct office *office, struct party lost,
			const struct report *why)
{
	struct readership *readers = readership_of(office, lost.step);
	struct party reader = { .step = office->setup.step };

	for (; readers && reader.node < office->setup.node_count; reader.node++)
		if (readers->by_node[reader.node])
			tell_of_loss(office, reader, lost, why);
	if (readers && lost.node == NODE_HUB)
		drop_readership(office, readers);
	TELL_SERVICES(office, gone, lost, why);
}

static void describe(struct office *office, struct party asker)
{
	if (!office->layout) {
		office->layout = blob_create();
		office->setup.encode_layout(office->setup.owner,
					    office->layout);
	}
	office_send(office, asker, LETTER_DESCRIPTION,
		    blob_hold(office->layout));
}

static void open_letter(struct office *office, const struct letter *letter)
{
	struct report why;

	if (letter->type == LETTER_DESCRIBE)
		describe(office, letter->from);
	else if (letter->type != LETTER_GONE)
		TELL_SERVICES(office, letter, letter);
	if (letter->type == LETTER_GONE && letter->from.node != NODE_HUB &&
	    letter->from.step != office->setup.step &&
	    report_decode(letter->body, &why))
		spread_loss(office, letter->from, &why);
}

static void route(struct office *office, const struct letter *letter)
{
	const struct office_setup *setup = &office->setup;
	const struct party *to = &letter->to;

	if (to->step != setup->step)
		setup->to_step(setup->owner, letter);
	else if (to->node == NODE_HUB)
		open_letter(office, letter);
	else if (to->node >= setup->node_count)
		return;
	else if (!office->counters[to->node].gone)
		setup->to_node(setup->owner, letter);
	else if (letter->type != LETTER_GONE && letter->from.node != NODE_HUB)
		tell_of_loss(office, letter->from, *to,
			     office->counters[to->node].gone);
}

static struct letter dequeue(struct office *office)
{
	struct queued_letter *queued = office->outbox;
	struct letter letter = queued->letter;

	DL_DELETE(office->outbox, queued);
	free(queued);
	return letter;
}

static void dispatch(void *owner)
{
	struct office *office = owner;

	while (office->outbox) {
		struct letter letter = dequeue(office);

		route(office, &letter);
		blob_drop(letter.storage);
	}
}

void office_take_frame(struct office *office, uint32_t node,
		       const struct frame *frame)
{
	struct letter letter;

	if (!frame_is_of_letter(frame->type)) {
		TELL_SERVICES(office, frame, node, frame);
		return;
	}
	if (!letter_assemble(&office->counters[node].arriving, frame, &letter))
		return;
	letter.from = (struct party){ office->setup.step, node };
	if (letter.to.step != office->setup.step)
		subscribe(office, node, letter.to.step);
	route(office, &letter);
	blob_drop(letter.storage);
}

void office_take_letter(struct office *office, const struct letter *letter)
{
	if (letter->to.step == office->setup.step)
		route(office, letter);
}

void office_survey(struct office *office)
{
	office->setup.survey(office->setup.owner);
}

void office_surveyed(struct office *office)
{
	TELL_SERVICES(office, surveyed);
}

void office_meet(struct office *office, uint32_t step)
{
	office->acquaintances =
		must_realloc(office->acquaintances,
			     (office->acquaintance_count + 1) * sizeof(step));
	office->acquaintances[office->acquaintance_count++] = step;
	TELL_SERVICES(office, met, step);
}

const uint32_t *office_acquaintances(const struct office *office,
				     uint32_t *count)
{
	*count = office->acquaintance_count;
	return office->acquaintances;
}

bool office_is_acquainted(const struct office *office, uint32_t step)
{
	for (uint32_t i = 0; i < office->acquaintance_count; i++)
		if (office->acquaintances[i] == step)
			return true;
	return false;
}

const struct report *office_find_gone(const struct office *office,
				      uint32_t node)
{
	return office->counters[node].gone;
}

static void lose_step(struct office *office, uint32_t step)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < office->acquaintance_count; i++)
		if (office->acquaintances[i] != step)
			office->acquaintances[kept++] =
				office->acquaintances[i];
	office->acquaintance_count = kept;
}

static void lose_node(struct office *office, struct party lost,
		      const struct report *why)
{
	struct counter *counter = &office->counters[lost.node];

	counter->gone = must_calloc(1, sizeof(*why));
	*counter->gone = *why;
	for (uint32_t i = 0; i < office->acquaintance_count; i++)
		tell_of_loss(
			office,
			(struct party){ office->acquaintances[i], NODE_HUB },
			lost, why);
}

void office_lose(struct office *office, struct party party,
		 const struct report *why)
{
	if (party.step != office->setup.step)
		lose_step(office, party.step);
	else if (office->counters[party.node].gone)
		return;
	else
		lose_node(office, party, why);
	spread_loss(office, party, why);
}

void office_decide(struct office *office, const struct report *verdict)
{
	TELL_SERVICES(office, decided, verdict);
}

void office_finish(struct office *office)
{
	dispatch(office);
	TELL_SERVICES(office, finishing);
	dispatch(office);
}

void office_add_service(struct office *office,
			const struct hub_service *service)
{
	struct listed_service *listed = must_calloc(1, sizeof(*listed));

	listed->service = *service;
	LL_APPEND(office->services, listed);
}

const struct office_setup *office_setup(const struct office *office)
{
	return &office->setup;
}

struct office *office_create(const struct office_setup *setup)
{
	struct office *office = must_calloc(1, sizeof(*office));

	office->setup = *setup;
	office->counters =
		must_calloc(setup->node_count, sizeof(*office->counters));
	office->dispatch =
		(struct timer){ .expired = dispatch, .owner = office };
	return office;
}

void office_destroy(struct office *office)
{
	struct listed_service *listed, *next;
	struct readership *readers, *later;

	TELL_SERVICES(office, destroy);
	LL_FOREACH_SAFE(office->services, listed, next)
		free(listed);
	while (office->outbox)
		blob_drop(dequeue(office).storage);
	HASH_ITER(hh, office->readerships, readers, later)
		drop_readership(office, readers);
	for (uint32_t node = 0; node < office->setup.node_count; node++) {
		blob_drop(office->counters[node].arriving);
		free(office->counters[node].gone);
	}
	loop_cancel(office->setup.loop, &office->dispatch);
	blob_drop(office->layout);
	free(office->acquaintances);
	free(office->counters);
	free(office);
}

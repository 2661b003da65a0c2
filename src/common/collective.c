#include "common/collective.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "common/exchange.h"

/* All collectives with one subject, whose hash is the key. */
struct series {
	uint8_t key[EXCHANGE_KEY_SIZE];
	/* Data can arrive before this node knows what it is for. */
	bool known;
	struct subject subject;
	struct tree tree;
	uint32_t entered;
	struct collective *unfinished;
	UT_hash_handle hh;
};

/* A node that has spoken of a collective, and so waits for this one. */
struct neighbour {
	struct neighbour *next;
	uint32_t node;
};

struct collective {
	struct series *series;
	/* An abandoned one that has completed is kept for the next attempt. */
	struct exchange exchange;
	struct neighbour *neighbours;
	bool ticked, probed;
	collective_done_fn *done;
	void *waiter;
	/* A failed one is kept too, to answer latecomers. */
	struct report *failure;
	struct collective *next_in_series;
	struct collective *prev, *next;
};

struct collectives {
	struct collectives_setup setup;
	struct series *series;
	/* Those that have neither completed nor failed. */
	struct collective *open;
};

struct collectives *collectives_create(const struct collectives_setup *setup)
{
	struct collectives *all = must_calloc(1, sizeof(*all));

	all->setup = *setup;
	return all;
}

static bool has_entered(const struct collective *collective)
{
	return collective->exchange.phase != EXCHANGE_HEARD_OF;
}

static bool has_completed(const struct collective *collective)
{
	return collective->exchange.phase == EXCHANGE_COMPLETE;
}

static void drop_data(struct collective *collective)
{
	struct neighbour *neighbour, *next;

	LL_FOREACH_SAFE(collective->neighbours, neighbour, next)
		free(neighbour);
	collective->neighbours = NULL;
	exchange_clear(&collective->exchange);
}

static void destroy(struct collectives *all, struct collective *collective)
{
	LL_DELETE2(collective->series->unfinished, collective, next_in_series);
	if (!collective->failure && !has_completed(collective))
		DL_DELETE(all->open, collective);
	drop_data(collective);
	free(collective->failure);
	free(collective);
}

void collectives_destroy(struct collectives *all)
{
	struct series *series = all->series;

	HASH_CLEAR(hh, all->series);
	while (series) {
		struct series *next = series->hh.next;

		while (series->unfinished)
			destroy(all, series->unfinished);
		rankset_clear(&series->subject.members);
		free(series);
		series = next;
	}
	free(all);
}

static struct series *series_by_key(struct collectives *all, const uint8_t *key)
{
	struct series *series;

	HASH_FIND(hh, all->series, key, EXCHANGE_KEY_SIZE, series);
	if (!series) {
		series = must_calloc(1, sizeof(*series));
		memcpy(series->key, key, EXCHANGE_KEY_SIZE);
		HASH_ADD(hh, all->series, key, EXCHANGE_KEY_SIZE, series);
	}
	return series;
}

/* NULL when the subject is malformed, or has no member on this node. */
static struct series *series_by_subject(struct collectives *all,
					struct reader encoded)
{
	const struct layout *layout = all->setup.layout;
	uint8_t key[EXCHANGE_KEY_SIZE];
	struct series *series;
	struct subject *subject;

	crypto_generichash(key, EXCHANGE_KEY_SIZE, encoded.data, encoded.size,
			   NULL, 0);
	series = series_by_key(all, key);
	if (series->known)
		return series;
	subject = &series->subject;
	*subject = subject_decode(&encoded, layout->rank_count);
	series->known = tree_build(&series->tree, all->setup.tuning->tree_width,
				   layout, &subject->members, all->setup.node);
	if (series->known)
		return series;
	rankset_clear(&subject->members);
	return NULL;
}

/* Creates it unless it has completed here, which gives NULL. */
static struct collective *
collective_of(struct collectives *all, struct series *series, uint32_t sequence)
{
	struct collective *collective;

	LL_SEARCH_SCALAR2(series->unfinished, collective, exchange.sequence,
			  sequence, next_in_series);
	if (collective || (int32_t)(sequence - series->entered) < 0)
		return collective;
	collective = must_calloc(1, sizeof(*collective));
	collective->series = series;
	collective->exchange = (struct exchange){
		.key = series->key,
		.sequence = sequence,
		.node = all->setup.node,
		.tree = &series->tree,
		.tuning = all->setup.tuning,
		.owner = all->setup.owner,
		.send = all->setup.send,
	};
	LL_PREPEND2(series->unfinished, collective, next_in_series);
	DL_APPEND(all->open, collective);
	return collective;
}

static void send_to(struct collectives *all, uint32_t node,
		    struct blob *message)
{
	all->setup.send(all->setup.owner, node, message, (struct slice){ 0 });
}

static void send_failure(struct collectives *all,
			 const struct collective *collective, uint32_t node)
{
	struct blob *message =
		exchange_start_message(&collective->exchange, MESSAGE_FAIL);
	struct blob *report = report_encode(collective->failure);

	blob_put(message, report->data, report->size);
	send_to(all, node, message);
	blob_drop(report);
	blob_drop(message);
}

/* Neighbours that have not spoken yet will hear of it when they do. */
static void fail(struct collectives *all, struct collective *collective,
		 const struct report *why)
{
	struct neighbour *neighbour;

	DL_DELETE(all->open, collective);
	collective->failure = must_calloc(1, sizeof(*why));
	*collective->failure = *why;
	LL_FOREACH(collective->neighbours, neighbour)
		send_failure(all, collective, neighbour->node);
	drop_data(collective);
	if (collective->done)
		collective->done(
			collective->waiter,
			&(struct outcome){ .failure = collective->failure });
}

static bool start_failure(struct collectives *all,
			  struct collective *collective,
			  const struct report *why)
{
	if (!all->setup.failing(all->setup.owner, why))
		return false;
	fail(all, collective, why);
	return true;
}

static void hand_over(struct collectives *all, struct collective *collective)
{
	const struct exchange *exchange = &collective->exchange;
	struct outcome outcome = { .storage = blob_hold(exchange->result),
				   .data = exchange->data };
	collective_done_fn *done = collective->done;
	void *waiter = collective->waiter;
	struct reader key =
		reader_of(collective->series->key, EXCHANGE_KEY_SIZE);

	outcome.id = take_u32(&key) + exchange->sequence;
	destroy(all, collective);
	done(waiter, &outcome);
	blob_drop(outcome.storage);
}

static void refuse(struct collectives *all, struct collective *collective)
{
	struct report too_much = report_make(
		REPORT_NOTICE, 1,
		"a fence carries more than the limit of %zu MiB in all",
		EXCHANGE_MAX >> 20);

	all->setup.failing(all->setup.owner, &too_much);
	fail(all, collective, &too_much);
}

/* Acts on the exchange's progress. Returns whether it is still open. */
static bool follow(struct collectives *all, struct collective *collective,
		   enum exchange_phase before)
{
	enum exchange_phase phase = collective->exchange.phase;

	if (phase == EXCHANGE_TOO_LARGE) {
		refuse(all, collective);
		return false;
	}
	if (phase == EXCHANGE_COMPLETE) {
		/* NOLINTNEXTLINE(*.NullDereference): a lone head is its prev */
		DL_DELETE(all->open, collective);
		if (collective->done)
			hand_over(all, collective);
		return false;
	}
	if (phase != before && phase != EXCHANGE_AWAITING_CHILDREN)
		collective->probed = false;
	return true;
}

static struct collective *find_abandoned(const struct series *series)
{
	struct collective *collective;

	LL_FOREACH2(series->unfinished, collective, next_in_series)
	if (has_entered(collective) && !collective->done &&
	    !collective->failure)
		break;
	return collective;
}

struct collective *collective_enter(struct collectives *all,
				    const struct subject *subject,
				    struct reader data,
				    collective_done_fn *done, void *waiter)
{
	struct blob *encoded = blob_create();
	struct collective *collective;
	enum exchange_phase before;
	struct series *series;

	subject_encode(subject, encoded);
	series = series_by_subject(all, blob_reader(encoded));
	blob_drop(encoded);

	collective = find_abandoned(series);
	if (!collective) {
		collective = collective_of(all, series, series->entered);
		series->entered++;
	}
	collective->done = done;
	collective->waiter = waiter;
	if (has_completed(collective)) {
		hand_over(all, collective);
		return NULL;
	}
	if (collective->failure) {
		done(waiter,
		     &(struct outcome){ .failure = collective->failure });
		return NULL;
	}
	before = collective->exchange.phase;
	exchange_enter(&collective->exchange, data);
	return follow(all, collective, before) ? collective : NULL;
}

void collective_abandon(struct collective *collective)
{
	collective->done = NULL;
}

static void meet(struct collective *collective, uint32_t node)
{
	struct neighbour *neighbour;

	LL_SEARCH_SCALAR(collective->neighbours, neighbour, node, node);
	if (neighbour)
		return;
	neighbour = must_calloc(1, sizeof(*neighbour));
	neighbour->node = node;
	LL_PREPEND(collective->neighbours, neighbour);
}

static bool expects_answer(uint32_t type)
{
	return type == MESSAGE_UP || type == MESSAGE_SIZE ||
	       type == MESSAGE_WANT || type == MESSAGE_PROBE;
}

static bool take_data(struct collectives *all, struct collective *collective,
		      uint32_t node, struct blob *message)
{
	enum exchange_phase before = collective->exchange.phase;

	if (!exchange_take(&collective->exchange, node, message))
		return false;
	follow(all, collective, before);
	return true;
}

static bool take_failure(struct collectives *all, struct collective *collective,
			 struct reader body)
{
	struct report why;

	if (!report_decode(body, &why))
		return false;
	fail(all, collective, &why);
	return true;
}

bool collectives_receive(struct collectives *all, uint32_t node,
			 struct blob *message)
{
	struct reader reader = blob_reader(message);
	uint32_t type = take_u32(&reader);
	const uint8_t *key = take_bytes(&reader, EXCHANGE_KEY_SIZE);
	uint32_t sequence = take_u32(&reader);
	struct collective *collective;

	if (reader.failed)
		return false;
	collective = collective_of(all, series_by_key(all, key), sequence);
	if (!collective || has_completed(collective))
		return true;
	if (collective->failure) {
		if (expects_answer(type))
			send_failure(all, collective, node);
		return true;
	}
	if (expects_answer(type))
		meet(collective, node);
	if (type == MESSAGE_PROBE)
		return series_by_subject(all, reader) == collective->series;
	if (type == MESSAGE_FAIL)
		return take_failure(all, collective, reader);
	return take_data(all, collective, node, message);
}

static const struct report *find_missing(const struct collectives *all,
					 const struct collective *collective)
{
	const struct collectives_setup *setup = &all->setup;
	const struct report *why = NULL;
	uint32_t awaited[EXCHANGE_AWAITED_MAX];
	uint32_t count = exchange_list_awaited(&collective->exchange, awaited);

	if (!has_entered(collective))
		why = setup->find_absent(setup->owner,
					 &collective->series->subject);
	for (uint32_t i = 0; i < count && !why; i++)
		why = setup->find_gone(setup->owner, awaited[i]);
	return why;
}

/* A neighbour that waits sees only that this node still answers. */
static bool is_waited_for(const struct collective *collective)
{
	return collective->done ||
	       (has_entered(collective) && collective->neighbours);
}

/* One that completes within a tick costs no message beyond up and down. */
static void chase(struct collectives *all, struct collective *collective)
{
	uint32_t awaited[EXCHANGE_AWAITED_MAX];
	uint32_t count = exchange_list_awaited(&collective->exchange, awaited);

	if (!collective->ticked) {
		collective->ticked = true;
		return;
	}
	if (!collective->probed) {
		struct blob *probe = exchange_start_message(
			&collective->exchange, MESSAGE_PROBE);

		subject_encode(&collective->series->subject, probe);
		for (uint32_t i = 0; i < count; i++)
			send_to(all, awaited[i], probe);
		blob_drop(probe);
		collective->probed = true;
	}
	for (uint32_t i = 0; i < count && is_waited_for(collective); i++)
		all->setup.awaiting(all->setup.owner, awaited[i]);
}

bool collectives_tick(struct collectives *all)
{
	struct collective *collective = all->open;
	bool again = false;

	/* A waiter that hears of a failure may change the list in any way. */
	while (collective) {
		const struct report *why = NULL;

		if (collective->series->known)
			why = find_missing(all, collective);
		if (why && start_failure(all, collective, why))
			collective = all->open;
		else
			collective = collective->next;
	}
	DL_FOREACH(all->open, collective) {
		if (!collective->series->known)
			continue;
		chase(all, collective);
		again |= is_waited_for(collective) || !collective->probed;
	}
	return again;
}

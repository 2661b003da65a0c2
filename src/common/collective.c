#include "common/collective.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

#include "common/tree.h"

enum {
	KEY_SIZE = 16,
	/* Message type, key, sequence number. */
	HEADING_SIZE = 4 + KEY_SIZE + 4,
};

/* All collectives with one subject, whose hash is the key. */
struct series {
	uint8_t key[KEY_SIZE];
	/* Data can arrive before this node knows what it is for. */
	bool known;
	struct subject subject;
	struct tree tree;
	uint32_t entered;
	struct collective *unfinished;
	UT_hash_handle hh;
};

/* A neighbour that takes part: it has sent its data, or only a probe. */
struct neighbour {
	struct neighbour *next;
	uint32_t node;
	struct blob *message;
	bool contributed;
};

struct collective {
	struct series *series;
	uint32_t sequence;
	struct neighbour *neighbours;
	/* The message that gathers this subtree's data, until it is sent. */
	struct blob *gathered;
	bool entered, sent_up, ticked, probed;
	collective_done_fn *done;
	void *waiter;
	/* A failed collective is kept, to answer latecomers. */
	struct report *failure;
	/* So is an abandoned one that has completed, for the next attempt. */
	struct blob *result;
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

static void drop_data(struct collective *collective)
{
	struct neighbour *neighbour, *next;

	LL_FOREACH_SAFE(collective->neighbours, neighbour, next) {
		blob_drop(neighbour->message);
		free(neighbour);
	}
	collective->neighbours = NULL;
	blob_drop(collective->gathered);
	collective->gathered = NULL;
}

static void destroy(struct collectives *all, struct collective *collective)
{
	LL_DELETE2(collective->series->unfinished, collective, next_in_series);
	if (!collective->failure && !collective->result)
		DL_DELETE(all->open, collective);
	drop_data(collective);
	blob_drop(collective->result);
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

	HASH_FIND(hh, all->series, key, KEY_SIZE, series);
	if (!series) {
		series = must_calloc(1, sizeof(*series));
		memcpy(series->key, key, KEY_SIZE);
		HASH_ADD(hh, all->series, key, KEY_SIZE, series);
	}
	return series;
}

bool subject_equals(const struct subject *a, const struct subject *b)
{
	return a->kind == b->kind && a->program == b->program &&
	       a->tag == b->tag && rankset_equals(&a->members, &b->members);
}

void subject_encode(const struct subject *subject, struct blob *blob)
{
	blob_put_u32(blob, subject->kind);
	blob_put_u32(blob, subject->program);
	blob_put_u32(blob, subject->tag);
	rankset_encode(&subject->members, blob);
}

struct subject subject_decode(struct reader *reader, uint32_t rank_count)
{
	struct subject subject;

	subject.kind = take_u32(reader);
	subject.program = take_u32(reader);
	subject.tag = take_u32(reader);
	subject.members = rankset_decode(reader, rank_count);
	return subject;
}

/* NULL when the subject is malformed, or has no member on this node. */
static struct series *series_by_subject(struct collectives *all,
					struct reader encoded)
{
	const struct layout *layout = all->setup.layout;
	uint8_t key[KEY_SIZE];
	struct series *series;
	struct subject *subject;

	crypto_generichash(key, KEY_SIZE, encoded.data, encoded.size, NULL, 0);
	series = series_by_key(all, key);
	if (series->known)
		return series;
	subject = &series->subject;
	*subject = subject_decode(&encoded, layout->rank_count);
	series->known = tree_build(&series->tree, layout, &subject->members,
				   all->setup.node);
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

	LL_SEARCH_SCALAR2(series->unfinished, collective, sequence, sequence,
			  next_in_series);
	if (collective || (int32_t)(sequence - series->entered) < 0)
		return collective;
	collective = must_calloc(1, sizeof(*collective));
	collective->series = series;
	collective->sequence = sequence;
	LL_PREPEND2(series->unfinished, collective, next_in_series);
	DL_APPEND(all->open, collective);
	return collective;
}

static struct blob *start_message(const struct collective *collective,
				  enum message_type type)
{
	struct blob *message = blob_create();

	blob_put_u32(message, type);
	blob_put(message, collective->series->key, KEY_SIZE);
	blob_put_u32(message, collective->sequence);
	return message;
}

static struct reader body_of(const struct blob *message)
{
	struct reader reader = blob_reader(message);

	take_bytes(&reader, HEADING_SIZE);
	return reader;
}

static void send_to(struct collectives *all, uint32_t node,
		    struct blob *message)
{
	all->setup.send(all->setup.owner, node, message);
}

static void send_failure(struct collectives *all,
			 const struct collective *collective, uint32_t node)
{
	struct blob *message = start_message(collective, MESSAGE_FAIL);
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
	struct outcome outcome = { .storage = blob_hold(collective->result),
				   .data = body_of(collective->result) };
	collective_done_fn *done = collective->done;
	void *waiter = collective->waiter;
	struct reader key = reader_of(collective->series->key, KEY_SIZE);

	outcome.id = take_u32(&key) + collective->sequence;
	destroy(all, collective);
	done(waiter, &outcome);
	blob_drop(outcome.storage);
}

static void complete(struct collectives *all, struct collective *collective,
		     struct blob *down)
{
	const struct tree *tree = &collective->series->tree;

	/* NOLINTNEXTLINE(*.NullDereference): a lone head is its own prev */
	DL_DELETE(all->open, collective);
	collective->result = blob_hold(down);
	drop_data(collective);
	for (uint32_t i = 0; i < tree->child_count; i++)
		send_to(all, tree->children[i], down);
	if (collective->done)
		hand_over(all, collective);
}

static struct neighbour *contribution_of(const struct collective *collective,
					 uint32_t node)
{
	struct neighbour *neighbour;

	LL_SEARCH_SCALAR(collective->neighbours, neighbour, node, node);
	return neighbour && neighbour->contributed ? neighbour : NULL;
}

/* Lists the nodes whose next message the collective needs. */
static uint32_t list_awaited(const struct collective *collective,
			     uint32_t nodes[TREE_WIDTH])
{
	const struct tree *tree = &collective->series->tree;
	uint32_t count = 0;

	for (uint32_t i = 0; i < tree->child_count; i++)
		if (!contribution_of(collective, tree->children[i]))
			nodes[count++] = tree->children[i];
	if (collective->sent_up)
		nodes[count++] = tree->parent;
	return count;
}

/* Adds the children's data to this node's, unless that is too much. */
static bool gather(struct collective *collective)
{
	const struct tree *tree = &collective->series->tree;

	for (uint32_t i = 0; i < tree->child_count; i++) {
		struct neighbour *child =
			contribution_of(collective, tree->children[i]);
		struct reader data = body_of(child->message);

		if (body_of(collective->gathered).size + data.size >
		    EXCHANGE_MAX)
			return false;
		blob_put(collective->gathered, data.data, data.size);
		blob_drop(child->message);
		child->message = NULL;
	}
	return body_of(collective->gathered).size <= EXCHANGE_MAX;
}

/* Returns whether the collective is still open. */
static bool advance(struct collectives *all, struct collective *collective)
{
	uint32_t parent = collective->series->tree.parent;
	uint32_t awaited[TREE_WIDTH];
	struct report too_much;

	if (!collective->entered || list_awaited(collective, awaited))
		return true;
	if (!gather(collective)) {
		too_much = report_make(
			REPORT_NOTICE, 1,
			"a fence carries more than the limit of %zu MiB in all",
			EXCHANGE_MAX >> 20);
		all->setup.failing(all->setup.owner, &too_much);
		fail(all, collective, &too_much);
		return false;
	}
	if (parent == all->setup.node) {
		complete(all, collective, collective->gathered);
		return false;
	}
	send_to(all, parent, collective->gathered);
	blob_drop(collective->gathered);
	collective->gathered = NULL;
	collective->sent_up = true;
	collective->probed = false;
	return true;
}

static struct collective *find_abandoned(const struct series *series)
{
	struct collective *collective;

	LL_FOREACH2(series->unfinished, collective, next_in_series)
	if (collective->entered && !collective->done && !collective->failure)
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
	if (collective->result) {
		hand_over(all, collective);
		return NULL;
	}
	if (collective->sent_up)
		return collective;
	collective->entered = true;
	if (collective->failure) {
		done(waiter,
		     &(struct outcome){ .failure = collective->failure });
		return NULL;
	}
	blob_drop(collective->gathered);
	collective->gathered =
		start_message(collective, series->tree.parent == all->setup.node
						  ? MESSAGE_DOWN
						  : MESSAGE_UP);
	blob_put(collective->gathered, data.data, data.size);
	return advance(all, collective) ? collective : NULL;
}

void collective_abandon(struct collective *collective)
{
	collective->done = NULL;
}

static struct neighbour *meet(struct collective *collective, uint32_t node)
{
	struct neighbour *neighbour;

	LL_SEARCH_SCALAR(collective->neighbours, neighbour, node, node);
	if (!neighbour) {
		neighbour = must_calloc(1, sizeof(*neighbour));
		neighbour->node = node;
		LL_PREPEND(collective->neighbours, neighbour);
	}
	return neighbour;
}

static bool take_up(struct collectives *all, struct collective *collective,
		    uint32_t node, struct blob *message)
{
	struct neighbour *child = meet(collective, node);

	if (child->contributed)
		return false;
	child->contributed = true;
	child->message = blob_hold(message);
	advance(all, collective);
	return true;
}

static bool take_message(struct collectives *all, struct collective *collective,
			 uint32_t node, uint32_t type, struct blob *message)
{
	struct series *series = collective->series;
	struct report why;

	switch (type) {
	case MESSAGE_UP:
		return take_up(all, collective, node, message);
	case MESSAGE_DOWN:
		if (!collective->sent_up || node != series->tree.parent)
			return false;
		complete(all, collective, message);
		return true;
	case MESSAGE_PROBE:
		meet(collective, node);
		return series_by_subject(all, body_of(message)) == series;
	case MESSAGE_FAIL:
		if (!report_decode(body_of(message), &why))
			return false;
		fail(all, collective, &why);
		return true;
	default:
		return false;
	}
}

bool collectives_receive(struct collectives *all, uint32_t node,
			 struct blob *message)
{
	struct reader reader = blob_reader(message);
	uint32_t type = take_u32(&reader);
	const uint8_t *key = take_bytes(&reader, KEY_SIZE);
	uint32_t sequence = take_u32(&reader);
	struct collective *collective;

	if (reader.failed)
		return false;
	collective = collective_of(all, series_by_key(all, key), sequence);
	if (!collective || collective->result)
		return true;
	if (!collective->failure)
		return take_message(all, collective, node, type, message);
	if (type == MESSAGE_UP || type == MESSAGE_PROBE)
		send_failure(all, collective, node);
	return true;
}

static const struct report *find_missing(const struct collectives *all,
					 const struct collective *collective)
{
	const struct collectives_setup *setup = &all->setup;
	const struct report *why = NULL;
	uint32_t awaited[TREE_WIDTH];
	uint32_t count = list_awaited(collective, awaited);

	if (!collective->entered)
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
	       (collective->entered && collective->neighbours);
}

/* One that completes within a tick costs no message beyond up and down. */
static void chase(struct collectives *all, struct collective *collective)
{
	uint32_t awaited[TREE_WIDTH];
	uint32_t count = list_awaited(collective, awaited);

	if (!collective->ticked) {
		collective->ticked = true;
		return;
	}
	if (!collective->probed) {
		struct blob *probe = start_message(collective, MESSAGE_PROBE);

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

#include "net/gatherings.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

#include "common/layout.h"

enum {
	FIRST_PROBE_MS = 100,
	PROBE_GAP_MAX_MS = 800,
};

struct share {
	struct share *prev, *next;
	struct blob *storage;
	struct reader data;
};

/* Those who must each give a share: this step's nodes, or the steps. */
struct table {
	struct seat {
		bool is_taken;
		struct share *shares;
	} * seats;
	uint32_t seat_count;
	/* Taken seats, and those of them that have a share. */
	uint32_t taken, ready;
};

struct gathering {
	struct gatherings *all;
	/* The encoded assembly. */
	struct blob *key;
	struct assembly assembly;
	struct table nodes, steps;
	uint32_t own_seat;
	enum assembly_effect effect;
	struct timer probe;
	uint32_t probe_gap_ms;
	UT_hash_handle hh;
};

struct gatherings {
	struct office *office;
	const struct office_setup *setup;
	struct gathering *open;
	struct connections *connections;
	/* From the first use on. */
	struct blob *encoded_layout;
	struct layout layout;
};

static struct table table_of(uint32_t seat_count)
{
	return (struct table){ .seats = must_calloc(seat_count,
						    sizeof(struct seat)),
			       .seat_count = seat_count };
}

static void take_seat(struct table *table, uint32_t seat)
{
	table->taken += !table->seats[seat].is_taken;
	table->seats[seat].is_taken = true;
}

static bool is_awaited(const struct table *table, uint32_t seat)
{
	return table->seats[seat].is_taken && !table->seats[seat].shares;
}

static void add_share(struct table *table, uint32_t seat, struct blob *storage,
		      struct reader data)
{
	struct share *share = must_calloc(1, sizeof(*share));

	share->storage = blob_hold(storage);
	share->data = data;
	table->ready += !table->seats[seat].shares;
	DL_APPEND(table->seats[seat].shares, share);
}

/* Removes each seat's first share, and appends it to `sum` while that fits. */
static void collect(struct table *table, struct blob *sum)
{
	for (uint32_t i = 0; i < table->seat_count; i++) {
		struct share *share = table->seats[i].shares;

		if (!share)
			continue;
		if (sum && sum->size <= LETTER_MAX)
			blob_put(sum, share->data.data, share->data.size);
		DL_DELETE(table->seats[i].shares, share);
		table->ready -= !table->seats[i].shares;
		blob_drop(share->storage);
		free(share);
	}
}

static void clear_table(struct table *table)
{
	while (table->ready)
		collect(table, NULL);
	free(table->seats);
}

static void close_gathering(struct gatherings *all, struct gathering *gathering)
{
	/* NOLINTNEXTLINE(*.Malloc): the table goes only with its last entry */
	HASH_DEL(all->open, gathering);
	loop_cancel(all->setup->loop, &gathering->probe);
	clear_table(&gathering->nodes);
	clear_table(&gathering->steps);
	assembly_clear(&gathering->assembly);
	blob_drop(gathering->key);
	free(gathering);
}

static struct blob *start_letter(const struct gathering *gathering)
{
	return blob_from(gathering->key->data, gathering->key->size);
}

static void tell_node(const struct gathering *gathering, uint32_t node,
		      enum letter_type type, struct blob *body)
{
	office_send(gathering->all->office,
		    (struct party){ gathering->all->setup->step, node }, type,
		    blob_hold(body));
}

static void tell_other_steps(const struct gathering *gathering,
			     enum letter_type type, struct blob *body)
{
	const struct delegation *each = gathering->assembly.delegations;

	for (uint32_t i = 0; i < gathering->assembly.count; i++)
		if (i != gathering->own_seat)
			office_send(gathering->all->office,
				    (struct party){ each[i].step, NODE_HUB },
				    type, blob_hold(body));
}

static bool has_sent_part(const struct gathering *gathering)
{
	return !is_awaited(&gathering->steps, gathering->own_seat);
}

static void break_up(struct gathering *gathering, const struct report *why,
		     bool is_news)
{
	struct blob *body = start_letter(gathering);
	struct blob *report = report_encode(why);
	const struct table *nodes = &gathering->nodes;

	blob_put(body, report->data, report->size);
	for (uint32_t node = 0; node < nodes->seat_count; node++)
		if (nodes->seats[node].shares ||
		    (nodes->seats[node].is_taken && has_sent_part(gathering)))
			tell_node(gathering, node, LETTER_BREAK_UP, body);
	if (is_news)
		tell_other_steps(gathering, LETTER_BREAK_UP, body);
	blob_drop(report);
	blob_drop(body);
	close_gathering(gathering->all, gathering);
}

static void probe(void *owner)
{
	struct gathering *gathering = owner;
	struct gatherings *all = gathering->all;

	if (has_sent_part(gathering))
		return;
	for (uint32_t node = 0; node < all->setup->node_count; node++) {
		const struct report *gone = office_find_gone(all->office, node);

		if (!is_awaited(&gathering->nodes, node))
			continue;
		if (gone) {
			break_up(gathering, gone, true);
			return;
		}
		tell_node(gathering, node, LETTER_PROBE, gathering->key);
	}
	if (gathering->nodes.ready)
		tell_other_steps(gathering, LETTER_PROBE, gathering->key);
	gathering->probe_gap_ms =
		MIN(2 * gathering->probe_gap_ms, PROBE_GAP_MAX_MS);
	loop_after(all->setup->loop, &gathering->probe,
		   gathering->probe_gap_ms);
}

static void hand_out(const struct gathering *gathering, struct blob *whole)
{
	uint32_t last = 0;

	for (uint32_t node = 0; node < gathering->nodes.seat_count; node++) {
		if (gathering->nodes.seats[node].is_taken) {
			tell_node(gathering, node, LETTER_GATHERED, whole);
			last = node;
		}
	}
	connections_change(gathering->all->connections, gathering->key,
			   gathering->effect, last);
}

static void send_part(struct gathering *gathering, struct blob *part)
{
	struct reader data = blob_reader(part);

	take_bytes(&data, gathering->key->size);
	add_share(&gathering->steps, gathering->own_seat, part, data);
	if (part->size <= LETTER_MAX)
		tell_other_steps(gathering, LETTER_STEP_PART, part);
}

/* False when the sum is too large. */
static bool pass_on_if_full(struct gathering *gathering, struct table *table)
{
	struct blob *sum;
	bool fits;

	if (table->ready < table->taken)
		return true;
	sum = start_letter(gathering);
	collect(table, sum);
	fits = sum->size <= LETTER_MAX;
	if (table == &gathering->nodes) {
		send_part(gathering, sum);
	} else if (fits) {
		hand_out(gathering, sum);
	} else {
		/* So that all its nodes are told. */
		add_share(table, gathering->own_seat, sum, reader_of("", 0));
	}
	blob_drop(sum);
	return fits;
}

static void probe_soon(struct gathering *gathering)
{
	if (timer_is_running(&gathering->probe))
		return;
	gathering->probe_gap_ms = FIRST_PROBE_MS;
	loop_after(gathering->all->setup->loop, &gathering->probe,
		   FIRST_PROBE_MS);
}

static void advance(struct gathering *gathering)
{
	struct gatherings *all = gathering->all;
	struct report why;

	if (!pass_on_if_full(gathering, &gathering->nodes) ||
	    !pass_on_if_full(gathering, &gathering->steps)) {
		why = report_make(
			REPORT_NOTICE, 1,
			"a fence of several steps collects more than the limit of %d MiB",
			LETTER_MAX >> 20);
		break_up(gathering, &why, true);
	} else if (!gathering->nodes.ready && !gathering->steps.ready) {
		close_gathering(all, gathering);
	} else {
		probe_soon(gathering);
	}
}

static const struct layout *layout_of(struct gatherings *all)
{
	struct reader encoded;

	if (!all->encoded_layout) {
		all->encoded_layout = blob_create();
		all->setup->encode_layout(all->setup->owner,
					  all->encoded_layout);
		encoded = blob_reader(all->encoded_layout);
		layout_decode(&encoded, &all->layout);
	}
	return &all->layout;
}

static void seat_nodes(struct table *nodes, const struct layout *layout,
		       const struct rankset *ranks)
{
	for (uint32_t i = 0; i < ranks->range_count; i++) {
		const struct rank_range *range = &ranks->ranges[i];
		uint32_t end =
			MIN(range->first + range->count, layout->rank_count);

		for (uint32_t rank = range->first; rank < end; rank++)
			take_seat(nodes, layout->node_of[rank]);
	}
}

/* Takes over the assembly. NULL when no rank of this step is in it. */
static struct gathering *open_gathering(struct gatherings *all,
					struct assembly assembly,
					struct reader key)
{
	const struct delegation *own =
		assembly_find(&assembly, all->setup->step);
	struct gathering *gathering = must_calloc(1, sizeof(*gathering));

	*gathering = (struct gathering){
		.all = all,
		.key = blob_from(key.data, key.size),
		.assembly = assembly,
		.nodes = table_of(all->setup->node_count),
		.steps = table_of(assembly.count),
		.own_seat = own ? own - assembly.delegations : 0,
		.probe = { .expired = probe, .owner = gathering },
	};
	HASH_ADD_KEYPTR(hh, all->open, gathering->key->data, key.size,
			gathering);
	for (uint32_t i = 0; i < assembly.count; i++)
		take_seat(&gathering->steps, i);
	if (own)
		seat_nodes(&gathering->nodes, layout_of(all), &own->ranks);
	if (gathering->nodes.taken)
		return gathering;
	close_gathering(all, gathering);
	return NULL;
}

static struct gathering *take_gathering(struct gatherings *all,
					struct reader *body, bool may_open)
{
	struct reader key = *body;
	struct assembly assembly = assembly_decode(body);
	struct gathering *gathering = NULL;

	key.size -= body->size;
	if (!body->failed)
		HASH_FIND(hh, all->open, key.data, key.size, gathering);
	if (!body->failed && !gathering && may_open)
		return open_gathering(all, assembly, key);
	assembly_clear(&assembly);
	return gathering;
}

/* -1 for a step that is not in it. */
static ssize_t seat_of_step(const struct gathering *gathering, uint32_t step)
{
	const struct delegation *found =
		assembly_find(&gathering->assembly, step);

	return found ? found - gathering->assembly.delegations : -1;
}

static void take_share(struct gathering *gathering, const struct letter *letter,
		       struct reader body)
{
	ssize_t seat = seat_of_step(gathering, letter->from.step);
	uint32_t node = letter->from.node;

	if (seat != (ssize_t)gathering->own_seat) {
		if (seat >= 0 && letter->type == LETTER_STEP_PART)
			add_share(&gathering->steps, seat, letter->storage,
				  body);
	} else if (letter->type == LETTER_ENTER && node != NODE_HUB &&
		   gathering->nodes.seats[node].is_taken) {
		gathering->effect = take_u32(&body);
		add_share(&gathering->nodes, node, letter->storage, body);
	}
	advance(gathering);
}

static void take_break_up(struct gathering *gathering,
			  const struct letter *letter, struct reader body)
{
	bool is_own = letter->from.step == gathering->all->setup->step;
	struct report why;

	if (report_decode(body, &why))
		break_up(gathering, &why, is_own);
}

static void on_letter(void *owner, const struct letter *letter)
{
	struct reader body = letter->body;
	struct gathering *gathering;

	if (letter->type < LETTER_ENTER || letter->type > LETTER_BREAK_UP)
		return;
	gathering =
		take_gathering(owner, &body, letter->type != LETTER_BREAK_UP);
	if (!gathering)
		return;
	if (letter->type == LETTER_BREAK_UP)
		take_break_up(gathering, letter, body);
	else if (letter->type == LETTER_PROBE)
		probe_soon(gathering);
	else
		take_share(gathering, letter, body);
}

/* A node of this step is missed by the next probe. */
static void on_gone(void *owner, struct party party, const struct report *why)
{
	struct gatherings *all = owner;
	struct gathering *gathering, *next;

	if (party.node != NODE_HUB)
		return;
	HASH_ITER(hh, all->open, gathering, next) {
		ssize_t seat = seat_of_step(gathering, party.step);

		if (seat >= 0 && is_awaited(&gathering->steps, seat))
			break_up(gathering, why, true);
	}
}

static void destroy(void *owner)
{
	struct gatherings *all = owner;
	struct gathering *gathering, *next;

	HASH_ITER(hh, all->open, gathering, next)
		close_gathering(all, gathering);
	layout_clear(&all->layout);
	blob_drop(all->encoded_layout);
	free(all);
}

void gatherings_open(struct office *office, struct connections *connections)
{
	struct gatherings *all = must_calloc(1, sizeof(*all));

	all->office = office;
	all->connections = connections;
	all->setup = office_setup(office);
	office_add_service(office, &(struct hub_service){ .owner = all,
							  .letter = on_letter,
							  .gone = on_gone,

							  .destroy = destroy });
}

#include "common/spread.h"

#include <stdlib.h>
#include <sys/param.h>

struct step {
	/* What comes from the node ahead, as distances past our offset. */
	bool begun;
	size_t start, next, end;
	/* The node behind, and where its own data is. */
	bool asked, answered;
	size_t their_offset, sent;
};

struct spread {
	struct spread_setup setup;
	/* NULL until it begins. */
	struct blob *result;
	size_t offset, own_size;
	struct step steps[];
};

struct spread *spread_create(const struct spread_setup *setup)
{
	size_t steps_size = setup->tree->step_count * sizeof(struct step);
	struct spread *spread = must_calloc(1, sizeof(*spread) + steps_size);

	spread->setup = *setup;
	return spread;
}

void spread_destroy(struct spread *spread)
{
	if (spread)
		blob_drop(spread->result);
	free(spread);
}

static uint32_t step_count(const struct spread *spread)
{
	return spread->setup.tree->step_count;
}

/* The count of steps, for a node that is not listed. */
static uint32_t step_with(const struct spread *spread, const uint32_t *nodes,
			  uint32_t node)
{
	uint32_t k = 0;

	while (k < step_count(spread) && nodes[k] != node)
		k++;
	return k;
}

static bool has_come(const struct step *step)
{
	return step->begun && step->next == step->end;
}

static size_t offset_past_own(const struct spread *spread, size_t distance)
{
	return (spread->offset + distance) % spread->result->size;
}

/*
 * From the data of the node behind to ours. With equal offsets that is nothing
 * or the whole circle, which the positions in the ring tell apart.
 */
static size_t lead_in_step(const struct spread *spread, uint32_t k)
{
	size_t total = spread->result->size;
	size_t own = spread->offset;

	if (spread->setup.tree->position < 1U << k)
		own += total;
	return MIN(own - MIN(spread->steps[k].their_offset, own), total);
}

/*
 * The step is to carry the first `due` bytes of our arc, of which `held` have
 * come. Its first piece goes even if it is empty, since it says where the step
 * ends. Later ones wait until they are full, or all is here.
 */
static void serve(struct spread *spread, uint32_t k, size_t due, size_t held)
{
	const struct spread_setup *setup = &spread->setup;
	struct step *step = &spread->steps[k];
	size_t total = spread->result->size;
	size_t lead = lead_in_step(spread, k);

	due = MIN(due, total - lead);
	held = MIN(held, due);
	while (!step->answered || held >= step->sent + setup->piece_max ||
	       (held == due && step->sent < due)) {
		uint32_t numbers[] = { lead + step->sent, lead + due };
		struct slice piece = {
			spread->result, offset_past_own(spread, step->sent),
			MIN(held - step->sent, setup->piece_max)
		};

		piece.size = MIN(piece.size, total - piece.offset);
		setup->send(setup->owner, setup->tree->behind[k], MESSAGE_PIECE,
			    numbers, COUNT_OF(numbers), piece);
		step->sent += piece.size;
		step->answered = true;
	}
}

/* Passing data on as it comes keeps one node's large part from holding all up.
 */
static void serve_who_can_be(struct spread *spread)
{
	size_t due = spread->own_size, held = due;

	for (uint32_t k = 0; spread->result && k < step_count(spread); k++) {
		const struct step *step = &spread->steps[k];

		if (step->asked)
			serve(spread, k, due, held);
		if (!step->begun)
			return;
		if (held == due)
			held = step->next;
		due = step->end;
	}
}

/* Asking all at once also has all the links made at once. */
void spread_begin(struct spread *spread, size_t total, size_t offset,
		  struct reader own)
{
	const struct spread_setup *setup = &spread->setup;

	spread->result = blob_of_zeros(total);
	spread->offset = offset;
	spread->own_size = own.size;
	blob_overwrite(spread->result, offset, own.data, own.size);
	for (uint32_t k = 0; k < step_count(spread); k++)
		setup->send(setup->owner, setup->tree->ahead[k], MESSAGE_WANT,
			    &(uint32_t){ offset }, 1, (struct slice){ 0 });
	serve_who_can_be(spread);
}

bool spread_take_want(struct spread *spread, uint32_t node, struct reader body)
{
	uint32_t k = step_with(spread, spread->setup.tree->behind, node);
	uint32_t offset = take_u32(&body);

	if (body.failed || k == step_count(spread) || spread->steps[k].asked)
		return false;
	spread->steps[k].asked = true;
	spread->steps[k].their_offset = offset;
	serve_who_can_be(spread);
	return true;
}

/* Steps come in any order, and must meet end to end around the circle. */
static bool fits(const struct spread *spread, uint32_t k, size_t start,
		 size_t end)
{
	const struct step *step = &spread->steps[k];

	if (step->begun)
		return !has_come(step) && start == step->next &&
		       end == step->end;
	if (k ? step[-1].begun && start != step[-1].end
	      : start != spread->own_size)
		return false;
	if (k + 1 == step_count(spread))
		return end == spread->result->size;
	return step[1].begun ? end == step[1].start
			     : end <= spread->result->size;
}

bool spread_take_piece(struct spread *spread, uint32_t node, struct reader body)
{
	uint32_t k = step_with(spread, spread->setup.tree->ahead, node);
	size_t start = take_u32(&body);
	size_t end = take_u32(&body);
	struct step *step = &spread->steps[k];

	if (body.failed || !spread->result || k == step_count(spread) ||
	    !fits(spread, k, start, end) || start + body.size > end ||
	    offset_past_own(spread, start) + body.size > spread->result->size)
		return false;
	blob_overwrite(spread->result, offset_past_own(spread, start),
		       body.data, body.size);
	if (!step->begun)
		step->start = start;
	step->begun = true;
	step->next = start + body.size;
	step->end = end;
	serve_who_can_be(spread);
	return true;
}

uint32_t spread_list_awaited(const struct spread *spread, uint32_t *nodes)
{
	uint32_t count = 0;

	for (uint32_t k = 0; k < step_count(spread); k++) {
		if (!has_come(&spread->steps[k]))
			nodes[count++] = spread->setup.tree->ahead[k];
		if (!spread->steps[k].asked)
			nodes[count++] = spread->setup.tree->behind[k];
	}
	return count;
}

struct blob *spread_result(const struct spread *spread)
{
	uint32_t awaited[2 * RING_STEPS_MAX];

	return spread_list_awaited(spread, awaited) ? NULL : spread->result;
}

#include "gaspi/segment_calls.h"

#include <stdlib.h>
#include <string.h>

#include "gaspi/gpu/memory.h"
#include "gaspi/group.h"
#include "gaspi/passive.h"
#include "gaspi/profiling.h"
#include "gaspi/provider.h"
#include "gaspi/question.h"

struct plan {
	gaspi_segment_id_t id;
	gaspi_size_t size;
	bool binds;
	void *memory;	      /* if it binds */
	gaspi_alloc_t policy; /* if not; memory is always cleared */
};

static gaspi_return_t prepare(const struct plan *plan, struct segment **segment)
{
	if (plan->binds && !plan->memory)
		return GASPI_ERR_NULLPTR;
	if (plan->binds ? is_device_memory(plan->memory)
			: plan->policy & GASPI_MEM_GPU)
		return device_segment_prepare(plan->id, plan->memory,
					      plan->size, segment);
	return segment_prepare(plan->id,
			       plan->binds ? MEMORY_PRIVATE : MEMORY_SHARED,
			       plan->memory, plan->size, segment);
}

static gaspi_return_t make(const struct plan *plan)
{
	gaspi_return_t rc = check_running();
	struct segment *segment;

	if (!rc)
		rc = prepare(plan, &segment);
	if (rc)
		return rc;
	engine_lock();
	if (engine.far && segment->device) {
		device_segment_expose(segment);
	} else if (engine.far) {
		segment->region =
			region_open(segment->memory, plan->size, true);
		rc = segment->region ? GASPI_SUCCESS : GASPI_ERR_DEVICE;
	}
	if (rc)
		segment_free(segment);
	else
		segment_publish(segment);
	engine_unlock();
	return rc;
}

static void release(struct segment *segment)
{
	region_close(segment->region);
	segment->region = NULL;
	segment_free(segment);
}

static void revoke_keys(struct segment *segment)
{
	for (unsigned int rank = 0; segment->has_key && rank < engine.size;
	     rank++) {
		struct op *op;

		if (!segment->has_key[rank])
			continue;
		op = op_create(peer_get(rank), RECORD_REVOKE, NULL, segment);
		op->record.segment = segment->description.id;
		op->record.generation = segment->description.generation;
		peer_post(op);
	}
}

static gaspi_return_t release_if_unused(void *argument)
{
	struct segment *segment = argument;

	if (segment->uses || segment_is_watched(segment))
		return GASPI_TIMEOUT;
	release(segment);
	return GASPI_SUCCESS;
}

/* A provider goes on with a transfer after its region is closed, so we wait. */
gaspi_return_t pgaspi_segment_delete(gaspi_segment_id_t segment)
{
	struct segment *found;

	if (!engine.running)
		return GASPI_ERR_NOINIT;
	progress_lock();
	found = segment_find(segment);
	if (found) {
		found->state = SEGMENT_CHANGING;
		found->board->open = false;
		view_latest(segment, engine.rank)->gone = true;
		revoke_keys(found);
		engine_announce();
		passive_wake_receivers();
	}
	engine_unlock();
	if (!found)
		return GASPI_ERR_INV_SEG;
	return await_locked(release_if_unused, found,
			    &(struct deadline){ GASPI_BLOCK, 0 });
}
PROFILED(segment_delete);

void segments_close(void)
{
	for (int id = 0; id < SEGMENT_IDS; id++) {
		struct segment *segment = segment_find(id);

		if (!segment)
			continue;
		/* It stays mapped for a thread that was left waiting. */
		if (segment_is_watched(segment))
			segment->board = NULL;
		release(segment);
	}
}

static gaspi_return_t join(const struct reduction *reduction,
			   struct letter *low, struct letter *high,
			   struct letter **result)
{
	*result = letter_create((struct heading){ 0 }, NULL,
				low->size + high->size);
	memcpy((*result)->data, low->data, low->size);
	memcpy((*result)->data + low->size, high->data, high->size);
	return GASPI_SUCCESS;
}

static gaspi_return_t learn_all(const struct team *team,
				const struct letter *letter)
{
	const struct description *all = (const void *)letter->data;

	if (letter->size != team->size * sizeof(*all))
		return GASPI_ERROR;
	for (unsigned int i = 0; i < team->size; i++)
		if (all[i].rank != team->ranks[i] || all[i].id >= SEGMENT_IDS)
			return GASPI_ERROR;
	engine_lock();
	for (unsigned int i = 0; i < team->size; i++)
		view_learn(&all[i]);
	engine_unlock();
	return GASPI_SUCCESS;
}

static gaspi_return_t share(struct team *team, const struct segment *segment,
			    struct deadline *deadline)
{
	struct reduction reduction = {
		.kind = COLLECTIVE_SEGMENT,
		.input = &segment->description,
		.size = sizeof(segment->description),
		.combine = join,
	};
	struct letter *all = NULL;
	gaspi_return_t rc =
		collective_advance(team, &reduction, deadline, &all);

	if (!rc)
		rc = learn_all(team, all);
	free(all);
	return rc;
}

static gaspi_return_t make_and_share(const struct plan *plan, struct team *team,
				     struct deadline *deadline)
{
	bool resumes = team->collectives[COLLECTIVE_SEGMENT].ours;
	gaspi_return_t rc = resumes ? GASPI_SUCCESS : make(plan);
	struct segment *segment = segment_find(plan->id);

	if (!rc && !segment)
		rc = GASPI_ERR_INV_SEG;
	if (rc)
		return collective_fail(team, COLLECTIVE_SEGMENT, rc);
	rc = share(team, segment, deadline);
	if (rc && rc != GASPI_TIMEOUT)
		pgaspi_segment_delete(plan->id);
	return rc;
}

static gaspi_return_t make_in_group(const struct plan *plan,
				    gaspi_group_t group,
				    gaspi_timeout_t timeout)
{
	struct team *team;
	gaspi_return_t rc = group_find_team(group, &team);
	struct deadline deadline = { timeout, 0 };

	if (!rc)
		rc = collective_enter(team, COLLECTIVE_SEGMENT, plan->id,
				      &deadline);
	if (rc)
		return rc;
	rc = make_and_share(plan, team, &deadline);
	collective_leave(team, COLLECTIVE_SEGMENT);
	return rc;
}

gaspi_return_t pgaspi_segment_alloc(gaspi_segment_id_t segment,
				    gaspi_size_t size, gaspi_alloc_t policy)
{
	return make(&(struct plan){ segment, size, false, NULL, policy });
}
PROFILED(segment_alloc);

gaspi_return_t pgaspi_segment_bind(gaspi_segment_id_t segment,
				   gaspi_pointer_t memory, gaspi_size_t size,
				   gaspi_memory_description_t description)
{
	return make(&(struct plan){ segment, size, true, memory, 0 });
}
PROFILED(segment_bind);

gaspi_return_t pgaspi_segment_create(gaspi_segment_id_t segment,
				     gaspi_size_t size, gaspi_group_t group,
				     gaspi_timeout_t timeout,
				     gaspi_alloc_t policy)
{
	struct plan plan = { segment, size, false, NULL, policy };

	return make_in_group(&plan, group, timeout);
}
PROFILED(segment_create);

gaspi_return_t pgaspi_segment_use(gaspi_segment_id_t segment,
				  gaspi_pointer_t memory, gaspi_size_t size,
				  gaspi_group_t group, gaspi_timeout_t timeout,
				  gaspi_memory_description_t description)
{
	struct plan plan = { segment, size, true, memory, 0 };

	return make_in_group(&plan, group, timeout);
}
PROFILED(segment_use);

gaspi_return_t pgaspi_segment_register(gaspi_segment_id_t segment,
				       gaspi_rank_t rank,
				       gaspi_timeout_t timeout)
{
	struct question question = { .type = RECORD_REGISTER, .rank = rank };
	struct segment *found = segment_find(segment);
	gaspi_return_t rc = check_rank(rank);

	if (!rc && !found)
		rc = GASPI_ERR_INV_SEG;
	if (rc || rank == engine.rank)
		return rc;
	question.description = found->description;
	return ask(&question, NULL, timeout);
}
PROFILED(segment_register);

gaspi_return_t pgaspi_segment_ptr(gaspi_segment_id_t segment,
				  gaspi_pointer_t *memory)
{
	struct segment *found = segment_find(segment);
	gaspi_return_t rc = check_output(memory);

	if (!rc && !found)
		rc = GASPI_ERR_INV_SEG;
	if (!rc)
		*memory = found->memory;
	return rc;
}
PROFILED(segment_ptr);

gaspi_return_t pgaspi_segment_size(gaspi_segment_id_t segment,
				   gaspi_rank_t rank, gaspi_size_t *size)
{
	gaspi_return_t rc = check_rank(rank);
	struct view *view;

	if (!rc)
		rc = check_output(size);
	if (rc)
		return rc;
	view = view_find(segment, rank);
	if (!view)
		return GASPI_ERR_INV_SEG;
	*size = view->description.size;
	return GASPI_SUCCESS;
}
PROFILED(segment_size);

static gaspi_number_t list_segments(gaspi_segment_id_t ids[SEGMENT_IDS])
{
	gaspi_number_t count = 0;

	for (int id = 0; id < SEGMENT_IDS; id++)
		if (segment_find(id))
			ids[count++] = id;
	return count;
}

gaspi_return_t pgaspi_segment_num(gaspi_number_t *count)
{
	gaspi_return_t rc = check_output(count);
	gaspi_segment_id_t ids[SEGMENT_IDS];

	if (!rc)
		*count = list_segments(ids);
	return rc;
}
PROFILED(segment_num);

gaspi_return_t pgaspi_segment_list(gaspi_number_t count,
				   gaspi_segment_id_t *segments)
{
	gaspi_segment_id_t ids[SEGMENT_IDS];
	gaspi_number_t found = list_segments(ids);
	gaspi_return_t rc = found ? check_output(segments) : check_running();

	if (!rc && count < found)
		rc = GASPI_ERR_INV_NUM;
	if (!rc && found)
		memcpy(segments, ids, found);
	return rc;
}
PROFILED(segment_list);

gaspi_return_t pgaspi_segment_avail_local(gaspi_segment_id_t *segment)
{
	gaspi_return_t rc = check_output(segment);

	if (rc)
		return rc;
	for (unsigned int id = 0; id < engine.config.segment_max; id++) {
		if (segments_by_id[id].state == SEGMENT_FREE) {
			*segment = id;
			return GASPI_SUCCESS;
		}
	}
	return GASPI_ERR_MANY_SEG;
}
PROFILED(segment_avail_local);

#include "server/pmix/contexts.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "server/pmix/packing.h"
#include "server/steps.h"

enum {
	/* An id is its step, above a number that no other node there offers. */
	STEP_SHIFT = 40
};

struct record {
	/* The step, above the rank. */
	uint64_t member;
	uint64_t offer;
	struct reader infos;
};

struct context {
	size_t id;
	struct blob *data;
	/* Sorted; made on first use. */
	struct record *records;
	size_t count;
	UT_hash_handle hh;
};

static uint64_t member_of(uint32_t step, uint32_t rank)
{
	return (uint64_t)step << 32 | rank;
}

static uint64_t make_offer(struct contexts *contexts)
{
	const struct job *job = contexts->server->job;

	return ((uint64_t)job->step_id << STEP_SHIFT) +
	       contexts->offers++ * job->layout.node_count + job->node + 1;
}

void contexts_contribute(struct contexts *contexts, const struct call *call,
			 struct blob *data)
{
	const struct server *server = contexts->server;
	const pmix_info_t *info = call->content.directives;
	size_t count = call->content.directive_count;
	const pmix_data_array_t *given =
		infos_array(info, count, PMIX_GROUP_INFO, PMIX_INFO);
	bool offers = !data->size &&
		      infos_flag(info, count, PMIX_GROUP_ASSIGN_CONTEXT_ID);
	struct blob *packed;

	if (!given && !offers)
		return;
	packed = blob_create();
	if (given && !pack_array(packed, given->array, given->size, PMIX_INFO))
		packed->size = 0;
	blob_put_u64(data, member_of(server->job->step_id,
				     server->own->ranks[call->task]));
	blob_put_u64(data, offers ? make_offer(contexts) : 0);
	blob_put_u32(data, packed->size);
	blob_put(data, packed->data, packed->size);
	blob_drop(packed);
}

static bool take_record(struct reader *data, struct record *record)
{
	uint32_t size;

	record->member = take_u64(data);
	record->offer = take_u64(data);
	size = take_u32(data);
	record->infos = reader_of(take_bytes(data, size), size);
	return !data->failed;
}

size_t contexts_settle(struct contexts *contexts, const struct outcome *outcome)
{
	struct reader data = outcome->data;
	struct context *context;
	struct record record;
	bool has_infos = false;
	size_t id = 0, count = 0;

	for (; take_record(&data, &record); count++) {
		id = id ? id : record.offer;
		has_infos |= record.infos.size > 0;
	}
	if (!id || !has_infos)
		return id;
	context = must_calloc(1, sizeof(*context));
	context->id = id;
	context->data = blob_from(outcome->data.data, outcome->data.size);
	context->count = count;
	HASH_ADD(hh, contexts->kept, id, sizeof(id), context);
	return id;
}

static int compare_members(const void *a, const void *b)
{
	uint64_t left = ((const struct record *)a)->member;
	uint64_t right = ((const struct record *)b)->member;

	return (left > right) - (left < right);
}

static const struct record *find_record(struct context *context,
					uint64_t member)
{
	struct reader data = blob_reader(context->data);
	struct record wanted = { .member = member };

	if (!context->records) {
		context->records = must_calloc(context->count, sizeof(wanted));
		for (size_t i = 0; i < context->count; i++)
			take_record(&data, &context->records[i]);
		qsort(context->records, context->count, sizeof(wanted),
		      compare_members);
	}
	return bsearch(&wanted, context->records, context->count,
		       sizeof(wanted), compare_members);
}

void contexts_answer_get(struct contexts *contexts, struct call *call)
{
	const struct call_content *get = &call->content;
	size_t id = infos_number(get->directives, get->directive_count,
				 PMIX_GROUP_CONTEXT_ID);
	const struct record *record = NULL;
	struct reader packed = { 0 };
	struct context *context;
	pmix_info_t *infos;
	size_t count, i = 0;
	uint32_t step;

	HASH_FIND(hh, contexts->kept, &id, sizeof(id), context);
	if (context && steps_parse_namespace(contexts->server->job,
					     get->procs->nspace, &step))
		record =
			find_record(context, member_of(step, get->procs->rank));
	if (record)
		packed = record->infos;
	infos = unpack_infos(&packed, &count);
	while (i < count && !infos_find(&infos[i], 1, get->name))
		i++;
	if (i < count)
		call_answer(call, dialect_get_reply(get->procs, &infos[i], id));
	else
		call_finish(call, PMIX_ERR_NOT_FOUND);
	infos_free(infos, count);
}

void contexts_clear(struct contexts *contexts)
{
	struct context *context = contexts->kept, *next;

	HASH_CLEAR(hh, contexts->kept);
	for (; context; context = next) {
		next = context->hh.next;
		blob_drop(context->data);
		free(context->records);
		free(context);
	}
}

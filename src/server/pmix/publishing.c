#include "server/pmix/publishing.h"

#include <stdlib.h>
#include <string.h>

#include "server/names.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"

/* One call, which makes a request of the name service for each of its keys. */
struct errand {
	uint32_t rank;
	/* These are libpmix's, and last until it is answered. */
	char **keys;
	const pmix_info_t *infos;
	size_t info_count;
	pmix_op_cbfunc_t done;
	pmix_lookup_cbfunc_t done_with_data;
	void *context;

	size_t key_count, unanswered;
	/* The first error. */
	pmix_status_t status;

	/* A lookup's. */
	uint32_t *requests;
	pmix_pdata_t *found;
	/* How many it waits for. */
	size_t found_count, needed;
	struct timer timeout;
};

static struct server *server;

static pmix_status_t status_of(enum name_result result)
{
	static const pmix_status_t statuses[NAME_RESULT_COUNT] = {
		[NAME_OK] = PMIX_SUCCESS,
		[NAME_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
		[NAME_DUPLICATE] = PMIX_ERR_DUPLICATE_KEY,
		[NAME_TOO_LARGE] = PMIX_ERR_BAD_PARAM,
		[NAME_NO_ROOM] = PMIX_ERR_OUT_OF_RESOURCE,
		[NAME_FORLORN] = PMIX_ERR_UNREACH,
	};

	return statuses[result];
}

static void answer(pmix_status_t ignored, void *context)
{
	struct errand *errand = context;

	if (errand->done)
		errand->done(errand->status, errand->context);
	else
		errand->done_with_data(errand->status, errand->found,
				       errand->status ? 0 : errand->found_count,
				       errand->context);
	for (size_t i = 0; i < errand->found_count; i++)
		PMIX_VALUE_DESTRUCT(&errand->found[i].value);
	free(errand->found);
	free(errand->requests);
	free(errand);
}

/*
 * Before 6.0 these callbacks queue the reply without a lock. Forgetting a rank
 * that does not exist is a way to have libpmix's own thread call them.
 */
static void finish(struct errand *errand)
{
	pmix_proc_t nobody;

	loop_cancel(server->loop, &errand->timeout);
	PMIX_LOAD_PROCID(&nobody, "wireup.nobody", 0);
	PMIx_server_deregister_client(&nobody, answer, errand);
}

static void note_failure(struct errand *errand, pmix_status_t status)
{
	if (errand->status == PMIX_SUCCESS)
		errand->status = status;
}

static void on_result(void *waiter, enum name_result result,
		      const struct name *found)
{
	struct errand *errand = waiter;

	note_failure(errand, status_of(result));
	if (!--errand->unanswered)
		finish(errand);
}

static struct name_client client_of(struct errand *errand, name_done_fn *done)
{
	return (struct name_client){ server,
				     server->job->layout.place_of[errand->rank],
				     PROTOCOL_PMIX, done, errand };
}

/* Open MPI 4 passes these as plain numbers. */
static uint64_t read_choice(const struct errand *errand, const char *key,
			    uint64_t usual)
{
	const pmix_value_t *value =
		infos_find(errand->infos, errand->info_count, key);

	if (!value)
		return usual;
	if (value->type == PMIX_DATA_RANGE || value->type == PMIX_PERSIST)
		return value->data.uint8;
	return infos_number(errand->infos, errand->info_count, key);
}

/* Nothing is seen outside the job, whatever the range. */
static enum name_range read_range(struct errand *errand)
{
	switch (read_choice(errand, PMIX_RANGE, PMIX_RANGE_SESSION)) {
	case PMIX_RANGE_UNDEF:
	case PMIX_RANGE_SESSION:
	case PMIX_RANGE_GLOBAL:
		return RANGE_JOB;
	case PMIX_RANGE_NAMESPACE:
		return RANGE_STEP;
	case PMIX_RANGE_LOCAL:
		return RANGE_HOST;
	case PMIX_RANGE_PROC_LOCAL:
		return RANGE_RANK;
	default:
		note_failure(errand, PMIX_ERR_NOT_SUPPORTED);
		return RANGE_RANK;
	}
}

static enum name_life read_life(struct errand *errand)
{
	switch (read_choice(errand, PMIX_PERSISTENCE, PMIX_PERSIST_APP)) {
	case PMIX_PERSIST_INDEF:
	case PMIX_PERSIST_SESSION:
		return LIFE_JOB;
	case PMIX_PERSIST_APP:
		return LIFE_STEP;
	case PMIX_PERSIST_PROC:
		return LIFE_RANK;
	case PMIX_PERSIST_FIRST_READ:
		return LIFE_ONE_READ;
	default:
		note_failure(errand, PMIX_ERR_BAD_PARAM);
		return LIFE_RANK;
	}
}

static void publish_one(struct errand *errand, struct name name,
			const pmix_info_t *info)
{
	struct name_client client = client_of(errand, on_result);
	const pmix_value_t *value = &info->value;
	struct blob *bytes = blob_create();

	name.label.key = info->key;
	name.is_text = value->type == PMIX_STRING && value->data.string;
	if (name.is_text)
		blob_put_string(bytes, value->data.string);
	else if (!pack(bytes, value, 1, PMIX_VALUE))
		note_failure(errand, PMIX_ERR_BAD_PARAM);
	name.value = blob_reader(bytes);
	if (errand->status == PMIX_SUCCESS) {
		errand->unanswered++;
		names_publish(&client, name);
	}
	blob_drop(bytes);
}

static void publish(void *context)
{
	struct errand *errand = context;
	struct name model = { .label.range = read_range(errand),
			      .life = read_life(errand) };

	for (size_t i = 0; i < errand->info_count; i++)
		if (!PMIX_CHECK_RESERVED_KEY(errand->infos[i].key))
			publish_one(errand, model, &errand->infos[i]);
	if (!errand->unanswered) {
		note_failure(errand, PMIX_ERR_BAD_PARAM);
		finish(errand);
	}
}

static void unpublish(void *context)
{
	struct errand *errand = context;
	struct name_client client = client_of(errand, on_result);

	for (size_t i = 0; i < errand->key_count; i++) {
		if (*errand->keys[i]) {
			errand->unanswered++;
			names_unpublish(&client, errand->keys[i]);
		}
	}
	if (!errand->key_count) {
		errand->unanswered++;
		names_unpublish(&client, "");
	} else if (!errand->unanswered) {
		note_failure(errand, PMIX_ERR_BAD_PARAM);
		finish(errand);
	}
}

static void call_off(const struct errand *errand)
{
	for (size_t i = 0; i < errand->key_count; i++)
		names_call_off(server, errand->requests[i]);
}

static void on_timeout(void *owner)
{
	call_off(owner);
}

static void keep(struct errand *errand, const struct name *name)
{
	pmix_pdata_t *data = &errand->found[errand->found_count];
	struct reader value = name->value;

	data->proc = proc_in_step(server, name->label.step, name->label.rank);
	PMIX_LOAD_KEY(data->key, name->label.key);
	if (name->is_text)
		PMIx_Value_load(&data->value, value.data, PMIX_STRING);
	else
		unpack(&value, &data->value, 1, PMIX_VALUE);
	if (value.failed)
		note_failure(errand, PMIX_ERR_UNPACK_FAILURE);
	else if (++errand->found_count == errand->needed)
		call_off(errand);
}

static void on_looked_up(void *waiter, enum name_result result,
			 const struct name *found)
{
	struct errand *errand = waiter;

	if (found)
		keep(errand, found);
	else if (result == NAME_FORLORN && errand->key_count == 1)
		note_failure(errand, status_of(result));
	if (--errand->unanswered)
		return;
	if (errand->found_count < errand->needed)
		note_failure(errand, PMIX_ERR_TIMEOUT);
	else if (!errand->found_count)
		note_failure(errand, PMIX_ERR_NOT_FOUND);
	finish(errand);
}

/* PMIX_WAIT is a number of keys, where 0 is all; Open MPI passes a flag. */
static size_t read_needed(const struct errand *errand)
{
	const pmix_value_t *wait =
		infos_find(errand->infos, errand->info_count, PMIX_WAIT);
	uint64_t count =
		infos_number(errand->infos, errand->info_count, PMIX_WAIT);

	if (!wait || (wait->type == PMIX_BOOL && !wait->data.flag))
		return 0;
	return count && count < errand->key_count ? count : errand->key_count;
}

static void look_up(void *context)
{
	struct errand *errand = context;
	struct name_client client = client_of(errand, on_looked_up);
	/* Its PMIX_RANGE is ignored: Open MPI 5.0.7 leaves it uninitialized. */
	struct search search = { .label.range = RANGE_JOB };
	uint32_t timeout_s =
		infos_number(errand->infos, errand->info_count, PMIX_TIMEOUT);

	if (!errand->key_count) {
		note_failure(errand, PMIX_ERR_BAD_PARAM);
		finish(errand);
		return;
	}
	errand->needed = read_needed(errand);
	errand->unanswered = errand->key_count;
	errand->found = must_calloc(errand->key_count, sizeof(*errand->found));
	errand->requests =
		must_calloc(errand->key_count, sizeof(*errand->requests));
	search.kind = errand->needed ? SEARCH_WAITING : SEARCH_NOW;
	for (size_t i = 0; i < errand->key_count; i++) {
		search.label.key = errand->keys[i];
		errand->requests[i] = names_lookup(&client, search);
	}
	errand->timeout =
		(struct timer){ .expired = on_timeout, .owner = errand };
	if (timeout_s)
		loop_after(server->loop, &errand->timeout, timeout_s * 1000ULL);
}

static pmix_status_t post(void (*work)(void *context), const pmix_proc_t *proc,
			  struct errand model)
{
	struct errand *errand;

	if (!PMIX_CHECK_NSPACE(proc->nspace, server->name))
		return PMIX_ERR_NOT_SUPPORTED;
	errand = must_calloc(1, sizeof(*errand));
	*errand = model;
	errand->rank = proc->rank;
	while (errand->keys && errand->keys[errand->key_count])
		errand->key_count++;
	upcall_post_work(work, errand);
	return PMIX_SUCCESS;
}

static pmix_status_t on_publish(const pmix_proc_t *proc,
				const pmix_info_t infos[], size_t count,
				pmix_op_cbfunc_t done, void *context)
{
	return post(publish, proc,
		    (struct errand){ .infos = infos,
				     .info_count = count,
				     .done = done,
				     .context = context });
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys,
			       const pmix_info_t infos[], size_t count,
			       pmix_lookup_cbfunc_t done, void *context)
{
	return post(look_up, proc,
		    (struct errand){ .keys = keys,
				     .infos = infos,
				     .info_count = count,
				     .done_with_data = done,
				     .context = context });
}

static pmix_status_t on_unpublish(const pmix_proc_t *proc, char **keys,
				  const pmix_info_t infos[], size_t count,
				  pmix_op_cbfunc_t done, void *context)
{
	return post(unpublish, proc,
		    (struct errand){
			    .keys = keys, .done = done, .context = context });
}

void publishing_open(const struct pmix_host *host)
{
	server = host->server;
	host->module->publish = on_publish;
	host->module->lookup = on_lookup;
	host->module->unpublish = on_unpublish;
}

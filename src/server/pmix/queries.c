#include "server/pmix/queries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <utlist.h>

#include "server/errands.h"
#include "server/pmix/groups.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"
#include "server/pmix/tap.h"
#include "server/post.h"
#include "server/steps.h"

/* A call's keys are answered one after another, and some have to wait. */
struct inquiry {
	struct inquiry *prev, *next;
	struct server *server;
	struct call *call;
	/* Where it stands. */
	size_t query, key;
	/* Those that a process table is of. */
	struct assembly listed;
	/* An array of pmix_info_t. */
	struct blob *results;
	pmix_status_t failure;
};

/* Those that wait for the hub's list of steps. */
static struct inquiry *awaiting_steps;

static void proceed(struct inquiry *inquiry);

static const pmix_query_t *query_of(const struct inquiry *inquiry)
{
	return &inquiry->call->content.queries[inquiry->query];
}

static const char *key_of(const struct inquiry *inquiry)
{
	return query_of(inquiry)->keys[inquiry->key];
}

static const char *qualifier(const struct inquiry *inquiry, const char *key,
			     const char *otherwise)
{
	const pmix_query_t *query = query_of(inquiry);
	const char *text = infos_string(query->qualifiers, query->nqual, key);

	return text ? text : otherwise;
}

static void add_result(struct inquiry *inquiry, const void *value,
		       pmix_data_type_t type)
{
	pmix_info_t result = { 0 };

	PMIx_Info_load(&result, key_of(inquiry), value, type);
	blob_put(inquiry->results, &result, sizeof(result));
}

/* Takes over the text. */
static void add_text(struct inquiry *inquiry, struct blob *text)
{
	add_result(inquiry, text->size ? blob_text(text) : "", PMIX_STRING);
	blob_drop(text);
}

static void add_members(struct inquiry *inquiry, const struct assembly *members)
{
	pmix_data_array_t array = { .type = PMIX_PROC };

	array.array = members_list(inquiry->server, members, &array.size);
	add_result(inquiry, &array, PMIX_DATA_ARRAY);
	free(array.array);
}

static void resume(struct inquiry *inquiry)
{
	inquiry->key++;
	proceed(inquiry);
}

static size_t pset_count(const struct inquiry *inquiry)
{
	uint32_t count = inquiry->server->apps.count;

	return count > 1 ? count : 0;
}

static void count_psets(struct inquiry *inquiry)
{
	add_result(inquiry, &(size_t){ pset_count(inquiry) }, PMIX_SIZE);
}

static void name_psets(struct inquiry *inquiry)
{
	struct blob *text = blob_create();

	for (uint32_t app = 0; app < pset_count(inquiry); app++)
		blob_print(text, "%s" PSET_FORMAT, app ? "," : "", app);
	add_text(inquiry, text);
}

static void list_pset(struct inquiry *inquiry)
{
	const struct server *server = inquiry->server;
	uint32_t rank_count = server->job->layout.rank_count;
	uint32_t *ranks = must_calloc(rank_count, sizeof(*ranks));
	struct delegation own = { .step = server->job->step_id };
	size_t count = 0;

	for (uint32_t app = 0; app < pset_count(inquiry) && !count; app++) {
		char *name = must_format(PSET_FORMAT, app);

		if (!strcmp(name, qualifier(inquiry, PMIX_PSET_NAME, "")))
			for (uint32_t rank = 0; rank < rank_count; rank++)
				if (server->apps.app_of[rank] == app)
					ranks[count++] = rank;
		free(name);
	}
	own.ranks = rankset_of(ranks, count);
	if (count)
		add_members(inquiry, &(struct assembly){ .delegations = &own,
							 .count = 1 });
	else
		inquiry->failure = PMIX_ERR_NOT_FOUND;
	rankset_clear(&own.ranks);
	free(ranks);
}

static void count_groups(struct inquiry *inquiry)
{
	const struct group *group;
	size_t count;

	DL_COUNT(groups_known(), group, count);
	add_result(inquiry, &count, PMIX_SIZE);
}

static void name_groups(struct inquiry *inquiry)
{
	struct blob *names = blob_create();
	const struct group *group;

	DL_FOREACH(groups_known(), group)
		blob_put(names, (const void *)&group->name, sizeof(char *));
	add_result(inquiry,
		   &(pmix_data_array_t){ PMIX_STRING,
					 names->size / sizeof(char *),
					 names->data },
		   PMIX_DATA_ARRAY);
	blob_drop(names);
}

static void list_group(struct inquiry *inquiry)
{
	const struct group *group = groups_find(
		qualifier(inquiry, PMIX_GROUP_ID, ""), inquiry->call->task);

	if (group)
		add_members(inquiry, &group->members);
	else
		inquiry->failure = PMIX_ERR_NOT_FOUND;
}

static void ask_for_steps(struct inquiry *inquiry)
{
	DL_APPEND(awaiting_steps, inquiry);
	post_send(inquiry->server, post_own_hub(inquiry->server),
		  LETTER_LIST_STEPS, NULL);
}

/* The hub answers each asking, in order. */
static void on_letter(void *owner, const struct letter *letter)
{
	struct inquiry *inquiry = awaiting_steps;
	struct reader steps = letter->body;
	struct blob *text;

	if (letter->type != LETTER_STEPS || !inquiry)
		return;
	DL_DELETE(awaiting_steps, inquiry);
	text = blob_create();
	blob_print(text, "%s", inquiry->server->name);
	while (steps.size >= sizeof(uint32_t))
		blob_print(text, "," NAMESPACE_FORMAT,
			   inquiry->server->job->job_id, take_u32(&steps));
	add_text(inquiry, text);
	resume(inquiry);
}

static pmix_proc_state_t state_of(const struct rank_state *state)
{
	if (!state->exited)
		return state->standing == STANDING_ACTIVE
			       ? PMIX_PROC_STATE_CONNECTED
			       : PMIX_PROC_STATE_RUNNING;
	if (WIFSIGNALED(state->wait_status))
		return PMIX_PROC_STATE_ABORTED_BY_SIG;
	if (state->standing == STANDING_DEAD)
		return PMIX_PROC_STATE_TERM_WO_SYNC;
	return state->wait_status ? PMIX_PROC_STATE_TERM_NON_ZERO
				  : PMIX_PROC_STATE_TERMINATED;
}

static int locate_row(const void *key, const void *item)
{
	uint32_t rank = *(const uint32_t *)key;
	const pmix_proc_info_t *row = item;

	return (rank > row->proc.rank) - (rank < row->proc.rank);
}

static void fill_rows(pmix_proc_info_t *rows, size_t count,
		      struct reader states)
{
	while (states.size) {
		struct rank_state state = rank_state_decode(&states);
		pmix_proc_info_t *row = bsearch(&state.rank, rows, count,
						sizeof(*rows), locate_row);

		if (states.failed || !row)
			return;
		row->executable_name = (char *)state.command;
		row->pid = (pid_t)state.pid;
		row->state = state_of(&state);
	}
}

/* A rank whose node has gone is only known to have ended. */
static void on_states(void *waiter, struct reader states)
{
	struct inquiry *inquiry = waiter;
	const struct layout *layout = steps_layout(
		inquiry->server, inquiry->listed.delegations->step);
	size_t count;
	pmix_proc_t *procs =
		members_list(inquiry->server, &inquiry->listed, &count);
	pmix_proc_info_t *rows = must_calloc(count, sizeof(*rows));

	for (size_t i = 0; i < count; i++) {
		uint32_t node = layout->node_of[procs[i].rank];

		rows[i].proc = procs[i];
		rows[i].hostname = (char *)layout->nodes[node].name;
		rows[i].state = PMIX_PROC_STATE_TERMINATED;
	}
	fill_rows(rows, count, states);
	add_result(inquiry, &(pmix_data_array_t){ PMIX_PROC_INFO, count, rows },
		   PMIX_DATA_ARRAY);
	assembly_clear(&inquiry->listed);
	free(rows);
	free(procs);
	resume(inquiry);
}

static struct rankset ranks_to_list(const struct inquiry *inquiry,
				    const struct layout *layout)
{
	const char *host =
		qualifier(inquiry, PMIX_HOSTNAME, inquiry->server->own->name);
	struct rankset ranks = { 0 };

	if (!strcmp(key_of(inquiry), PMIX_QUERY_PROC_TABLE))
		return rankset_of_all(layout->rank_count);
	for (uint32_t i = 0; i < layout->node_count && !ranks.ranges; i++) {
		const struct layout_node *node = &layout->nodes[i];
		struct blob *copy;

		if (strcmp(node->name, host) != 0)
			continue;
		copy = blob_from(node->ranks,
				 node->rank_count * sizeof(uint32_t));
		ranks = rankset_of((uint32_t *)copy->data, node->rank_count);
		blob_drop(copy);
	}
	return ranks;
}

static void on_described(void *waiter, const struct layout *layout)
{
	struct inquiry *inquiry = waiter;
	struct rankset *ranks = &inquiry->listed.delegations->ranks;

	if (layout)
		*ranks = ranks_to_list(inquiry, layout);
	if (ranks->range_count) {
		errands_send(inquiry->server->errands, &inquiry->listed,
			     (struct errand_order){ 0 }, on_states, inquiry);
		return;
	}
	assembly_clear(&inquiry->listed);
	inquiry->failure = PMIX_ERR_NOT_FOUND;
	resume(inquiry);
}

static void ask_for_states(struct inquiry *inquiry)
{
	struct server *server = inquiry->server;
	struct delegation *whom = must_calloc(1, sizeof(*whom));

	inquiry->listed = (struct assembly){ .delegations = whom, .count = 1 };
	if (steps_parse_namespace(server->job,
				  qualifier(inquiry, PMIX_NSPACE, server->name),
				  &whom->step))
		steps_describe(server, whom->step, on_described, inquiry);
	else
		on_described(inquiry, NULL);
}

static void name_keys(struct inquiry *inquiry);

static const struct {
	const char *key;
	void (*answer)(struct inquiry *inquiry);
	/* It calls resume() when it is done. */
	bool waits;
} topics[] = {
	{ PMIX_QUERY_NAMESPACES, ask_for_steps, true },
	{ PMIX_QUERY_PROC_TABLE, ask_for_states, true },
	{ PMIX_QUERY_LOCAL_PROC_TABLE, ask_for_states, true },
	{ PMIX_QUERY_NUM_PSETS, count_psets, false },
	{ PMIX_QUERY_PSET_NAMES, name_psets, false },
	{ PMIX_QUERY_PSET_MEMBERSHIP, list_pset, false },
	{ PMIX_QUERY_NUM_GROUPS, count_groups, false },
	{ PMIX_QUERY_GROUP_NAMES, name_groups, false },
	{ PMIX_QUERY_GROUP_MEMBERSHIP, list_group, false },
	{ PMIX_QUERY_SUPPORTED_KEYS, name_keys, false },
};

static void name_keys(struct inquiry *inquiry)
{
	struct blob *text = blob_create();

	for (size_t i = 0; i < COUNT_OF(topics); i++)
		blob_print(text, "%s%s", i ? "," : "", topics[i].key);
	add_text(inquiry, text);
}

static void finish(struct inquiry *inquiry)
{
	pmix_info_t *results = (pmix_info_t *)inquiry->results->data;
	size_t count = inquiry->results->size / sizeof(*results);
	pmix_status_t status = count && inquiry->failure
				       ? PMIX_ERR_PARTIAL_SUCCESS
				       : inquiry->failure;

	call_answer(inquiry->call, dialect_info_reply(status, results, count));
	for (size_t i = 0; i < count; i++)
		PMIX_INFO_DESTRUCT(&results[i]);
	blob_drop(inquiry->results);
	free(inquiry);
}

static void proceed(struct inquiry *inquiry)
{
	while (inquiry->query < inquiry->call->content.query_count) {
		size_t i = 0;

		if (!query_of(inquiry)->keys || !key_of(inquiry)) {
			inquiry->query++;
			inquiry->key = 0;
			continue;
		}
		while (i < COUNT_OF(topics) &&
		       strcmp(topics[i].key, key_of(inquiry)) != 0)
			i++;
		if (i == COUNT_OF(topics)) {
			inquiry->failure = PMIX_ERR_NOT_SUPPORTED;
		} else {
			topics[i].answer(inquiry);
			if (topics[i].waits)
				return;
		}
		inquiry->key++;
	}
	finish(inquiry);
}

static void on_query(void *owner, struct call *call)
{
	struct inquiry *inquiry = must_calloc(1, sizeof(*inquiry));

	inquiry->server = owner;
	inquiry->call = call;
	inquiry->results = blob_create();
	proceed(inquiry);
}

void queries_front_open(const struct pmix_host *host)
{
	post_listen(host->server,
		    &(struct post_listener){ .letter = on_letter });
	taps_divert(CALL_QUERY, on_query, host->server);
}

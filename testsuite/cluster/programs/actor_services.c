/*
 * The actor's further actions over libpmix:
 *
 *	listen			for deaths, and for "notify"
 *	event			prints the next, and fails if none comes in 10 s
 *	quiet=MS		checks that none comes
 *	notify=RANGE[@RANKS]	local, namespace, session or custom
 *	signal=NUMBER@RANKS, slay=RANKS, checkpoint, cleanup=FILE
 *	group=NAME[@RANKS]	prints its context id, and checks members' info
 *	ballast=BYTES		more of that info
 *	groupfence=NAME, ungroup=NAME
 *	query=KEY[@QUALIFIER=TEXT]
 *	resolve			prints each node's ranks
 *	log=TEXT, help=TEXT	to stdout; to stderr, all under one topic
 *	syslog=TEXT
 *	other=STEP		RANKS are that step's from now on; "group" takes
 *all of both
 */
#include <pmix.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "actor.h"
#include "actor_pmix.h"

/* libpmix 3 lacks them. */
#pragma weak PMIx_Group_construct
#pragma weak PMIx_Group_destruct
#pragma weak PMIx_Query_info
#pragma weak PMIx_Job_control

enum {
	EVENT_PATIENCE_MS = 10000,
	OWN_EVENT = PMIX_EXTERNAL_ERR_BASE - 1,
};

#define FLAG(name)                                                             \
	{                                                                      \
		name, .value = { PMIX_BOOL, .data.flag = true }                \
	}
#define TEXT(name, text)                                                       \
	{                                                                      \
		name, .value = { PMIX_STRING, .data.string = (char *)(text) }  \
	}
#define ARRAY(name, array)                                                     \
	{                                                                      \
		name, .value = { PMIX_DATA_ARRAY, .data.darray = (array) }     \
	}

/* A pipe of lines, each of one size. */
static int events[2];
typedef char event_line[128];
static pmix_nspace_t other_step;
static pmix_byte_object_t ballast;

/* Cuts "HEAD@TAIL" in two. NULL without a tail. */
static char *cut(char *text, char mark)
{
	char *tail = strchr(text, mark);

	if (tail)
		*tail++ = '\0';
	return tail;
}

static pmix_data_array_t read_procs(const char *text)
{
	unsigned *ranks;
	size_t count = text ? read_ranks(text, &ranks) : 1;
	pmix_proc_t *procs = calloc(count + 1, sizeof(*procs));

	for (size_t i = 0; i < count; i++) {
		procs[i] = proc_of(text ? ranks[i] : PMIX_RANK_WILDCARD);
		if (*other_step)
			memcpy(procs[i].nspace, other_step, sizeof(other_step));
	}
	if (text)
		free(ranks);
	return (pmix_data_array_t){ PMIX_PROC, count, procs };
}

static void on_event(size_t handler, pmix_status_t code,
		     const pmix_proc_t *source, pmix_info_t info[],
		     size_t count, pmix_info_t *results, size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *context)
{
	const char *how =
		code == PMIX_ERR_PROC_ABORTED_BY_SIG ? "killed" : "ended";
	const char *text = "";
	event_line line = { 0 };
	int rank = -1, exit_code = -1;

	for (size_t i = 0; i < count; i++)
		if (!strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC))
			rank = (int)info[i].value.data.proc->rank;
		else if (!strcmp(info[i].key, PMIX_EXIT_CODE))
			exit_code = info[i].value.data.integer;
		else if (!strcmp(info[i].key, PMIX_EVENT_TEXT_MESSAGE))
			text = info[i].value.data.string;
	if (code == OWN_EVENT)
		snprintf(line, sizeof(line), "%s from %u", text, source->rank);
	else
		snprintf(line, sizeof(line), "%s %d code %d", how, rank,
			 exit_code);
	if (write(events[1], line, sizeof(line)) < 0)
		abort();
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static pmix_status_t listen_for_events(char *unused)
{
	/* libpmix's server before 7 never tells a handler of all events. */
	static pmix_status_t codes[] = { PMIX_ERR_PROC_ABORTED_BY_SIG,
					 PMIX_ERR_PROC_TERM_WO_SYNC,
					 OWN_EVENT };
	pmix_status_t handler;

	if (pipe(events))
		return PMIX_ERROR;
	handler = PMIx_Register_event_handler(codes, 3, NULL, 0, on_event, NULL,
					      NULL);
	return handler < 0 ? handler : PMIX_SUCCESS;
}

static bool print_event(int patience_ms)
{
	event_line line;

	if (poll(&(struct pollfd){ events[0], POLLIN, 0 }, 1, patience_ms) <
		    1 ||
	    read(events[0], line, sizeof(line)) < 0)
		return false;
	printf("%u: %s\n", self.rank, line);
	return true;
}

static pmix_status_t await_event(char *unused)
{
	return print_event(EVENT_PATIENCE_MS) ? PMIX_SUCCESS : PMIX_ERR_TIMEOUT;
}

static pmix_status_t expect_quiet(char *ms)
{
	return print_event((int)strtol(ms, NULL, 10)) ? PMIX_ERROR
						      : PMIX_SUCCESS;
}

static void on_notified(pmix_status_t status, void *context)
{
}

/* libpmix may read the data until it calls back. */
static pmix_status_t notify(char *range)
{
	static pmix_data_array_t receivers;
	static pmix_info_t info[] = {
		TEXT(PMIX_EVENT_TEXT_MESSAGE, NULL),
		ARRAY(PMIX_EVENT_CUSTOM_RANGE, &receivers),
	};
	const char *ranks = cut(range, '@');

	receivers = read_procs(ranks);
	info[0].value.data.string = strdup(range);
	return PMIx_Notify_event(OWN_EVENT, &self,
				 ranks		 ? PMIX_RANGE_CUSTOM
				 : *range == 'l' ? PMIX_RANGE_LOCAL
				 : *range == 'n' ? PMIX_RANGE_NAMESPACE
						 : PMIX_RANGE_SESSION,
				 info, ranks ? 2 : 1, on_notified, NULL);
}

static pmix_status_t control(const char *ranks, pmix_info_t order)
{
	pmix_data_array_t targets = read_procs(ranks);
	pmix_info_t *results = NULL;
	size_t count = 0;
	pmix_status_t status = PMIx_Job_control(targets.array, targets.size,
						&order, 1, &results, &count);

	free(targets.array);
	return status;
}

static pmix_status_t send_signal(char *number)
{
	return control(cut(number, '@'),
		       (pmix_info_t){ PMIX_JOB_CTRL_SIGNAL,
				      .value = { PMIX_INT,
						 .data.integer = (int)strtol(
							 number, NULL, 10) } });
}

static pmix_status_t slay(char *ranks)
{
	return control(ranks, (pmix_info_t)FLAG(PMIX_JOB_CTRL_KILL));
}

static pmix_status_t checkpoint(char *unused)
{
	return control(NULL,
		       (pmix_info_t)TEXT(PMIX_JOB_CTRL_CHECKPOINT, "now"));
}

static pmix_status_t clean_up(char *file)
{
	char rank[16];

	snprintf(rank, sizeof(rank), "%u", self.rank);
	return control(rank, (pmix_info_t)TEXT(PMIX_REGISTER_CLEANUP, file));
}

static size_t local_id_of(pmix_rank_t rank)
{
	return 1000 + (size_t)rank;
}

static pmix_status_t check_local_id(const pmix_proc_t *member, size_t id)
{
	pmix_info_t context = { PMIX_GROUP_CONTEXT_ID,
				PMIX_INFO_QUALIFIER,
				{ PMIX_SIZE, .data.size = id } };
	pmix_value_t *value;
	pmix_status_t status =
		PMIx_Get(member, PMIX_GROUP_LOCAL_CID, &context, 1, &value);

	if (status != PMIX_SUCCESS)
		return status;
	if (value->data.size != local_id_of(member->rank))
		return PMIX_ERROR;
	if (!ballast.size)
		return PMIX_SUCCESS;
	status = PMIx_Get(member, "ballast", &context, 1, &value);
	if (status != PMIX_SUCCESS)
		return status;
	return value->data.bo.size == ballast.size &&
			       !memcmp(value->data.bo.bytes, ballast.bytes,
				       ballast.size)
		       ? PMIX_SUCCESS
		       : PMIX_ERROR;
}

static pmix_status_t load_ballast(char *size)
{
	ballast.size = strtoul(size, NULL, 10);
	ballast.bytes = malloc(ballast.size);
	for (size_t i = 0; i < ballast.size; i++)
		ballast.bytes[i] = (char)(i % 251);
	return PMIX_SUCCESS;
}

static pmix_status_t construct(char *name)
{
	pmix_data_array_t members = read_procs(cut(name, '@'));
	pmix_proc_t *procs = members.array;
	pmix_info_t own[] = {
		{ PMIX_GROUP_LOCAL_CID,
		  .value = { PMIX_SIZE, .data.size = local_id_of(self.rank) } },
		{ "ballast",
		  .value = { PMIX_BYTE_OBJECT, .data.bo = ballast } },
	};
	pmix_info_t info[3] = {
		FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID),
		ARRAY(PMIX_GROUP_INFO,
		      (&(pmix_data_array_t){ PMIX_INFO, 1 + !!ballast.size,
					     own })),
	};
	/* Before 4.2, a get knows no qualifiers. */
	bool can_check = strverscmp(PMIx_Get_version(), "OpenPMIx 4.2") >= 0;
	pmix_info_t *results = NULL;
	size_t count = 0, id = 0;
	pmix_status_t status;

	if (*other_step)
		procs[members.size++] = proc_of(PMIX_RANK_WILDCARD);
	status = PMIx_Group_construct(name, procs, members.size, info,
				      2 + add_timeout(&info[2]), &results,
				      &count);
	for (size_t i = 0; i < count && !status; i++)
		if (!strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID))
			id = results[i].value.data.size;
	for (size_t i = 0; i < members.size && !status && can_check; i++)
		if (procs[i].rank != PMIX_RANK_WILDCARD)
			status = check_local_id(&procs[i], id);
	if (!status)
		printf("%u: %s has id %zu\n", self.rank, name, id);
	free(procs);
	return status;
}

static pmix_status_t fence_group(char *name)
{
	pmix_proc_t group = { .rank = PMIX_RANK_WILDCARD };

	snprintf(group.nspace, sizeof(group.nspace), "%s", name);
	return PMIx_Fence(&group, 1, NULL, 0);
}

static pmix_status_t destruct(char *name)
{
	return PMIx_Group_destruct(name, NULL, 0);
}

static void print_item(const pmix_data_array_t *array, size_t i)
{
	const pmix_proc_info_t *row = (pmix_proc_info_t *)array->array + i;

	if (array->type == PMIX_STRING)
		printf(" %s", ((char **)array->array)[i]);
	else if (array->type == PMIX_PROC)
		printf(" %u", ((pmix_proc_t *)array->array)[i].rank);
	else
		printf(" %u/%s/%d/%s", row->proc.rank, row->hostname, row->pid,
		       row->state == PMIX_PROC_STATE_CONNECTED	    ? "runs"
		       : row->state == PMIX_PROC_STATE_TERM_WO_SYNC ? "died"
								    : "other");
}

static pmix_status_t query(char *key)
{
	char *qualifier = cut(key, '@');
	pmix_info_t info = TEXT("", qualifier ? cut(qualifier, '=') : NULL);
	pmix_query_t asked = { (char *[]){ key, NULL },
			       qualifier ? &info : NULL, qualifier != NULL };
	pmix_info_t *result = NULL;
	size_t count = 0;
	pmix_status_t status;

	snprintf(info.key, sizeof(info.key), "%s", qualifier ? qualifier : "");
	status = PMIx_Query_info(&asked, 1, &result, &count);
	if (status != PMIX_SUCCESS || count != 1)
		return status ? status : PMIX_ERROR;
	printf("%u: %s:", self.rank, result->key);
	if (result->value.type == PMIX_STRING)
		printf(" %s", result->value.data.string);
	else if (result->value.type == PMIX_SIZE)
		printf(" %zu", result->value.data.size);
	else
		for (size_t i = 0; i < result->value.data.darray->size; i++)
			print_item(result->value.data.darray, i);
	printf("\n");
	return status;
}

static pmix_status_t resolve(char *unused)
{
	char *nodes = NULL;
	pmix_status_t status = PMIx_Resolve_nodes(self.nspace, &nodes);

	for (char *node; !status && (node = strsep(&nodes, ","));) {
		pmix_data_array_t peers = { .type = PMIX_PROC };

		status = PMIx_Resolve_peers(node, self.nspace,
					    (pmix_proc_t **)&peers.array,
					    &peers.size);
		printf("%u: %s has", self.rank, node);
		for (size_t i = 0; i < peers.size; i++)
			print_item(&peers, i);
		printf("\n");
	}
	return status;
}

static pmix_status_t log_text(char *text)
{
	return PMIx_Log(&(pmix_info_t)TEXT(PMIX_LOG_STDOUT, text), 1, NULL, 0);
}

static pmix_status_t log_help(char *text)
{
	pmix_info_t topic[] = { FLAG(PMIX_LOG_AGG), TEXT(PMIX_LOG_KEY, "actor"),
				TEXT(PMIX_LOG_VAL, "help") };

	return PMIx_Log(&(pmix_info_t)TEXT(PMIX_LOG_STDERR, text), 1, topic, 3);
}

static pmix_status_t log_to_system(char *text)
{
	return PMIx_Log(&(pmix_info_t)TEXT(PMIX_LOG_SYSLOG, text), 1, NULL, 0);
}

static pmix_status_t turn_to_step(char *step)
{
	snprintf(other_step, sizeof(other_step), "%.*s.%s",
		 (int)(strrchr(self.nspace, '.') - self.nspace), self.nspace,
		 step);
	return PMIX_SUCCESS;
}

const char *use_service(const char *action, const char *argument)
{
	static const struct {
		const char *name;
		pmix_status_t (*act)(char *argument);
	} actions[] = {
		{ "listen", listen_for_events },
		{ "event", await_event },
		{ "quiet", expect_quiet },
		{ "notify", notify },
		{ "signal", send_signal },
		{ "slay", slay },
		{ "checkpoint", checkpoint },
		{ "cleanup", clean_up },
		{ "group", construct },
		{ "groupfence", fence_group },
		{ "ungroup", destruct },
		{ "query", query },
		{ "resolve", resolve },
		{ "log", log_text },
		{ "help", log_help },
		{ "syslog", log_to_system },
		{ "other", turn_to_step },
		{ "ballast", load_ballast },
	};
	char copy[1024];

	snprintf(copy, sizeof(copy), "%s", argument ? argument : "");
	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++)
		if (!strcmp(action, actions[i].name))
			return problem_of(actions[i].act(copy));
	return "unknown action";
}

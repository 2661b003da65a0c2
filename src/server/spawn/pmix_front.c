#include "server/spawn/pmix_front.h"

#include <stdlib.h>
#include <string.h>

#include "server/spawn/spawner.h"

struct call {
	uint32_t rank;
	struct spawn spawn;
	pmix_spawn_cbfunc_t done;
	void *context;
};

/* There is one libpmix in a process. */
static struct server *server;

static bool take_edit(struct spawn_app *app, const pmix_info_t *info)
{
	static const struct {
		const char *key;
		enum env_edit edit;
	} edits[] = {
		{ PMIX_SET_ENVAR, ENV_SET },
		{ PMIX_ADD_ENVAR, ENV_DEFAULT },
		{ PMIX_PREPEND_ENVAR, ENV_PREPEND },
		{ PMIX_APPEND_ENVAR, ENV_APPEND },
	};
	const pmix_envar_t *variable = &info->value.data.envar;

	for (size_t i = 0; i < COUNT_OF(edits) && variable->envar; i++) {
		if (!PMIX_CHECK_KEY(info, edits[i].key))
			continue;
		texts_print(&app->edits, "%c%c%s=%s", edits[i].edit,
			    variable->separator ? variable->separator : ':',
			    variable->envar,
			    variable->value ? variable->value : "");
		return true;
	}
	return false;
}

/* False for one that has no effect. */
static bool take_directive(struct spawn_app *app, const pmix_info_t *info)
{
	const char *text = info->value.data.string;

	if (info->value.type == PMIX_ENVAR)
		return take_edit(app, info);
	if (info->value.type != PMIX_STRING || !text)
		return false;
	if (PMIX_CHECK_KEY(info, PMIX_HOST))
		spawn_set(&app->hosts, text);
	else if (PMIX_CHECK_KEY(info, PMIX_HOSTFILE))
		spawn_set(&app->host_file, text);
	else if (PMIX_CHECK_KEY(info, PMIX_WDIR))
		spawn_set(&app->wdir, text);
	else if (PMIX_CHECK_KEY(info, PMIX_PREFIX))
		spawn_set(&app->path, text);
	else if (PMIX_CHECK_KEY(info, PMIX_UNSET_ENVAR))
		texts_print(&app->edits, "%c:%s=", ENV_UNSET, text);
	else
		return false;
	return true;
}

/* False if one that is required would have no effect. */
static bool take_directives(struct spawn_app *app, const pmix_info_t *info,
			    size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!take_directive(app, &info[i]) &&
		    PMIX_INFO_IS_REQUIRED(&info[i]))
			return false;
	return true;
}

/* libpmix has seen to it that the first argument stands for the command. */
static void take_app(struct spawn_app *app, const pmix_app_t *given)
{
	const char *command = given->cmd;
	char **argv = given->argv;

	app->count = given->maxprocs > 0 ? given->maxprocs : 0;
	if (argv && *argv) {
		command = command ? command : *argv;
		argv++;
	}
	texts_add(&app->argv, command ? command : "");
	for (; argv && *argv; argv++)
		texts_add(&app->argv, *argv);
	for (char **entry = given->env; entry && *entry; entry++)
		spawn_app_setenv(app, *entry);
}

static void on_done(void *waiter, enum spawn_result result, const char *name)
{
	static const pmix_status_t statuses[SPAWN_RESULT_COUNT] = {
		[SPAWN_OK] = PMIX_SUCCESS,
		[SPAWN_INVALID] = PMIX_ERR_BAD_PARAM,
		[SPAWN_IMPOSSIBLE] = PMIX_ERR_JOB_FAILED_TO_MAP,
		[SPAWN_FAILED] = PMIX_ERR_JOB_FAILED_TO_LAUNCH,
	};
	struct call *call = waiter;
	pmix_nspace_t nspace = "";

	if (name)
		PMIX_LOAD_NSPACE(nspace, name);
	call->done(statuses[result], nspace, call->context);
	free(call);
}

static void ask(void *context)
{
	struct call *call = context;
	struct spawn_caller caller = {
		.task = server->job->layout.place_of[call->rank],
		.protocol = PROTOCOL_PMIX,
		.done = on_done,
		.waiter = call,
	};
	struct spawn spawn = call->spawn;

	spawner_ask(server, &caller, &spawn);
}

/* Refusals go by the callback: libpmix would free the request twice. */
static pmix_status_t on_spawn(const pmix_proc_t *proc, const pmix_info_t info[],
			      size_t info_count, const pmix_app_t apps[],
			      size_t app_count, pmix_spawn_cbfunc_t done,
			      void *context)
{
	bool supported = !strncmp(proc->nspace, server->name, PMIX_MAX_NSLEN) &&
			 proc->rank < server->job->layout.rank_count;
	struct spawn spawn = { 0 };
	pmix_nspace_t none = "";
	struct call *call;

	for (size_t i = 0; i < app_count && supported; i++) {
		struct spawn_app *app = spawn_add_app(&spawn);

		take_app(app, &apps[i]);
		if (!i && apps[i].cwd && *apps[i].cwd == '/')
			spawn_set(&spawn.home, apps[i].cwd);
		else
			spawn_set(&app->wdir, apps[i].cwd);
		supported = take_directives(app, info, info_count) &&
			    take_directives(app, apps[i].info, apps[i].ninfo);
	}
	if (!supported) {
		spawn_clear(&spawn);
		done(PMIX_ERR_NOT_SUPPORTED, none, context);
		return PMIX_SUCCESS;
	}
	call = must_calloc(1, sizeof(*call));
	*call = (struct call){ proc->rank, spawn, done, context };
	upcall_post_work(ask, call);
	return PMIX_SUCCESS;
}

void spawn_front_open(const struct pmix_host *host)
{
	server = host->server;
	host->module->spawn = on_spawn;
}

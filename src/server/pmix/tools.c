#include "server/pmix/tools.h"

#include <stdio.h>
#include <stdlib.h>

struct newcomer {
	pmix_proc_t name;
	pmix_info_t size;
	pmix_tool_connection_cbfunc_t done;
	void *context;
};

/* Constant while libpmix runs. */
static const struct server *server;

static void welcome(pmix_status_t status, void *context)
{
	struct newcomer *tool = context;

	tool->done(status, &tool->name, tool->context);
	free(tool);
}

/*
 * Its rank is one of this node's, since other upcalls look at nothing else. It
 * will ask about its namespace, which must therefore be known.
 */
static void christen(struct newcomer *tool)
{
	static uint32_t last;
	pmix_status_t status;

	tool->name.rank = server->own->ranks[0];
	(void)snprintf(tool->name.nspace, sizeof(tool->name.nspace),
		       "%s.tool.%u.%u", server->name, server->job->node,
		       ++last);
	PMIx_Info_load(&tool->size, PMIX_JOB_SIZE, &(uint32_t){ 1 },
		       PMIX_UINT32);
	status = PMIx_server_register_nspace(tool->name.nspace, 1, &tool->size,
					     1, welcome, tool);
	if (status != PMIX_SUCCESS)
		welcome(status, tool);
}

static void on_tool(pmix_info_t *info, size_t count,
		    pmix_tool_connection_cbfunc_t done, void *context)
{
	struct newcomer *tool = must_calloc(1, sizeof(*tool));

	tool->done = done;
	tool->context = context;
	for (size_t i = 0; i < count; i++) {
		if (PMIX_CHECK_KEY(&info[i], PMIX_NSPACE) &&
		    info[i].value.type == PMIX_STRING)
			PMIX_LOAD_NSPACE(tool->name.nspace,
					 info[i].value.data.string);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_RANK))
			tool->name.rank = info[i].value.data.rank;
	}
	if (*tool->name.nspace)
		welcome(PMIX_SUCCESS, tool);
	else
		christen(tool);
}

void tools_open(const struct pmix_host *host)
{
	server = host->server;
	host->module->tool_connected = on_tool;
}

#include "server/pmix/tools.h"

#include <stdio.h>

/* Constant while libpmix runs. */
static const struct server *server;

/* Its rank is one of this node's, since other upcalls look at nothing else. */
static void on_tool(pmix_info_t *info, size_t count,
		    pmix_tool_connection_cbfunc_t done, void *context)
{
	static uint32_t last;
	pmix_proc_t name = { .rank = server->own->ranks[0] };

	for (size_t i = 0; i < count; i++) {
		if (PMIX_CHECK_KEY(&info[i], PMIX_NSPACE) &&
		    info[i].value.type == PMIX_STRING)
			PMIX_LOAD_NSPACE(name.nspace,
					 info[i].value.data.string);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_RANK))
			name.rank = info[i].value.data.rank;
	}
	if (!*name.nspace)
		(void)snprintf(name.nspace, sizeof(name.nspace),
			       "%s.tool.%u.%u", server->name, server->job->node,
			       ++last);
	done(PMIX_SUCCESS, &name, context);
}

void tools_open(const struct pmix_host *host)
{
	server = host->server;
	host->module->tool_connected = on_tool;
}

#include "server/pmix/control.h"

#include <signal.h>
#include <stdlib.h>

#include "server/errands.h"
#include "server/pmix/members.h"
#include "server/pmix/packing.h"
#include "server/pmix/tap.h"

struct control {
	struct server *server;
	struct call *call;
	struct errand_order order;
};

static struct errand_order order_of(const struct call_content *content)
{
	static const struct {
		const char *flag;
		struct errand_order order;
	} flags[] = {
		{ PMIX_JOB_CTRL_KILL, { SIGKILL, .condemns = true } },
		{ PMIX_JOB_CTRL_TERMINATE, { SIGTERM, .condemns = true } },
		{ PMIX_JOB_CTRL_PAUSE, { .signal = SIGSTOP } },
		{ PMIX_JOB_CTRL_RESUME, { .signal = SIGCONT } },
	};
	uint64_t signal =
		infos_number(content->directives, content->directive_count,
			     PMIX_JOB_CTRL_SIGNAL);

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (infos_flag(content->directives, content->directive_count,
			       flags[i].flag))
			return flags[i].order;
	return (struct errand_order){ .signal =
					      signal < NSIG ? (int)signal : 0 };
}

static void on_done(void *waiter, struct reader states)
{
	call_answer(waiter, dialect_info_reply(PMIX_SUCCESS, NULL, 0));
}

static void on_resolved(void *waiter, struct assembly *targets)
{
	struct control *control = waiter;

	if (targets) {
		errands_send(control->server->errands, targets, control->order,
			     on_done, control->call);
		assembly_clear(targets);
	} else {
		call_finish(control->call, PMIX_ERR_NOT_FOUND);
	}
	free(control);
}

static void on_control(void *owner, struct call *call)
{
	struct server *server = owner;
	const struct call_content *content = &call->content;
	struct errand_order order = order_of(content);
	struct control *control;
	pmix_proc_t everyone;

	if (!order.signal) {
		call_finish(call, PMIX_ERR_BAD_PARAM);
		return;
	}
	control = must_calloc(1, sizeof(*control));
	*control = (struct control){ server, call, order };
	PMIX_LOAD_PROCID(&everyone, server->name, PMIX_RANK_WILDCARD);
	if (content->proc_count)
		members_resolve(server, content->procs, content->proc_count,
				on_resolved, control);
	else
		members_resolve(server, &everyone, 1, on_resolved, control);
}

void control_front_open(const struct pmix_host *host)
{
	taps_divert(CALL_SIGNAL, on_control, host->server);
}

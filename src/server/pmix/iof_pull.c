/*
 * libpmix hands what it is given to all clients whose requests match, so one
 * sink serves all clients of the node.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/stream/sink.h"
#include "server/pmix/iof.h"
#include "server/pmix/tap.h"

/* With a fragment: a uint64, the bytes before it that were skipped. */
#define KEY_MISSED "wireup.iof.missed"
/* With the end of a source: its step or node was lost first. */
#define KEY_CUT "wireup.iof.cut"

enum {
	/* On its way to a client, and so ahead of the answer to its fence. */
	UNREAD_MAX = 128 * 1024,
	/* With the source's name, and more. */
	DELIVERY_OVERHEAD = 128,
	RETRY_MAX_MS = 100,
};

/* It is answered once its sources have it, so that it misses nothing later. */
struct pull {
	struct pull *prev, *next;
	struct iof_targets targets;
	uint32_t tags;
	struct call *call;
};

/* libpmix borrows it until it has queued a copy for each client. */
struct delivery {
	pmix_proc_t source;
	pmix_byte_object_t bytes;
	pmix_info_t info[3];
};

static struct {
	struct server *server;
	struct gate *gate;
	/* NULL while nobody pulls. */
	struct sink *sink;
	uint32_t flow, count;
	/* By task: whether it has pulled since then. */
	bool *pullers;
	/* No less than what the slowest of those has yet to read. */
	size_t unread;
	struct pull *unconfirmed;
	/* The sink whose oldest fragment libpmix has, or NULL. */
	struct sink *lender;
	struct delivery delivery;
	struct timer retry;
	uint32_t retry_ms;
} pulls;

static const struct {
	pmix_iof_channel_t channel;
	enum stream_tag tag;
} channels[] = {
	{ PMIX_FWD_STDOUT_CHANNEL, TAG_STDOUT },
	{ PMIX_FWD_STDERR_CHANNEL, TAG_STDERR },
	{ PMIX_FWD_STDDIAG_CHANNEL, TAG_DIAGNOSTICS },
};

static pmix_iof_channel_t channel_of(enum stream_tag tag)
{
	for (size_t i = 0; i < COUNT_OF(channels); i++)
		if (channels[i].tag == tag)
			return channels[i].channel;
	return PMIX_FWD_NO_CHANNELS;
}

static void deliver_next(void *unused);

static void take_back(void *unused)
{
	if (pulls.lender == pulls.sink)
		sink_consume(pulls.sink, now_ms());
	else
		sink_destroy(pulls.lender);
	pulls.lender = NULL;
	deliver_next(NULL);
}

static void on_delivered(pmix_status_t status, void *unused)
{
	upcall_post_work(take_back, NULL);
}

static void deliver(const struct fragment *fragment, uint32_t step)
{
	struct delivery *delivery = &pulls.delivery;
	pmix_info_t *info = delivery->info;

	*delivery = (struct delivery){
		.source.rank = fragment->rank,
		.bytes = { (char *)fragment->bytes.data, fragment->bytes.size },
	};
	(void)snprintf(delivery->source.nspace, sizeof(pmix_nspace_t),
		       NAMESPACE_FORMAT, pulls.server->job->job_id, step);
	if (fragment->missed)
		PMIx_Info_load(info++, KEY_MISSED, &fragment->missed,
			       PMIX_UINT64);
	if (fragment->flags & FRAGMENT_LAST)
		PMIx_Info_load(info++, PMIX_IOF_COMPLETE, NULL, PMIX_BOOL);
	if (fragment->flags & FRAGMENT_CUT)
		PMIx_Info_load(info++, KEY_CUT, NULL, PMIX_BOOL);
	pulls.lender = pulls.sink;
	pulls.unread += DELIVERY_OVERHEAD + fragment->bytes.size;
	libpmix_check(PMIx_server_IOF_deliver(
			      &delivery->source, channel_of(fragment->tag),
			      &delivery->bytes, delivery->info,
			      info - delivery->info, on_delivered, NULL),
		      "deliver output");
}

/* libpmix would queue without limit for a client that does not read. */
static bool clients_lag(void)
{
	if (pulls.unread >= UNREAD_MAX)
		pulls.unread = gate_most_unread(pulls.gate, pulls.pullers);
	return pulls.unread >= UNREAD_MAX;
}

static void deliver_next(void *unused)
{
	const struct fragment *fragment;
	struct stream_peer from;

	while (pulls.sink && !pulls.lender &&
	       (fragment = sink_peek(pulls.sink, &from))) {
		/* A client would take an empty one for the end. */
		if (!fragment->bytes.size &&
		    !(fragment->flags & FRAGMENT_LAST)) {
			sink_consume(pulls.sink, now_ms());
		} else if (clients_lag()) {
			pulls.retry_ms = MIN(pulls.retry_ms + 1, RETRY_MAX_MS);
			loop_after(pulls.server->loop, &pulls.retry,
				   pulls.retry_ms);
			return;
		} else {
			pulls.retry_ms = 0;
			deliver(fragment, from.step);
		}
	}
}

static void answer(struct pull *pull, pmix_status_t status)
{
	if (status == PMIX_SUCCESS)
		call_answer(pull->call, blob_hold(pull->call->reply));
	else
		call_finish(pull->call, status);
	iof_targets_clear(&pull->targets);
	free(pull);
}

static void answer_unconfirmed(pmix_status_t status)
{
	struct pull *pull, *next;

	DL_FOREACH_SAFE(pulls.unconfirmed, pull, next) {
		pulls.count -= status != PMIX_SUCCESS;
		answer(pull, status);
	}
	pulls.unconfirmed = NULL;
}

void pulls_end_all(void)
{
	answer_unconfirmed(PMIX_ERR_UNREACH);
	if (pulls.sink && pulls.sink != pulls.lender)
		sink_destroy(pulls.sink);
	pulls.sink = NULL;
	pulls.count = 0;
	memset(pulls.pullers, 0, pulls.server->own->rank_count * sizeof(bool));
}

static void go_on(void)
{
	if (!pulls.count)
		pulls_end_all();
	else if (sink_is_confirmed(pulls.sink))
		answer_unconfirmed(PMIX_SUCCESS);
	deliver_next(NULL);
}

static void receive(void *owner, struct stream_peer from,
		    const struct stream_message *message)
{
	if (!pulls.sink || !sink_has_flow(pulls.sink, from))
		return;
	sink_receive(pulls.sink, from, message);
	if (message->kind == STREAM_REFUSED)
		answer_unconfirmed(iof_refuse(pulls.server, from.step));
	go_on();
}

static void forget(void *owner,
		   bool (*is_gone)(void *context, struct stream_peer peer),
		   void *context)
{
	if (!pulls.sink)
		return;
	sink_forget(pulls.sink, is_gone, context);
	go_on();
}

static void ignore_delivery(pmix_status_t status, void *unused)
{
}

/* libpmix keeps the last fragment that nobody took, for the next client. */
static void displace_cached(void)
{
	static const pmix_proc_t nobody = { .nspace = "nobody" };
	static const pmix_byte_object_t nothing;

	PMIx_server_IOF_deliver(&nobody, PMIX_FWD_STDOUT_CHANNEL, &nothing,
				NULL, 0, ignore_delivery, NULL);
}

static void on_found(void *owner, pmix_status_t status)
{
	struct pull *pull = owner;

	if (status != PMIX_SUCCESS) {
		answer(pull, status);
		return;
	}
	if (!pulls.sink) {
		pulls.sink = sink_create(
			switchboard_route(pulls.server->switchboard));
		pulls.flow = (pulls.flow + 1) & ~FLOW_PUSHED;
	}
	for (uint32_t i = 0; i < pull->targets.count; i++) {
		const struct iof_target *target = &pull->targets.each[i];

		sink_follow(
			pulls.sink, target->step, pulls.flow, target->layout,
			&(struct stream_pattern){ target->ranks, pull->tags });
	}
	pulls.count++;
	pulls.pullers[pull->call->task] = true;
	DL_APPEND(pulls.unconfirmed, pull);
	/* A node may have gone before. */
	server_review_soon(pulls.server);
}

static void withhold(void *unused, struct call *call)
{
	call->is_withheld = true;
}

static void begin(void *unused, struct call *call)
{
	const struct call_content *request = &call->content;
	struct pull *pull;

	if (!call->reply || !call->client->line) {
		call_drop(call);
		return;
	}
	pull = must_calloc(1, sizeof(*pull));
	pull->call = call;
	pull->targets = iof_targets_of(request->procs, request->proc_count);
	for (size_t i = 0; i < COUNT_OF(channels); i++)
		if (request->channels & channels[i].channel)
			pull->tags |= channels[i].tag;
	iof_targets_find(&pull->targets, pulls.server, on_found, pull);
}

static void stop(void *unused)
{
	if (pulls.count && !--pulls.count)
		pulls_end_all();
}

/*
 * libpmix frees a request that its host would answer later. So it is told that
 * all is well, and the tap withholds its reply for begin().
 */
static pmix_status_t on_pull(const pmix_proc_t procs[], size_t count,
			     const pmix_info_t info[], size_t info_count,
			     pmix_iof_channel_t wanted, pmix_op_cbfunc_t done,
			     void *context)
{
	if (iof_has_flag(info, info_count, PMIX_IOF_STOP))
		upcall_post_work(stop, NULL);
	else
		displace_cached();
	return PMIX_OPERATION_SUCCEEDED;
}

static void destroy(void *unused)
{
	pulls_end_all();
	if (pulls.lender)
		sink_destroy(pulls.lender);
	loop_cancel(pulls.server->loop, &pulls.retry);
	free(pulls.pullers);
}

void pulls_open(const struct pmix_host *host, struct gate *gate)
{
	pulls.server = host->server;
	pulls.gate = gate;
	pulls.pullers =
		must_calloc(host->server->own->rank_count, sizeof(bool));
	pulls.retry.expired = deliver_next;
	host->module->iof_pull = on_pull;
	taps_overhear(CALL_PULL, withhold, begin);
	/* Or it would keep a million fragments that nobody takes. */
	setenv("PMIX_MCA_pmix_max_iof_cache", "1", 1);
	switchboard_set_follower(
		host->server->switchboard,
		(struct stream_user){ &pulls, receive, forget, destroy });
}

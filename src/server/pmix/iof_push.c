/* A push is answered once its bytes are in the pipe of each rank it names. */
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#include "common/stream/sources.h"
#include "server/pmix/iof.h"

/* Of a node's unanswered pushes, counted for each rank that they name. */
#define PUSHED_MAX ((uint64_t)256 * 1024 * 1024)

struct push {
	struct iof_targets targets;
	struct blob *bytes;
	bool ends_input;
	uint64_t weight;
	uint32_t unanswered;
	pmix_status_t status;
	pmix_op_cbfunc_t done;
	void *context;
};

struct waiter {
	struct waiter *next;
	struct push *push;
};

/* The flow to one rank, for as long as bytes are on their way. */
struct feeder {
	/* The step in the high half, and the rank. */
	uint64_t addressee;
	struct stream_peer sink;
	struct sources *sources;
	struct source *source;
	bool has_ended;
	struct waiter *waiters;
	UT_hash_handle by_addressee, by_sink;
};

static struct {
	struct server *server;
	struct feeder *by_addressee, *by_sink;
	uint32_t last_flow;
	uint64_t weight;
	/* libpmix has stopped. */
	bool is_closed;
} pushes;

/* The first failure counts. */
static void count_answer(struct push *push, pmix_status_t status)
{
	if (push->status == PMIX_SUCCESS)
		push->status = status;
	if (--push->unanswered)
		return;
	if (!pushes.is_closed)
		push->done(push->status, push->context);
	pushes.weight -= push->weight;
	iof_targets_clear(&push->targets);
	blob_drop(push->bytes);
	free(push);
}

static void close_feeder(struct feeder *feeder, pmix_status_t status)
{
	struct stream_route route =
		switchboard_route(pushes.server->switchboard);
	struct waiter *waiter, *next;

	if (sources_have_flows(feeder->sources))
		stream_tell(&route, feeder->sink, STREAM_QUIT);
	LL_FOREACH_SAFE(feeder->waiters, waiter, next) {
		count_answer(waiter->push, status);
		free(waiter);
	}
	HASH_DELETE(by_addressee, pushes.by_addressee, feeder);
	HASH_DELETE(by_sink, pushes.by_sink, feeder);
	sources_destroy(feeder->sources);
	free(feeder);
}

static struct feeder *feeder_for(const struct iof_target *target, uint32_t rank)
{
	uint64_t addressee = (uint64_t)target->step << 32 | rank;
	struct feeder *feeder;

	HASH_FIND(by_addressee, pushes.by_addressee, &addressee,
		  sizeof(addressee), feeder);
	if (feeder)
		return feeder;
	feeder = must_calloc(1, sizeof(*feeder));
	feeder->addressee = addressee;
	feeder->sink = (struct stream_peer){ target->step,
					     target->layout->node_of[rank],
					     ++pushes.last_flow | FLOW_PUSHED };
	feeder->sources =
		sources_create(switchboard_route(pushes.server->switchboard));
	feeder->source = sources_add(feeder->sources, rank, TAG_STDIN);
	sources_push_to(feeder->sources, feeder->sink);
	HASH_ADD(by_addressee, pushes.by_addressee, addressee,
		 sizeof(addressee), feeder);
	HASH_ADD(by_sink, pushes.by_sink, sink, sizeof(feeder->sink), feeder);
	return feeder;
}

static void feed(struct push *push, struct feeder *feeder)
{
	struct waiter *waiter;

	if (feeder->has_ended) {
		push->status = PMIX_ERR_IOF_COMPLETE;
		return;
	}
	push->unanswered++;
	waiter = must_calloc(1, sizeof(*waiter));
	waiter->push = push;
	LL_PREPEND(feeder->waiters, waiter);
	source_put(feeder->source, blob_reader(push->bytes));
	feeder->has_ended = push->ends_input;
	if (push->ends_input)
		source_end(feeder->source);
}

static void feed_each(struct push *push, const struct iof_target *target)
{
	for (uint32_t i = 0; i < target->ranks.range_count; i++) {
		const struct rank_range *range = &target->ranks.ranges[i];

		for (uint32_t n = 0; n < range->count; n++)
			feed(push, feeder_for(target, range->first + n));
	}
}

static void on_found(void *owner, pmix_status_t status)
{
	struct push *push = owner;
	const struct iof_targets *targets = &push->targets;

	for (uint32_t i = 0; i < targets->count; i++)
		push->weight += (uint64_t)push->bytes->size *
				rankset_size(&targets->each[i].ranks);
	pushes.weight += push->weight;
	if (status == PMIX_SUCCESS && pushes.weight > PUSHED_MAX)
		status = PMIX_ERR_OUT_OF_RESOURCE;
	for (uint32_t i = 0; status == PMIX_SUCCESS && i < targets->count; i++)
		feed_each(push, &targets->each[i]);
	count_answer(push, status);
	/* A node may have gone before. */
	server_review_soon(pushes.server);
}

static void begin(void *context)
{
	struct push *push = context;

	iof_targets_find(&push->targets, pushes.server, on_found, push);
}

static pmix_status_t on_push(const pmix_proc_t *source,
			     const pmix_proc_t targets[], size_t count,
			     const pmix_info_t info[], size_t info_count,
			     const pmix_byte_object_t *bytes,
			     pmix_op_cbfunc_t done, void *context)
{
	struct push *push = must_calloc(1, sizeof(*push));

	*push = (struct push){
		.targets = iof_targets_of(targets, count),
		.bytes = bytes ? blob_from(bytes->bytes, bytes->size)
			       : blob_create(),
		.ends_input = !bytes || !bytes->size ||
			      iof_has_flag(info, info_count, PMIX_IOF_COMPLETE),
		.unanswered = 1,
		.done = done,
		.context = context,
	};
	upcall_post_work(begin, push);
	return PMIX_SUCCESS;
}

static void receive(void *owner, struct stream_peer from,
		    const struct stream_message *message)
{
	struct feeder *feeder;

	HASH_FIND(by_sink, pushes.by_sink, &from, sizeof(from), feeder);
	if (!feeder)
		return;
	sources_receive(feeder->sources, from, message);
	if (message->kind == STREAM_REFUSED)
		close_feeder(feeder, iof_refuse(pushes.server, from.step));
	else if (!sources_have_flows(feeder->sources))
		close_feeder(feeder, PMIX_ERR_IOF_COMPLETE);
	else if (sources_are_acknowledged(feeder->sources))
		close_feeder(feeder, PMIX_SUCCESS);
}

static void forget(void *owner,
		   bool (*is_gone)(void *context, struct stream_peer peer),
		   void *context)
{
	struct feeder *feeder, *next;

	HASH_ITER(by_sink, pushes.by_sink, feeder, next) {
		sources_forget(feeder->sources, is_gone, context);
		if (!sources_have_flows(feeder->sources))
			close_feeder(feeder, PMIX_ERR_UNREACH);
	}
}

static void destroy(void *owner)
{
	struct feeder *feeder, *next;

	pushes.is_closed = true;
	HASH_ITER(by_sink, pushes.by_sink, feeder, next)
		close_feeder(feeder, PMIX_ERR_UNREACH);
}

void pushes_open(const struct pmix_host *host)
{
	pushes.server = host->server;
	host->module->push_stdin = on_push;
	switchboard_set_feeder(
		host->server->switchboard,
		(struct stream_user){ &pushes, receive, forget, destroy });
}

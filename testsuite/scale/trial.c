#include "trial.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/collective.h"
#include "common/courier.h"

/* As in the server. */
static const double tick_seconds = 0.1;

struct meter *current_meter;

struct node {
	struct cluster *cluster;
	uint32_t number;
	struct courier *courier;
	struct collectives *collectives;
	struct meter meter;
	bool is_done;
};

struct cluster {
	const struct trial *trial;
	struct layout layout;
	struct subject everyone;
	struct agenda agenda;
	struct wires wires;
	struct node *nodes;
	struct blob *zeros;
	struct findings findings;
};

static void send_frame(void *owner, enum frame_type type, uint32_t to,
		       struct slice payload)
{
	struct node *node = owner;

	current_meter = NULL;
	wires_send(&node->cluster->wires, node->number, to, type, payload);
	current_meter = &node->meter;
}

static void take_frame(void *owner, uint32_t from, uint32_t to,
		       enum frame_type type, struct slice payload)
{
	struct cluster *cluster = owner;
	struct frame frame = { .type = type, .node = from };

	if (payload.blob)
		frame.payload = reader_of(payload.blob->data + payload.offset,
					  payload.size);
	current_meter = &cluster->nodes[to].meter;
	if (!courier_receive(cluster->nodes[to].courier, &frame))
		abort();
	current_meter = &cluster->nodes[from].meter;
	blob_drop(payload.blob);
	current_meter = NULL;
}

static void take_message(void *owner, uint32_t from, struct blob *message)
{
	const struct node *node = owner;

	if (!collectives_receive(node->collectives, from, message))
		abort();
}

static void send_with_tail(void *owner, uint32_t to, struct blob *message,
			   struct slice tail)
{
	courier_send(((struct node *)owner)->courier, to, message, tail);
}

static const struct report *find_none_gone(void *owner, uint32_t number)
{
	return NULL;
}

static void on_awaiting(void *owner, uint32_t number)
{
	const struct node *node = owner;

	courier_await(node->courier, number,
		      (uint64_t)(1000 * (node->cluster->agenda.now + 1)));
}

static bool on_failing(void *owner, const struct report *why)
{
	return true;
}

static void on_done(void *waiter, const struct outcome *outcome)
{
	struct node *node = waiter;
	struct cluster *cluster = node->cluster;
	struct findings *findings = &cluster->findings;

	assert(outcome->failure || outcome->data.size == findings->total);
	node->is_done = true;
	findings->completed += !outcome->failure;
	findings->refused += !!outcome->failure;
	findings->seconds = MAX(findings->seconds,
				cluster->wires.ports[node->number].processor);
}

static void tick(void *target)
{
	struct node *node = target;
	struct agenda *agenda = &node->cluster->agenda;

	current_meter = &node->meter;
	collectives_tick(node->collectives);
	current_meter = NULL;
	if (!node->is_done)
		agenda_add(agenda, agenda->now + tick_seconds, tick, node);
}

static void start(struct node *node)
{
	struct cluster *cluster = node->cluster;

	current_meter = &node->meter;
	node->courier = courier_create(&(struct courier_setup){
		.owner = node,
		.send = send_frame,
		.deliver = take_message,
	});
	node->collectives = collectives_create(&(struct collectives_setup){
		.layout = &cluster->layout,
		.node = node->number,
		.tuning = &cluster->trial->tuning,
		.owner = node,
		.send = send_with_tail,
		.find_gone = find_none_gone,
		.awaiting = on_awaiting,
		.failing = on_failing,
	});
	collective_enter(node->collectives, &cluster->everyone,
			 reader_of(cluster->zeros->data,
				   cluster->trial->sizes[node->number]),
			 on_done, node);
	current_meter = NULL;
	agenda_add(&cluster->agenda, tick_seconds, tick, node);
}

static void finish(struct node *node)
{
	struct findings *findings = &node->cluster->findings;
	struct port *port = &node->cluster->wires.ports[node->number];

	findings->links = MAX(findings->links, port->link_count);
	findings->memory = MAX(findings->memory, (size_t)node->meter.peak);
	collectives_destroy(node->collectives);
	courier_destroy(node->courier);
	port_clear(port);
}

struct findings trial_run(const struct trial *trial)
{
	uint32_t count = trial->node_count;
	/* A collective of all ranks reads no more of the layout. */
	struct cluster cluster = {
		.trial = trial,
		.layout = { .node_count = count,
			    .rank_count = count * trial->ranks_each },
		.everyone.members = rankset_of_all(count * trial->ranks_each),
		.nodes = must_calloc(count, sizeof(struct node)),
	};
	size_t largest = 1;

	cluster.wires = (struct wires){
		.agenda = &cluster.agenda,
		.costs = trial->costs,
		.linked = trial->linked,
		.ports = must_calloc(count, sizeof(struct port)),
		.owner = &cluster,
		.deliver = take_frame,
	};
	for (uint32_t i = 0; i < count; i++) {
		cluster.nodes[i].cluster = &cluster;
		cluster.nodes[i].number = i;
		cluster.findings.total += trial->sizes[i];
		largest = MAX(largest, trial->sizes[i]);
	}
	cluster.zeros = blob_of_zeros(largest);
	for (uint32_t i = 0; i < count; i++)
		start(&cluster.nodes[i]);
	agenda_run(&cluster.agenda);
	for (uint32_t i = 0; i < count; i++)
		finish(&cluster.nodes[i]);
	cluster.findings.frames = cluster.wires.frame_count;
	rankset_clear(&cluster.everyone.members);
	blob_drop(cluster.zeros);
	free(cluster.wires.ports);
	free(cluster.nodes);
	return cluster.findings;
}

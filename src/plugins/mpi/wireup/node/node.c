#include "node/node.h"

#include <stdlib.h>
#include <string.h>

#include "node/life.h"
#include "node/reach.h"

enum {
	/* What waits in slurmstepd, whatever the server or a peer sends. */
	TO_SERVER_LIMIT = 8 * WINDOW_SIZE,
	/* Those that one exchange sends to, in the ring of 65,536 nodes. */
	FAN_OUT_MAX = 16,
	/* Half is more than those take: silent nodes hold up no report. */
	TO_MESH_LIMIT = 2 * (FAN_OUT_MAX + 2) * WINDOW_SIZE,
};

static const char *name_of(void *owner, uint32_t peer)
{
	const struct node *node = owner;

	return step_node_name(node->step, peer);
}

static const char *address_of(void *owner, uint32_t peer,
			      struct sockaddr_storage *address)
{
	const struct node *node = owner;

	return reach_peer(node->step, peer, address);
}

static struct mesh *create_mesh(struct node *node)
{
	const struct step *step = node->step;
	struct mesh_setup setup = {
		.loop = node->loop,
		.self.node = step->node,
		.node_count = step->node_count,
		.hub_address = step->srun_address,
		.port_range_text = node->port_range_text,
		.may_relay = step->settings.site.may_relay,
		.tracing = step->ticket.tracing,
		.fills = &node->to_mesh,
		.feeds = &node->to_server,
		.owner = node,
		.name_of = name_of,
		.address_of = address_of,
		.received = life_on_mesh_frame,
		.gone = life_on_peer_gone,
		.hub_lost = life_on_hub_lost,
		.left = life_on_left,
	};

	memcpy(setup.self.secret, step->ticket.secret, SECRET_SIZE);
	address_set_port(&setup.hub_address, step->ticket.hub_port);
	return mesh_create(&setup);
}

static bool assemble(struct node *node)
{
	const struct step *step = node->step;

	node->tasks = tasks_create(&(struct tasks_setup){
		.loop = node->loop,
		.step = step,
		.owner = node,
		.all_present = life_on_all_present,
		.spoke = life_on_rank_spoke,
		.exited = life_on_task_exited,
	});
	node->pmix_listener.fd = listen_on_loopback(&node->pmix_address);
	if (!node->tasks || node->pmix_listener.fd < 0)
		return false;
	node->server = server_process_create(&(struct server_process_setup){
		.loop = node->loop,
		.step = step,
		.fills = &node->to_server,
		.feeds = &node->to_mesh,
		.owner = node,
		.received = life_on_server_frame,
		.ended = life_on_server_ended,
	});
	if (step->ticket.hub_port)
		node->mesh = create_mesh(node);
	node->verdict =
		verdict_create(node->loop, step, node->tasks,
			       node->mesh ? mesh_hub_link(node->mesh) : NULL);
	life_listen_to_ranks(node, true);
	if (node->mesh)
		node->desk = inquiry_desk_open(node->loop, step,
					       mesh_hub_link(node->mesh));
	else
		life_become_faulty(node, reach_report_no_hub(step));
	return true;
}

static void destroy(struct node *node)
{
	inquiry_desk_close(node->desk);
	if (node->server) {
		verdict_destroy(node->verdict);
		server_process_destroy(node->server);
	}
	if (node->mesh)
		mesh_destroy(node->mesh);
	if (node->tasks)
		tasks_destroy(node->tasks);
	loop_close(node->loop, &node->pmix_listener);
	loop_cancel(node->loop, &node->deadline);
	worker_destroy(node->worker);
	free(node->port_range_text);
	free(node);
}

struct node *node_start(const struct step *step)
{
	struct node *node = must_calloc(1, sizeof(*node));
	struct worker *worker = worker_create(life_on_stop, node);

	if (!worker) {
		free(node);
		return NULL;
	}
	*node = (struct node){
		.step = step,
		.worker = worker,
		.loop = worker_loop(worker),
		.to_server.limit = TO_SERVER_LIMIT,
		.to_mesh.limit = TO_MESH_LIMIT,
		.pmix_listener = { .ready = life_on_pmix_call, .owner = node },
		.started_at = now_us(),
		.port_range_text = port_plan_describe(&step->node_ports),
		.deadline = { .expired = life_on_deadline, .owner = node },
	};
	if (assemble(node) && worker_start(worker))
		return node;
	destroy(node);
	return NULL;
}

void node_stop(struct node *node)
{
	worker_stop(node->worker);
	destroy(node);
}

uint16_t node_pmix_port(const struct node *node)
{
	return address_port(&node->pmix_address);
}

bool node_check_in(const struct node *node, uint32_t task, int channel,
		   const struct diversion *diversion)
{
	return tasks_check_in(node->tasks, task, channel, diversion);
}

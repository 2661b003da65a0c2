#include "net/mesh.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/insight.h"
#include "common/network.h"
#include "net/dialer.h"
#include "net/listener.h"
#include "net/ports.h"

enum {
	/* Room for two lost SYNs, which Linux repeats after 1 and 3 s. */
	PEER_PATIENCE_MS = 3500,
	/* For a third, when giving up ends the step. */
	LAST_RESORT_PATIENCE_MS = 7500,
	HUB_PATIENCE_MS = 120 * 1000,
	/* As long as srun waits for a launch, which a Prolog may hold up. */
	LAUNCH_PATIENCE_US = 600 * 1000 * 1000,
};

enum peer_state {
	PEER_UNKNOWN,
	PEER_LOOKING_UP,
	PEER_DIALING,
	PEER_LINKED,
	PEER_RELAYED,
	PEER_GONE,
};

struct peer {
	uint32_t node;
	struct mesh *mesh;
	enum peer_state state;
	/* Queues frames from the start. */
	struct link *link;
	struct dialer *dialer;
	uint64_t wanted_at;
	bool was_launching;
	UT_hash_handle hh;
};

struct mesh {
	struct mesh_setup setup;
	struct link *hub;
	struct dialer *hub_dialer;
	uint64_t created_at;
	/* Why the hub is lost, or NULL. */
	char *hub_loss;
	struct listener *listener;
	struct peer *peers;
	/* Set once withdrawing. */
	struct report *farewell;
	bool told_hub, leaving;
	/* Peers in the states from PEER_LOOKING_UP to PEER_LINKED. */
	uint32_t open_count;
};

static const char *name_of(const struct peer *peer)
{
	return peer->mesh->setup.name_of(peer->mesh->setup.owner, peer->node);
}

static bool is_open(enum peer_state state)
{
	return state >= PEER_LOOKING_UP && state <= PEER_LINKED;
}

/* The hub hears last, so that its word overtakes no frame on a link. */
static void tell_hub_if_last(struct mesh *mesh)
{
	if (!mesh->farewell || mesh->open_count)
		return;
	if (!mesh->told_hub)
		link_send_report(mesh->hub, FRAME_GONE, mesh->setup.self.node,
				 mesh->farewell);
	mesh->told_hub = true;
	if (mesh->leaving && mesh->hub_loss)
		mesh->setup.left(mesh->setup.owner);
	else if (mesh->leaving)
		link_finish(mesh->hub);
}

static void set_state(struct peer *peer, enum peer_state state)
{
	struct mesh *mesh = peer->mesh;

	dialer_destroy(peer->dialer);
	peer->dialer = NULL;
	mesh->open_count += is_open(state) - is_open(peer->state);
	peer->state = state;
	tell_hub_if_last(mesh);
}

static void lose_peer(struct peer *peer, const struct report *why)
{
	const struct mesh_setup *setup = &peer->mesh->setup;

	if (peer->state == PEER_GONE)
		return;
	link_close(peer->link);
	set_state(peer, PEER_GONE);
	setup->gone(setup->owner, peer->node, why);
}

static void lose_peer_with_hub(struct peer *peer)
{
	struct report why =
		report_make(REPORT_FATAL, 1, "cannot reach %s without srun: %s",
			    name_of(peer), peer->mesh->hub_loss);

	lose_peer(peer, &why);
}

static void on_peer_ended(void *owner, const char *cause)
{
	struct peer *peer = owner;
	struct report why = report_make(
		REPORT_FATAL, 1,
		"lost the link to %s (%s): its slurmstepd has probably died",
		name_of(peer), cause ? cause : "closed without a word");

	lose_peer(peer, &why);
}

static void pass_on(struct peer *peer, const struct frame *frame)
{
	const struct mesh_setup *setup = &peer->mesh->setup;
	struct frame from_peer = *frame;

	from_peer.node = peer->node;
	setup->received(setup->owner, &from_peer);
}

static void on_peer_frame(void *owner, const struct frame *frame)
{
	struct peer *peer = owner;
	struct report why;

	if (frame_is_between_servers(frame->type))
		pass_on(peer, frame);
	else if (frame->type == FRAME_GONE &&
		 report_decode(frame->payload, &why))
		lose_peer(peer, &why);
	else
		on_peer_ended(peer, "it broke the protocol");
}

static struct link *new_link(struct mesh *mesh, struct link_setup setup)
{
	setup.loop = mesh->setup.loop;
	setup.fills = mesh->setup.fills;
	return link_create(&setup);
}

static struct peer *peer_of(struct mesh *mesh, uint32_t node)
{
	struct peer *peer;

	HASH_FIND(hh, mesh->peers, &node, sizeof(node), peer);
	if (peer)
		return peer;
	peer = must_calloc(1, sizeof(*peer));
	peer->node = node;
	peer->mesh = mesh;
	peer->wanted_at = now_us();
	peer->link =
		new_link(mesh, (struct link_setup){ .owner = peer,
						    .feeds = mesh->setup.feeds,
						    .received = on_peer_frame,
						    .ended = on_peer_ended });
	HASH_ADD(hh, mesh->peers, node, sizeof(node), peer);
	return peer;
}

static void trace_link(struct mesh *mesh, uint32_t node, uint64_t since)
{
	if (mesh->setup.tracing)
		link_send_blob(mesh->hub, FRAME_SPAN, NODE_HUB,
			       span_encode(SPAN_LINK, node, since));
}

static void on_peer_linked(void *owner, int fd)
{
	struct peer *peer = owner;

	if (peer->state != PEER_UNKNOWN)
		trace_link(peer->mesh, peer->node, peer->wanted_at);
	link_attach(peer->link, fd);
	set_state(peer, PEER_LINKED);
}

/* Asking also subscribes to the news that the node has gone. */
static void look_up(struct peer *peer)
{
	link_send(peer->mesh->hub, FRAME_LOOKUP, peer->node,
		  (struct slice){ 0 });
	set_state(peer, PEER_LOOKING_UP);
}

static void use_hub(struct peer *peer)
{
	if (peer->state == PEER_UNKNOWN)
		look_up(peer);
	link_divert(peer->link, peer->mesh->hub);
	set_state(peer, PEER_RELAYED);
}

static void lose_peer_unrelayed(struct peer *peer, const char *cause)
{
	const struct mesh_setup *setup = &peer->mesh->setup;
	char *own = must_strdup(setup->name_of(setup->owner, setup->self.node));
	struct report why = report_make(
		REPORT_FATAL, 1,
		"%s cannot connect to %s (%s), and relaying is off (WireupRelay): open TCP %s between nodes",
		own, name_of(peer), cause, setup->port_range_text);

	free(own);
	lose_peer(peer, &why);
}

static void on_peer_unreachable(void *owner, const char *why)
{
	struct peer *peer = owner;
	struct mesh *mesh = peer->mesh;
	struct report warning;

	if (!mesh->setup.may_relay) {
		lose_peer_unrelayed(peer, why);
		return;
	}
	if (mesh->hub_loss) {
		lose_peer_with_hub(peer);
		return;
	}
	warning = report_make(
		REPORT_RELAYING, 0,
		"cannot connect to %s (%s), so data goes through srun, which is slower: open TCP %s between nodes",
		name_of(peer), why, mesh->setup.port_range_text);
	link_send_report(mesh->hub, FRAME_REPORT, NODE_HUB, &warning);
	use_hub(peer);
}

static struct sockaddr_storage read_announcement(struct reader payload)
{
	uint32_t port = take_u32(&payload);
	struct in6_addr host = { 0 };
	const void *bytes = take_bytes(&payload, sizeof(host));
	struct sockaddr_storage address;

	if (bytes)
		memcpy(&host, bytes, sizeof(host));
	address = address_of_host(host);
	address_set_port(&address, port);
	return address;
}

static void dial(struct peer *peer, struct reader announcement)
{
	const struct mesh_setup *setup = &peer->mesh->setup;
	struct dialer_setup call = {
		.loop = setup->loop,
		.self = &setup->self,
		.peer = peer->node,
		.address = read_announcement(announcement),
		.patience_ms = setup->may_relay ? PEER_PATIENCE_MS
						: LAST_RESORT_PATIENCE_MS,
		.owner = peer,
		.linked = on_peer_linked,
		.failed = on_peer_unreachable,
	};
	const char *refusal =
		setup->address_of(setup->owner, peer->node, &call.address);

	if (refusal) {
		on_peer_unreachable(peer, refusal);
		return;
	}
	set_state(peer, PEER_DIALING);
	peer->dialer = dialer_create(&call);
}

/*
 * Of two calls that cross, the lower node's is kept. Neither side sends on a
 * call before it is accepted, so the one that is dropped takes no frame along.
 */
static bool admit(void *owner, uint32_t node)
{
	struct mesh *mesh = owner;
	struct peer *peer = peer_of(mesh, node);

	if (node == mesh->setup.self.node || peer->state >= PEER_LINKED ||
	    (mesh->farewell && peer->state == PEER_UNKNOWN))
		return false;
	return node < mesh->setup.self.node || !peer->dialer ||
	       !dialer_is_committed(peer->dialer);
}

static void on_accepted(void *owner, uint32_t node, int fd)
{
	on_peer_linked(peer_of(owner, node), fd);
}

/* A node that Slurm has yet to start is late, and not silent. */
static bool answer_for_if_launching(struct peer *peer)
{
	if (!peer->was_launching || peer->state != PEER_LOOKING_UP ||
	    now_us() - peer->mesh->created_at > LAUNCH_PATIENCE_US)
		return false;
	pass_on(peer, &(struct frame){ .type = FRAME_PONG });
	return true;
}

static void hear_of_peer(struct peer *peer, const struct frame *frame)
{
	struct reader payload = frame->payload;
	struct report why;

	if (frame->type == FRAME_ADDRESS) {
		if (peer->state == PEER_LOOKING_UP)
			dial(peer, payload);
	} else if (frame->type == FRAME_LAUNCHING) {
		peer->was_launching = true;
		answer_for_if_launching(peer);
	} else if (frame->type == FRAME_GONE) {
		/* A link tells for itself, after its last frame. */
		if (peer->state != PEER_LINKED && report_decode(payload, &why))
			lose_peer(peer, &why);
	} else if (!peer->mesh->setup.may_relay) {
		lose_peer_unrelayed(peer, "it sends through srun");
	} else if (frame_is_between_servers(frame->type)) {
		/* Only now, so that a stuck server keeps no order from us. */
		link_set_feeds(peer->mesh->hub, peer->mesh->setup.feeds);
		if (peer->state < PEER_LINKED)
			use_hub(peer);
		pass_on(peer, frame);
	}
}

static void on_hub_frame(void *owner, const struct frame *frame)
{
	struct mesh *mesh = owner;

	/* These go on to the server, like relayed ones. */
	if (frame_is_for_services(frame->type))
		link_set_feeds(mesh->hub, mesh->setup.feeds);
	if (frame->node == NODE_HUB)
		mesh->setup.received(mesh->setup.owner, frame);
	else if (frame->node < mesh->setup.node_count &&
		 frame->node != mesh->setup.self.node)
		hear_of_peer(peer_of(mesh, frame->node), frame);
}

static void on_hub_lost(void *owner, const char *why)
{
	struct mesh *mesh = owner;

	link_close(mesh->hub);
	mesh->hub_loss = must_strdup(why ? why : "it has ended");
	for (struct peer *peer = mesh->peers; peer; peer = peer->hh.next)
		if (peer->state == PEER_LOOKING_UP ||
		    peer->state == PEER_RELAYED)
			lose_peer_with_hub(peer);
	mesh->setup.hub_lost(mesh->setup.owner, mesh->hub_loss);
	tell_hub_if_last(mesh);
}

static void on_hub_linked(void *owner, int fd)
{
	struct mesh *mesh = owner;

	trace_link(mesh, NODE_HUB, mesh->created_at);
	link_attach(mesh->hub, fd);
}

struct mesh *mesh_create(const struct mesh_setup *setup)
{
	struct mesh *mesh = must_calloc(1, sizeof(*mesh));

	mesh->setup = *setup;
	mesh->created_at = now_us();
	mesh->hub =
		new_link(mesh, (struct link_setup){ .owner = mesh,
						    .received = on_hub_frame,
						    .ended = on_hub_lost });
	mesh->hub_dialer = dialer_create(&(struct dialer_setup){
		.loop = setup->loop,
		.self = &mesh->setup.self,
		.peer = NODE_HUB,
		.address = setup->hub_address,
		.patience_ms = HUB_PATIENCE_MS,
		.owner = mesh,
		.linked = on_hub_linked,
		.failed = on_hub_lost,
	});
	return mesh;
}

void mesh_destroy(struct mesh *mesh)
{
	struct peer *peer = mesh->peers;

	HASH_CLEAR(hh, mesh->peers);
	while (peer) {
		struct peer *next = peer->hh.next;

		dialer_destroy(peer->dialer);
		link_destroy(peer->link);
		free(peer);
		peer = next;
	}
	listener_destroy(mesh->listener);
	dialer_destroy(mesh->hub_dialer);
	link_destroy(mesh->hub);
	free(mesh->hub_loss);
	free(mesh->farewell);
	free(mesh);
}

void mesh_listen(struct mesh *mesh, int fd,
		 const struct sockaddr_storage *address)
{
	struct in6_addr host = address_to_host(address);
	struct blob *announcement = blob_create();
	struct listener_setup setup = {
		.loop = mesh->setup.loop,
		.self = &mesh->setup.self,
		.node_count = mesh->setup.node_count,
		.owner = mesh,
		.admit = admit,
		.linked = on_accepted,
	};

	mesh->listener = listener_create(&setup, fd);
	blob_put_u32(announcement, address_port(address));
	blob_put(announcement, &host, sizeof(host));
	link_send_blob(mesh->hub, FRAME_ANNOUNCE, NODE_HUB, announcement);
}

void mesh_send(struct mesh *mesh, const struct frame *frame)
{
	struct peer *peer = peer_of(mesh, frame->node);

	if (frame->type == FRAME_PING && answer_for_if_launching(peer))
		return;
	if (peer->state == PEER_UNKNOWN && mesh->hub_loss)
		lose_peer_with_hub(peer);
	else if (peer->state == PEER_UNKNOWN)
		look_up(peer);
	link_forward(peer->state == PEER_RELAYED ? mesh->hub : peer->link,
		     frame, peer->node);
}

struct link *mesh_hub_link(struct mesh *mesh)
{
	return mesh->hub;
}

void mesh_withdraw(struct mesh *mesh, const struct report *why)
{
	if (mesh->farewell)
		return;
	mesh->farewell = must_calloc(1, sizeof(*why));
	*mesh->farewell = *why;
	for (struct peer *peer = mesh->peers; peer; peer = peer->hh.next) {
		/* A call that is under way is completed first. */
		if (is_open(peer->state)) {
			link_send_report(peer->link, FRAME_GONE,
					 mesh->setup.self.node, why);
			link_finish(peer->link);
		}
	}
	tell_hub_if_last(mesh);
}

void mesh_leave(struct mesh *mesh, const struct report *why)
{
	mesh_withdraw(mesh, why);
	mesh->leaving = true;
	tell_hub_if_last(mesh);
}

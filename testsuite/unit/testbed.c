#include "testbed.h"

static const char *name_of(void *owner, uint32_t node)
{
	static const char *const names[TESTBED_NODES] = { "n0", "n1", "n2" };

	EXPECT(node < TESTBED_NODES);
	return names[node];
}

static void tell_user(void *owner, const char *text)
{
	blob_print(((struct testbed *)owner)->told, "%s\n", text);
}

static bool output_is_unread(void *owner)
{
	return false;
}

static void on_cancel(void *owner)
{
	((struct testbed *)owner)->cancelled = true;
}

static void on_finished(void *owner)
{
	((struct testbed *)owner)->finished = true;
}

void testbed_open(struct testbed *testbed)
{
	struct hub_setup setup = {
		.loop = open_loop(),
		.self = { "the secret", NODE_HUB },
		.node_count = TESTBED_NODES,
		.owner = testbed,
		.name_of = name_of,
		.tell_user = tell_user,
		.output_is_unread = output_is_unread,
		.cancel_step = on_cancel,
		.finished = on_finished,
	};

	*testbed = (struct testbed){ .told = blob_create() };
	testbed->hub =
		hub_create(&setup, listen_on_loopback(&testbed->hub_address));
}

void testbed_close(struct testbed *testbed)
{
	for (uint32_t node = 0; node < TESTBED_NODES; node++)
		station_crash(&testbed->stations[node]);
	if (testbed->hub)
		hub_destroy(testbed->hub);
	blob_drop(testbed->told);
	close_loops();
}

static const char *address_of(void *owner, uint32_t node,
			      struct sockaddr_storage *address)
{
	return NULL;
}

static void on_received(void *owner, const struct frame *frame)
{
	struct station *station = owner;
	struct reader payload = frame->payload;
	struct contact *contact;

	if (frame->node == NODE_HUB) {
		station->woken |= frame->type == FRAME_WAKE;
		station->told_to_end |= frame->type == FRAME_END_STEP;
		return;
	}
	/* For a station that has not started. */
	if (frame->type == FRAME_PONG)
		return;
	EXPECT(frame->node < TESTBED_NODES && frame->type == FRAME_CHUNK);
	contact = &station->contacts[frame->node];
	EXPECT(!contact->gone);
	EXPECT(take_u32(&payload) == station->node);
	EXPECT(take_u32(&payload) == contact->received++);
}

static void on_gone(void *owner, uint32_t node, const struct report *why)
{
	struct contact *contact = &((struct station *)owner)->contacts[node];

	EXPECT(!contact->gone);
	contact->gone = true;
	contact->why_gone = *why;
}

static void on_hub_lost(void *owner, const char *why)
{
	((struct station *)owner)->hub_lost = true;
}

static void on_left(void *owner)
{
	((struct station *)owner)->left = true;
}

struct station *station_start(struct testbed *testbed, uint32_t node)
{
	struct station *station = &testbed->stations[node];

	station->node = node;
	station->mesh = mesh_create(&(struct mesh_setup){
		.loop = open_loop(),
		.self = { "the secret", node },
		.node_count = TESTBED_NODES,
		.hub_address = testbed->hub_address,
		.port_range_text = TESTBED_PORTS,
		.may_relay = !testbed->forbids_relaying,
		.owner = station,
		.name_of = name_of,
		.address_of = address_of,
		.received = on_received,
		.gone = on_gone,
		.hub_lost = on_hub_lost,
		.left = on_left,
	});
	return station;
}

void station_listen(struct station *station)
{
	struct sockaddr_storage address;
	int fd = listen_on_loopback(&address);

	mesh_listen(station->mesh, fd, &address);
}

int station_listen_behind_firewall(struct station *station)
{
	struct sockaddr_storage hidden, announced;
	int fd = refuse_on_loopback(&announced);

	mesh_listen(station->mesh, listen_on_loopback(&hidden), &announced);
	return fd;
}

void station_send(struct station *from, uint32_t to, uint32_t frame_count)
{
	while (frame_count--) {
		struct blob *filler =
			random_blob(random_size(FRAME_PAYLOAD_MAX - 8));
		struct blob *payload = blob_create();

		blob_put_u32(payload, to);
		blob_put_u32(payload, from->contacts[to].sent++);
		blob_put(payload, filler->data, filler->size);
		mesh_send(from->mesh,
			  &(struct frame){ .type = FRAME_CHUNK,
					   .node = to,
					   .payload = blob_reader(payload) });
		blob_drop(payload);
		blob_drop(filler);
	}
}

bool station_has_all_from(const struct station *station,
			  const struct station *sender)
{
	return station->contacts[sender->node].received ==
	       sender->contacts[station->node].sent;
}

void station_crash(struct station *station)
{
	if (station->mesh)
		mesh_destroy(station->mesh);
	station->mesh = NULL;
}

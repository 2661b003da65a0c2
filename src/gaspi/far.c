#include "gaspi/far.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include <rdma/fi_endpoint.h>

#include "gaspi/health.h"
#include "gaspi/rma.h"

#define COMPLETIONS_AT_ONCE 64
#define SENDS_PER_LINK 16
#define RECEIVES_PER_LINK 8
#define SHARED_RECEIVES 64

/* A connectionless endpoint hears from anyone, and in any order. */
struct envelope {
	uint8_t secret[SECRET_SIZE];
	uint32_t rank;
	uint32_t number;
};

struct parcel {
	struct work work;
	struct link *link; /* NULL on a shared endpoint */
	struct region *region;
	size_t size; /* with the envelope */
	struct parcel *next, *next_made;
	struct envelope envelope;
	char packet[PACKET_SIZE];
};

#define MESSAGE_SIZE (sizeof(struct envelope) + PACKET_SIZE)

struct link {
	struct peer *peer;
	struct wireup_peer handle;
	bool dialed;
	int error; /* which the next poll acts on */
	uint32_t sent, received;
	unsigned int sending; /* parcels, with those in the backlog */
	struct parcel *backlog;
	struct parcel *early;
	struct link *next;
};

static struct {
	struct carrier carrier;
	struct link *links;
	struct parcel *made, *spare, *unposted;
	bool has_chores; /* a backlog, an error, or an unposted receive */
	bool wants_retry;
} far;

static struct link *link_of(struct peer *peer)
{
	struct link *link = peer->link;

	if (!link) {
		link = peer->link = must_calloc(1, sizeof(*link));
		link->peer = peer;
		LL_PREPEND(far.links, link);
	}
	return link;
}

const struct wireup_peer *far_handle(const struct peer *peer)
{
	return &((const struct link *)peer->link)->handle;
}

/* The callers are in the middle of ops, so the peer is lost only later. */
bool far_check(struct peer *peer, ssize_t result)
{
	if (!result)
		return true;
	if (result != -FI_EAGAIN)
		link_of(peer)->error = (int)-result;
	far.has_chores = far.wants_retry = true;
	return false;
}

static bool have_spare_parcel(void)
{
	struct parcel *parcel;

	if (far.spare)
		return true;
	/* Not cleared, so that only the pages in use take memory. */
	parcel = must_realloc(NULL, sizeof(*parcel));
	parcel->region = NULL;
	LL_PREPEND2(far.made, parcel, next_made);
	if (provider.info->domain_attr->mr_mode & FI_MR_LOCAL) {
		parcel->region =
			region_open(&parcel->envelope, MESSAGE_SIZE, false);
		if (!parcel->region)
			return false;
	}
	LL_PREPEND(far.spare, parcel);
	return true;
}

static struct parcel *take_parcel(struct link *link,
				  void (*complete)(struct work *, int, size_t))
{
	struct parcel *parcel = far.spare;

	far.spare = parcel->next;
	parcel->work.complete = complete;
	parcel->link = link;
	return parcel;
}

static void post_receive(struct parcel *parcel)
{
	struct link *link = parcel->link;
	ssize_t result;

	if (link && (link->peer->lost || link->error))
		return;
	result =
		fi_recv(link ? link->handle.recv_ep : wireup_endpoint(launcher),
			&parcel->envelope, MESSAGE_SIZE,
			region_descriptor(parcel->region), FI_ADDR_UNSPEC,
			&parcel->work);
	if (!result)
		return;
	if (link)
		far_check(link->peer, result);
	LL_PREPEND(far.unposted, parcel);
	far.has_chores = far.wants_retry = true;
}

static void deliver(struct link *link, const struct parcel *parcel)
{
	link->received++;
	if (!link->peer->lost &&
	    !inbox_take(link->peer, parcel->packet,
			parcel->size - sizeof(parcel->envelope)))
		health_lose(link->peer->rank, "it sent a bad packet");
}

static struct parcel *take_early(struct link *link)
{
	struct parcel **place = &link->early, *parcel;

	while (*place && (*place)->envelope.number != link->received)
		place = &(*place)->next;
	parcel = *place;
	if (parcel)
		*place = parcel->next;
	return parcel;
}

static void deliver_in_order(struct link *link, const struct parcel *parcel)
{
	size_t size = offsetof(struct parcel, envelope) + parcel->size;
	struct parcel *early;

	if (parcel->envelope.number != link->received) {
		early = must_calloc(1, sizeof(*early));
		memcpy(early, parcel, size);
		LL_APPEND(link->early, early);
		return;
	}
	deliver(link, parcel);
	while ((early = take_early(link))) {
		deliver(link, early);
		free(early);
	}
}

static bool is_from_far_rank(const struct parcel *parcel)
{
	const struct envelope *envelope = &parcel->envelope;

	return parcel->size >= sizeof(*envelope) &&
	       parcel->size <= MESSAGE_SIZE &&
	       engine_is_secret(envelope->secret) &&
	       envelope->rank < engine.size &&
	       engine_node_index(envelope->rank) < 0;
}

static void on_received(struct work *work, int error, size_t size)
{
	struct parcel *parcel = (struct parcel *)work;

	parcel->size = size;
	if (error && parcel->link)
		far_check(parcel->link->peer, -error);
	if (!error && is_from_far_rank(parcel))
		deliver_in_order(link_of(peer_get(parcel->envelope.rank)),
				 parcel);
	post_receive(parcel);
}

static bool post_receives(struct link *link, size_t count)
{
	for (size_t i = 0; i < count && i < provider.info->rx_attr->size; i++) {
		if (!have_spare_parcel())
			return false;
		post_receive(take_parcel(link, on_received));
	}
	return true;
}

static void on_sent(struct work *work, int error, size_t size)
{
	struct parcel *parcel = (struct parcel *)work;

	parcel->link->sending--;
	if (error)
		far_check(parcel->link->peer, -error);
	LL_PREPEND(far.spare, parcel);
}

static void send_backlog(struct link *link)
{
	const struct wireup_peer *handle = &link->handle;
	struct parcel *parcel;

	while ((parcel = link->backlog) && !link->error) {
		bool inject =
			parcel->size <= provider.info->tx_attr->inject_size;
		ssize_t result =
			inject ? fi_inject(handle->ep, &parcel->envelope,
					   parcel->size, handle->addr)
			       : fi_send(handle->ep, &parcel->envelope,
					 parcel->size,
					 region_descriptor(parcel->region),
					 handle->addr, &parcel->work);

		if (!far_check(link->peer, result))
			return;
		link->backlog = parcel->next;
		if (inject)
			on_sent(&parcel->work, 0, 0);
	}
}

static void *claim(struct peer *peer)
{
	struct link *link = peer->link;

	if (link->sending >= SENDS_PER_LINK || link->error)
		return NULL;
	if (have_spare_parcel())
		return far.spare->packet;
	far_check(peer, -FI_ENOMEM);
	return NULL;
}

static void send_packet(struct peer *peer, size_t size)
{
	struct link *link = peer->link;
	struct parcel *parcel = take_parcel(link, on_sent);

	memcpy(parcel->envelope.secret, engine.secret, SECRET_SIZE);
	parcel->envelope.rank = engine.rank;
	parcel->envelope.number = link->sent++;
	parcel->size = sizeof(parcel->envelope) + size;
	link->sending++;
	LL_APPEND(link->backlog, parcel);
	send_backlog(link);
}

static void open_link(struct peer *peer)
{
	struct link *link = link_of(peer);
	int result;

	if (link->dialed || peer->linked || peer->lost)
		return;
	result = wireup_connect(launcher, peer->rank, 0, &link->handle);
	link->dialed = true;
	if (result == -EAGAIN)
		return;
	if (result)
		health_lose(peer->rank, wireup_error());
	else if (wireup_endpoint(launcher) ||
		 post_receives(link, RECEIVES_PER_LINK))
		peer->linked = true;
	else
		health_lose(peer->rank, "there is no memory to receive in");
}

void far_take_connection(unsigned int rank)
{
	struct peer *peer = peer_get(rank);

	link_of(peer)->dialed = false;
	open_link(peer);
}

/* Its parcels are not used again: the provider may yet report on them. */
static void close_link(struct peer *peer)
{
	link_of(peer)->backlog = NULL;
	wireup_disconnect(launcher, peer->rank);
	rma_abandon(peer);
}

static bool is_hang_up(int error)
{
	return error == FI_ECANCELED || error == FI_ENOTCONN ||
	       error == FI_ECONNRESET || error == FI_ESHUTDOWN ||
	       error == FI_ECONNABORTED || error == FI_EIO || error == EPIPE;
}

static void do_chores(void)
{
	struct parcel *parcel, *next, *unposted = far.unposted;
	struct link *link;

	far.has_chores = false;
	far.unposted = NULL;
	LL_FOREACH_SAFE(unposted, parcel, next)
		post_receive(parcel);
	LL_FOREACH(far.links, link) {
		if (link->error)
			health_lose(link->peer->rank,
				    is_hang_up(link->error)
					    ? NULL
					    : strerror(link->error));
		send_backlog(link);
	}
}

static void take_error(void)
{
	struct fi_cq_err_entry entry = { 0 };
	struct work *work;

	if (fi_cq_readerr(provider.cq, &entry, 0) < 0)
		return;
	work = entry.op_context;
	if (work)
		work->complete(work, entry.err ? abs(entry.err) : FI_EIO, 0);
}

bool far_poll(void)
{
	struct fi_cq_msg_entry entries[COMPLETIONS_AT_ONCE];
	ssize_t count;

	if (!engine.far)
		return false;
	count = fi_cq_read(provider.cq, entries, COMPLETIONS_AT_ONCE);
	if (count == -FI_EAVAIL)
		take_error();
	for (ssize_t i = 0; i < count; i++) {
		struct work *work = entries[i].op_context;

		work->complete(work, 0, entries[i].len);
	}
	if (far.has_chores)
		do_chores();
	return count > 0 || count == -FI_EAVAIL;
}

bool far_wants_retry(void)
{
	bool wanted = far.wants_retry;

	far.wants_retry = false;
	return wanted;
}

bool far_prepare_sleep(void)
{
	struct fid *queue = &provider.cq->fid;

	return fi_trywait(wireup_fabric(launcher), &queue, 1) != -FI_EAGAIN;
}

bool far_is_idle(void)
{
	struct link *link;

	LL_FOREACH(far.links, link)
		if (link->sending && !link->peer->lost)
			return false;
	return true;
}

static struct remote_key key_of(const struct segment *segment)
{
	return region_key(segment->region);
}

gaspi_return_t far_open(void)
{
	far.carrier = (struct carrier){
		.open = open_link,
		.claim = claim,
		.send = send_packet,
		.close = close_link,
		.transfer = rma_transfer_op,
		.atomic = provider_shares_atomics() ? rma_atomic_op : NULL,
		.ordered_size = provider_ordered_size(),
		.key_of = key_of,
	};
	engine.far = &far.carrier;
	if (wireup_endpoint(launcher) && !post_receives(NULL, SHARED_RECEIVES))
		return GASPI_ERR_DEVICE;
	return GASPI_SUCCESS;
}

void far_close(void)
{
	struct parcel *parcel, *next_parcel;
	struct link *link, *next_link;

	rma_close();
	LL_FOREACH_SAFE(far.links, link, next_link) {
		LL_FOREACH_SAFE(link->early, parcel, next_parcel)
			free(parcel);
		link->peer->link = NULL;
		free(link);
	}
	for (parcel = far.made; parcel; parcel = next_parcel) {
		next_parcel = parcel->next_made;
		region_close(parcel->region);
		free(parcel);
	}
	far = (__typeof__(far)){ 0 };
	engine.far = NULL;
}

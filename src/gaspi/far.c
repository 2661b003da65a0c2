#include "gaspi/far.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include <rdma/fi_endpoint.h>

#include "gaspi/health.h"
#include "gaspi/parcel.h"
#include "gaspi/patience.h"
#include "gaspi/rma.h"

#define COMPLETIONS_AT_ONCE 64
#define SENDS_PER_LINK 16
#define RECEIVES_PER_LINK 8
#define SHARED_RECEIVES 64

/* How far the two ends have come in closing their connection. */
struct parting {
	bool begun, said_last, heard_last, said_bye, heard_bye;
};

struct link {
	struct peer *peer;
	struct wireup_peer handle;
	unsigned int connection; /* counts those that were closed */
	struct parting parting;
	bool is_to_close, has_closed; /* for hang_up */
	bool dialed;
	struct patience patience; /* with its first message */
	int error;		  /* which the next poll acts on */
	uint32_t sent, received;
	unsigned int sending; /* parcels, with those in the backlog */
	struct parcel *backlog;
	struct parcel *early;
	struct link *next;
};

static struct {
	struct carrier carrier;
	struct link *links;
	struct parcel *unposted;
	bool has_chores; /* a backlog, error, parting, or unposted receive */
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

static struct parcel *take_parcel(struct link *link,
				  void (*complete)(struct work *, int, size_t))
{
	struct parcel *parcel = parcel_take();

	if (!parcel)
		return NULL;
	parcel->work.complete = complete;
	parcel->link = link;
	parcel->connection = link ? link->connection : 0;
	return parcel;
}

static bool is_outdated(const struct parcel *parcel)
{
	const struct link *link = parcel->link;

	return link &&
	       (link->peer->lost || link->connection != parcel->connection);
}

static void post_receive(struct parcel *parcel)
{
	struct link *link = parcel->link;
	ssize_t result;

	if (is_outdated(parcel) || (link && link->error)) {
		parcel_give_back(parcel);
		return;
	}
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

static void begin_parting(struct link *link)
{
	link->parting.begun = far.has_chores = true;
	link->peer->linked = false;
}

static void deliver(struct link *link, const struct parcel *parcel)
{
	enum parcel_kind kind = parcel->envelope.kind;

	link->received++;
	if (kind != PARCEL_PACKET) {
		begin_parting(link);
		link->parting.heard_last = true;
		link->parting.heard_bye = kind == PARCEL_BYE;
	} else if (!link->peer->lost &&
		   !inbox_take(link->peer, parcel->packet,
			       parcel->size - sizeof(parcel->envelope))) {
		health_lose(link->peer->rank, "it sent a bad packet");
	}
}

static void deliver_in_order(struct link *link, const struct parcel *parcel)
{
	struct parcel *early;

	if (parcel->envelope.number == link->received)
		deliver(link, parcel);
	else
		parcel_hold(&link->early, parcel);
	while ((early = parcel_release(&link->early, link->received))) {
		deliver(link, early);
		free(early);
	}
}

static void on_received(struct work *work, int error, size_t size)
{
	struct parcel *parcel = (struct parcel *)work;

	parcel->size = size;
	if (error && parcel->link && !is_outdated(parcel))
		far_check(parcel->link->peer, -error);
	if (!error && parcel_is_genuine(parcel))
		deliver_in_order(link_of(peer_get(parcel->envelope.rank)),
				 parcel);
	post_receive(parcel);
}

static bool post_receives(struct link *link, size_t count)
{
	for (size_t i = 0; i < count && i < provider.info->rx_attr->size; i++) {
		struct parcel *parcel = take_parcel(link, on_received);

		if (!parcel)
			return false;
		post_receive(parcel);
	}
	return true;
}

static void on_sent(struct work *work, int error, size_t size)
{
	struct parcel *parcel = (struct parcel *)work;

	if (!is_outdated(parcel)) {
		parcel->link->sending--;
		far_check(parcel->link->peer, -error);
	}
	parcel_give_back(parcel);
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
	if (parcel_peek())
		return parcel_peek()->packet;
	far_check(peer, -FI_ENOMEM);
	return NULL;
}

/* After a claim. */
static void send_parcel(struct link *link, enum parcel_kind kind, size_t size)
{
	struct parcel *parcel = take_parcel(link, on_sent);

	memcpy(parcel->envelope.secret, engine.secret, SECRET_SIZE);
	parcel->envelope.rank = engine.rank;
	parcel->envelope.kind = kind;
	parcel->envelope.number = link->sent++;
	parcel->size = sizeof(parcel->envelope) + size;
	link->sending++;
	LL_APPEND(link->backlog, parcel);
	send_backlog(link);
}

static void send_packet(struct peer *peer, size_t size)
{
	send_parcel(peer->link, PARCEL_PACKET, size);
}

static void open_link(struct peer *peer)
{
	struct link *link = link_of(peer);
	int result;

	if (link->dialed || peer->lost)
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

	/* It lives, and would wait for our answers. */
	if (peer->lost)
		wireup_disconnect(launcher, rank);
	if (peer->linked || link_of(peer)->parting.begun)
		return;
	link_of(peer)->dialed = false;
	open_link(peer);
}

/* If the peer lives, it may have seen no fault and would wait for us. */
static void close_link(struct peer *peer)
{
	link_of(peer)->backlog = NULL;
	wireup_abandon(launcher, peer->rank);
	rma_abandon(peer);
}

/*
 * Either end may close a connection, and the stream goes on over the next one.
 * Each says LAST once its transfers have ended. The higher rank then says BYE,
 * on which the lower one closes: nothing can be lost any more.
 */
static bool hang_up(struct peer *peer)
{
	struct link *link = link_of(peer);
	bool is_closed = link->has_closed || peer->lost || !link->dialed;

	link->has_closed = false;
	link->is_to_close = !is_closed;
	if (!is_closed && peer->linked)
		begin_parting(link);
	return is_closed;
}

static void finish_parting(struct link *link)
{
	wireup_disconnect(launcher, link->peer->rank);
	*link = (struct link){ .peer = link->peer,
			       .connection = link->connection + 1,
			       .has_closed = link->is_to_close,
			       .next = link->next };
}

static void go_on_parting(struct link *link)
{
	struct parting *parting = &link->parting;
	struct peer *peer = link->peer;

	if (parting->heard_bye || (parting->said_bye && link->error)) {
		finish_parting(link);
		return;
	}
	far.has_chores = true;
	if (!parting->said_last && !peer->transfers && claim(peer)) {
		send_parcel(link, PARCEL_LAST, 0);
		parting->said_last = true;
	}
	if (parting->said_last && parting->heard_last && !parting->said_bye &&
	    engine.rank > peer->rank && claim(peer)) {
		send_parcel(link, PARCEL_BYE, 0);
		parting->said_bye = true;
	}
}

bool far_take_shutdown(unsigned int rank)
{
	struct link *link = link_of(peer_get(rank));

	if (!link->parting.said_bye)
		return false;
	finish_parting(link);
	return true;
}

static bool suggests_death(int error)
{
	return error == FI_ECANCELED || error == FI_ENOTCONN ||
	       error == FI_ECONNRESET || error == FI_ESHUTDOWN ||
	       error == FI_ECONNABORTED || error == FI_EIO || error == EPIPE;
}

/* Returns true if ops may now go on. */
static bool tend(struct link *link)
{
	unsigned int connection = link->connection, sending = link->sending;

	if (link->parting.begun)
		go_on_parting(link);
	if (link->error)
		health_lose(link->peer->rank, suggests_death(link->error)
						      ? NULL
						      : strerror(link->error));
	send_backlog(link);
	if (link->backlog && !link->backlog->envelope.number)
		patience_spend(&link->patience, link->peer->rank);
	return link->connection != connection || link->sending < sending;
}

static bool do_chores(void)
{
	struct parcel *parcel, *next, *unposted = far.unposted;
	struct link *link;
	bool has_moved = false;

	far.has_chores = false;
	far.unposted = NULL;
	LL_FOREACH_SAFE(unposted, parcel, next)
		post_receive(parcel);
	LL_FOREACH(far.links, link)
		if (!link->peer->lost)
			has_moved |= tend(link);
	return has_moved;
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
	return (far.has_chores && do_chores()) || count > 0 ||
	       count == -FI_EAVAIL;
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
		.hang_up = wireup_endpoint(launcher) ? NULL : hang_up,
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
	parcels_close();
	far = (__typeof__(far)){ 0 };
	engine.far = NULL;
}

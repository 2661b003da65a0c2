#include "api/peers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include <rdma/fi_cm.h>

#include "api/arbiter.h"
#include "api/deck.h"
#include "api/events.h"
#include "api/listener.h"
#include "api/loader.h"

/* So that a flood of requests cannot keep a call past its timeout. */
#define EVENTS_AT_ONCE 64

/* The most connection data that any provider delivers. */
#define CM_DATA_MAX 256

struct request {
	struct fi_info *info; /* NULL if there is no request */
	struct handshake handshake;
};

struct peer {
	int rank;
	enum link_state state;
	bool wanted; /* the caller has asked for it */
	struct fid_ep *ep;
	struct fid_ep *loop_ep; /* the far end of a connection to ourselves */
	fi_addr_t addr;		/* in the address vector, if it is there */
	int ends_connecting;
	struct handshake ours;
	struct request held;
	struct key key;
	char host[HOST_NAME_MAX + 1];
	struct failure failure;
	struct event_slot outcome;
	struct event_slot shutdown;
	struct peer *next;
};

struct peers {
	struct fabric *fabric;
	struct step *step;
	struct listener listener;
	const struct card *card; /* ours */
	struct key key;
	struct peer **by_rank;
	struct peer *known;
	struct event_queue events;
	struct event_slot strangers;
};

static struct peer *find_or_add(struct peers *peers, int rank)
{
	struct peer *peer = peers->by_rank[rank];

	if (peer)
		return peer;
	peer = calloc(1, sizeof(*peer));
	if (!peer)
		return NULL;
	peer->rank = rank;
	peer->addr = FI_ADDR_UNSPEC;
	peer->ours.rank = step_rank(peers->step);
	peers->by_rank[rank] = peer;
	LL_PREPEND(peers->known, peer);
	return peer;
}

static bool is_self(const struct peer *peer)
{
	return (uint32_t)peer->rank == peer->ours.rank;
}

static bool is_connecting(const struct peer *peer)
{
	return peer->state == LINK_DIALING || peer->state == LINK_ACCEPTING;
}

static void close_link(struct peers *peers, struct peer *peer)
{
	bool connected = peer->state == LINK_UP;

	fabric_close_endpoint(peers->fabric, &peer->ep, connected);
	fabric_close_endpoint(peers->fabric, &peer->loop_ep, false);
	event_withdraw(&peers->events, &peer->outcome);
	event_withdraw(&peers->events, &peer->shutdown);
	peer->ends_connecting = 0;
	peer->state = LINK_IDLE;
}

/* Takes the cause from wireup_error(). */
static void fail_link(struct peers *peers, struct peer *peer, int code)
{
	close_link(peers, peer);
	if (!peer->wanted)
		return;
	/* To the caller -EAGAIN would mean "still under way". */
	if (code == -EAGAIN)
		code = -ENOBUFS;
	error_set(code, "cannot connect to rank %d%s%s: %s", peer->rank,
		  *peer->host ? " on " : "", peer->host, wireup_error());
	failure_keep(&peer->failure, code);
	peer->state = LINK_FAILED;
	event_post(&peers->events, &peer->outcome,
		   (struct wireup_event){ WIREUP_REFUSED, peer->rank, code });
}

static int accept_card(struct peers *peers, struct peer *peer,
		       const struct card *card)
{
	const char *provider = peers->card->provider;

	peer->key = card->key;
	memcpy(peer->host, card->host, sizeof(peer->host));
	if (*card->failure)
		return error_set(-EHOSTDOWN, "it does not listen: %s",
				 card->failure);
	if (strcmp(card->provider, provider) != 0)
		return error_set(-EPROTO, "it uses the provider %s, and we %s",
				 card->provider, provider);
	if (!provider_leaves_node(peers->fabric->info) &&
	    strcmp(card->host, peers->card->host) != 0)
		return error_set(-EHOSTUNREACH,
				 "the provider %s reaches no other node",
				 provider);
	return 0;
}

/* What is done with each peer's card; `rc` is not 0 where there is none. */
typedef void card_user(struct peers *peers, struct peer *peer,
		       struct card *card, int rc);

static void play_hand(struct peers *peers, struct deck *deck, card_user *use)
{
	size_t count = deck_draw(deck);

	for (size_t place = 0; place < count; place++) {
		struct peer *peer = peers->by_rank[deck_rank(deck, place)];
		struct card card = { 0 };
		int rc = deck_card(deck, place, &card);

		use(peers, peer, &card,
		    rc ? rc : accept_card(peers, peer, &card));
	}
}

/* An address stays for good: messages from it may come at any time. */
static int add_address(struct peers *peers, struct peer *peer,
		       const struct card *card)
{
	if (peer->addr != FI_ADDR_UNSPEC)
		return 0;
	return fabric_add_address(peers->fabric, card->address, &peer->addr);
}

static void link_by_address(struct peers *peers, struct peer *peer)
{
	peer->state = LINK_UP;
	event_post(&peers->events, &peer->outcome,
		   (struct wireup_event){ WIREUP_CONNECTED, peer->rank, 0 });
}

/* verbs resolves the route as it creates the endpoint. */
static int open_endpoint_to(struct peers *peers, struct peer *peer,
			    struct card *card)
{
	struct fi_info info = *peers->fabric->info;

	info.dest_addr = card->address;
	info.dest_addrlen = card->address_size;
	return fabric_open_endpoint(peers->fabric, &info, peer, &peer->ep);
}

static int dial(struct peers *peers, struct peer *peer, struct card *card)
{
	uint8_t data[HANDSHAKE_SIZE];
	int rc = open_endpoint_to(peers, peer, card);

	if (rc)
		return rc;
	peer->state = LINK_DIALING;
	peer->ends_connecting = 1;
	peer->ours.serial++;
	handshake_encode(&peer->ours, HANDSHAKE_REQUEST, &peer->key, data);
	rc = fi_connect(peer->ep, card->address, data, sizeof(data));
	return libfabric_check(rc, "fi_connect");
}

static void reject(struct peers *peers, struct request *request)
{
	if (!request->info)
		return;
	fi_reject(peers->listener.passive, request->info->handle, NULL, 0);
	libfabric.freeinfo(request->info);
	request->info = NULL;
}

static int accept_held(struct peers *peers, struct peer *peer)
{
	struct fid_ep **ep = is_self(peer) ? &peer->loop_ep : &peer->ep;
	uint8_t data[HANDSHAKE_SIZE];
	int rc;

	if (!is_self(peer)) {
		close_link(peers, peer);
		peer->state = LINK_ACCEPTING;
	}
	peer->ours.seen = peer->held.handshake.serial;
	rc = fabric_open_endpoint(peers->fabric, peer->held.info, peer, ep);
	if (rc) {
		reject(peers, &peer->held);
		return rc;
	}
	libfabric.freeinfo(peer->held.info);
	peer->held.info = NULL;
	peer->ends_connecting++;
	handshake_encode(&peer->ours, HANDSHAKE_ACCEPT, &peers->key, data);
	return libfabric_check(fi_accept(*ep, data, sizeof(data)), "fi_accept");
}

/* Called whenever a peer's state or its held request has changed. */
static void settle(struct peers *peers, struct peer *peer)
{
	enum verdict verdict;
	int rc = 0;

	if (!peer->held.info)
		return;
	verdict = arbitrate(peer->state, &peer->ours, &peer->held.handshake);
	if (verdict == VERDICT_REJECT)
		reject(peers, &peer->held);
	else if (verdict == VERDICT_ACCEPT)
		rc = accept_held(peers, peer);
	if (rc)
		fail_link(peers, peer, rc);
}

static void on_request(struct peers *peers, struct fi_eq_cm_entry *entry,
		       size_t size)
{
	struct request request = { .info = entry->info };
	struct peer *peer;

	if (!handshake_decode(&request.handshake, HANDSHAKE_REQUEST,
			      &peers->key, entry->data, size) ||
	    request.handshake.rank >= (uint32_t)step_size(peers->step)) {
		reject(peers, &request);
		event_post(&peers->events, &peers->strangers,
			   (struct wireup_event){ WIREUP_REJECTED, -1, 0 });
		return;
	}
	peer = find_or_add(peers, (int)request.handshake.rank);
	if (!peer || request.handshake.serial <= peer->held.handshake.serial) {
		reject(peers, &request);
		return;
	}
	reject(peers, &peer->held);
	peer->held = request;
	settle(peers, peer);
}

/* A rank's port can pass to anyone once that rank has exited. */
static int check_acceptance(struct peer *peer, const uint8_t *data, size_t size)
{
	struct handshake theirs;

	if (!handshake_decode(&theirs, HANDSHAKE_ACCEPT, &peer->key, data,
			      size) ||
	    theirs.seen != peer->ours.serial)
		return error_set(-EACCES, "a stranger answered at its address");
	if (theirs.serial > peer->ours.seen)
		peer->ours.seen = theirs.serial;
	return 0;
}

static void on_connected(struct peers *peers, struct fi_eq_cm_entry *entry,
			 size_t size)
{
	struct peer *peer = entry->fid->context;
	bool dialed = peer->state == LINK_DIALING;
	struct wireup_event event = {
		.type = dialed ? WIREUP_CONNECTED : WIREUP_ACCEPTED,
		.rank = peer->rank,
	};
	int rc = 0;

	if (dialed && entry->fid == &peer->ep->fid)
		rc = check_acceptance(peer, entry->data, size);
	if (rc) {
		fail_link(peers, peer, rc);
	} else if (--peer->ends_connecting == 0) {
		peer->state = LINK_UP;
		event_post(&peers->events, &peer->outcome, event);
	}
	settle(peers, peer);
}

static void on_lost(struct peers *peers, struct peer *peer, int code)
{
	if (is_connecting(peer)) {
		error_set(code, "%s", libfabric.strerror(-code));
		fail_link(peers, peer, code);
		settle(peers, peer);
	} else if (peer->state == LINK_UP) {
		peer->state = LINK_DOWN;
		event_post(&peers->events, &peer->shutdown,
			   (struct wireup_event){ WIREUP_SHUTDOWN, peer->rank,
						  0 });
	}
}

static int handle_error(struct peers *peers)
{
	struct fi_eq_err_entry entry = { 0 };
	ssize_t rc = fi_eq_readerr(peers->fabric->eq, &entry, 0);

	if (rc < 0)
		return (int)rc;
	/* What goes wrong on the listener concerns only whoever called it. */
	if (entry.fid && entry.fid->fclass == FI_CLASS_EP)
		on_lost(peers, entry.fid->context,
			entry.err ? -abs(entry.err) : -EIO);
	return 0;
}

static int handle_event(struct peers *peers)
{
	union {
		struct fi_eq_cm_entry entry;
		uint8_t room[sizeof(struct fi_eq_cm_entry) + CM_DATA_MAX];
	} buffer;
	struct fi_eq_cm_entry *entry = &buffer.entry;
	uint32_t type;
	ssize_t size;

	/*
	 * After a stale EAGAIN, tcp takes a caller's hang-up for "try again".
	 */
	errno = 0;
	size = fi_eq_read(peers->fabric->eq, &type, &buffer, sizeof(buffer), 0);
	if (size == -FI_EAVAIL)
		return handle_error(peers);
	if (size < 0)
		return (int)size;
	if (type == FI_CONNREQ)
		on_request(peers, entry, size - sizeof(*entry));
	else if (type == FI_CONNECTED)
		on_connected(peers, entry, size - sizeof(*entry));
	else if (type == FI_SHUTDOWN)
		on_lost(peers, entry->fid->context, -ECONNRESET);
	return 0;
}

int peers_progress(struct peers *peers)
{
	int rc = 0;

	if (!peers->fabric->eq)
		return 0;
	for (int i = 0; i < EVENTS_AT_ONCE && !rc; i++)
		rc = handle_event(peers);
	return rc == -FI_EAGAIN ? 0 : libfabric_check(rc, "fi_eq_read");
}

int peers_create(struct fabric *fabric, struct step *step, struct card *card,
		 struct peers **result)
{
	struct peers *peers = calloc(1, sizeof(*peers));
	int rc;

	if (!peers)
		return error_no_memory();
	peers->fabric = fabric;
	peers->step = step;
	peers->card = card;
	peers->by_rank = calloc(step_size(step), sizeof(struct peer *));
	rc = peers->by_rank ? key_generate(&peers->key) : error_no_memory();
	if (!rc)
		rc = listener_open(fabric, card, &peers->listener);
	if (rc) {
		peers_destroy(peers);
		return rc;
	}
	card->key = peers->key;
	*result = peers;
	return 0;
}

void peers_destroy(struct peers *peers)
{
	struct peer *peer, *next;

	if (!peers)
		return;
	LL_FOREACH_SAFE(peers->known, peer, next) {
		reject(peers, &peer->held);
		close_link(peers, peer);
		free(peer);
	}
	listener_close(&peers->listener);
	free(peers->by_rank);
	free(peers);
}

struct fid_ep *peers_endpoint(const struct peers *peers)
{
	return peers ? peers->listener.connectionless : NULL;
}

/* Whoever connects to a rank without a card gets its failure then. */
static void learn_sender(struct peers *peers, struct peer *peer,
			 struct card *card, int rc)
{
	if (!rc)
		(void)add_address(peers, peer, card);
}

/*
 * A provider cannot tell who sent a message that came before the sender's
 * address did, so a receive for that sender would never match it.
 */
int peers_learn_senders(struct peers *peers)
{
	struct deck *deck;
	int rc = 0;

	if (!(peers->fabric->info->caps & (FI_DIRECTED_RECV | FI_SOURCE)))
		return 0;
	deck = deck_create(peers->step);
	if (!deck)
		return -ENOMEM;
	for (int rank = 0; rank < step_size(peers->step) && !rc; rank++) {
		if (!find_or_add(peers, rank))
			rc = error_no_memory();
		else if (deck_want(deck, rank))
			play_hand(peers, deck, learn_sender);
	}
	play_hand(peers, deck, learn_sender);
	deck_destroy(deck);
	return rc;
}

bool peers_need_dialing(const struct peers *peers, int rank)
{
	return !peers->by_rank[rank] ||
	       peers->by_rank[rank]->state == LINK_IDLE;
}

static void start_link(struct peers *peers, struct peer *peer,
		       struct card *card, int rc)
{
	/* The caller may have listed it twice. */
	if (peer->state != LINK_IDLE)
		return;
	if (!rc)
		rc = peers_endpoint(peers) ? add_address(peers, peer, card)
					   : dial(peers, peer, card);
	if (rc)
		fail_link(peers, peer, rc);
	else if (peers_endpoint(peers))
		link_by_address(peers, peer);
}

/* Returns whether it takes the peer's card to go on. */
static bool want(struct peers *peers, struct peer *peer)
{
	peer->wanted = true;
	if (peer->state != LINK_IDLE)
		return false;
	if (notices_include(step_notices(peers->step), NOTICE_DEATH,
			    peer->rank))
		fail_link(peers, peer, error_set(-EHOSTDOWN, "it has died"));
	else if (peer->addr != FI_ADDR_UNSPEC)
		link_by_address(peers, peer);
	return peer->state == LINK_IDLE;
}

int peers_dial(struct peers *peers, const int *ranks, size_t count, int lowest)
{
	struct deck *deck = NULL;
	int rc = 0;

	for (size_t i = 0; i < count && !rc; i++) {
		struct peer *peer;

		if (ranks[i] < lowest)
			continue;
		peer = find_or_add(peers, ranks[i]);
		if (peer && !want(peers, peer))
			continue;
		deck = deck ? deck : deck_create(peers->step);
		if (!peer || !deck)
			rc = error_no_memory();
		else if (deck_want(deck, ranks[i]))
			play_hand(peers, deck, start_link);
	}
	if (deck)
		play_hand(peers, deck, start_link);
	deck_destroy(deck);
	return rc;
}

int peers_get(const struct peers *peers, int rank, struct wireup_peer *result)
{
	const struct peer *peer = peers->by_rank[rank];

	*result = (struct wireup_peer){ .addr = FI_ADDR_UNSPEC };
	if (peer->state == LINK_FAILED)
		return failure_report(&peer->failure);
	/* A link that is down may still hold messages for the caller. */
	if (peer->state != LINK_UP && peer->state != LINK_DOWN)
		return -EAGAIN;
	result->ep = peer->ep ? peer->ep : peers_endpoint(peers);
	result->recv_ep = peer->loop_ep ? peer->loop_ep : result->ep;
	result->addr = peer->addr;
	return 0;
}

void peers_disconnect(struct peers *peers, int rank)
{
	struct peer *peer = peers->by_rank[rank];

	if (!peer)
		return;
	peer->wanted = false;
	close_link(peers, peer);
	settle(peers, peer);
}

bool peers_have_event(const struct peers *peers)
{
	return peers && peers->events.slots;
}

bool peers_take_event(struct peers *peers, struct wireup_event *event)
{
	if (!peers || !event_take(&peers->events, event))
		return false;
	if (event->type == WIREUP_REFUSED)
		failure_report(&peers->by_rank[event->rank]->failure);
	return true;
}

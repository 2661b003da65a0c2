/*
 * The input is a byte that picks the side, a read size, and the peer's bytes.
 */
#include "common/handshake.h"

#include <string.h>
#include <sys/param.h>

#include "target.h"

static const struct identity caller = { "the secret", 1 };
static const struct identity callee = { "the secret", 2 };

static void pass(struct handshake *from, struct handshake *to,
		 struct blob *record)
{
	blob_put(record, from->output, from->output_size);
	handshake_feed(to, from->output, from->output_size);
}

/* What that side gets from a true peer. The nonces here are constant. */
static void put_true_bytes(struct blob *record, bool dialing)
{
	struct blob *unused = blob_create();
	struct handshake dialer, acceptor;

	handshake_dial(&dialer, &caller, callee.node);
	handshake_accept(&acceptor, &callee);
	pass(&acceptor, &dialer, dialing ? record : unused);
	pass(&dialer, &acceptor, dialing ? unused : record);
	pass(&acceptor, &dialer, dialing ? record : unused);
	blob_drop(unused);
}

static void run(struct reader input)
{
	bool dialing = take_u8(&input) & 1;
	size_t read_size = 1 + take_u8(&input);
	enum handshake_result result = HANDSHAKE_CONTINUE;
	struct blob *truth = blob_create();
	struct reader offered = input;
	struct handshake handshake;

	if (dialing)
		handshake_dial(&handshake, &caller, callee.node);
	else
		handshake_accept(&handshake, &callee);
	while (result == HANDSHAKE_CONTINUE && input.size) {
		size_t wanted = handshake_wanted(&handshake);
		struct blob *piece = take_copy(&input, MIN(read_size, wanted));

		assert(wanted && wanted <= HANDSHAKE_FRAME_MAX);
		result = handshake_feed(&handshake, piece->data, piece->size);
		blob_drop(piece);
	}
	put_true_bytes(truth, dialing);
	assert((result == HANDSHAKE_PROVEN) ==
	       (offered.size >= truth->size &&
		!memcmp(offered.data, truth->data, truth->size)));
	blob_drop(truth);
}

static void make_seeds(void)
{
	for (int dialing = 0; dialing < 2; dialing++) {
		struct blob *seed = blob_create();

		put_u8(seed, dialing);
		put_u8(seed, 10);
		put_true_bytes(seed, dialing);
		save_seed(seed);
	}
}

const struct target handshake_target = { "handshake", run, make_seeds };

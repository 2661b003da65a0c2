#include "common/handshake.h"

#include "harness.h"

static const struct identity caller = { "the secret", 4 };
static const struct identity callee = { "the secret", 9 };

struct recording {
	uint8_t bytes[HANDSHAKE_FRAME_MAX];
	size_t size;
};

static struct recording take_output(struct handshake *handshake)
{
	struct recording said = { .size = handshake->output_size };

	memcpy(said.bytes, handshake->output, said.size);
	handshake->output_size = 0;
	return said;
}

/* In pieces, checking that it wants just what is left of the frame. */
static enum handshake_result play(struct recording said, struct handshake *to)
{
	struct reader bytes = reader_of(said.bytes, said.size);
	enum handshake_result result = HANDSHAKE_CONTINUE;

	EXPECT(said.size);
	while (bytes.size && result == HANDSHAKE_CONTINUE) {
		struct reader piece;

		EXPECT(handshake_wanted(to) == bytes.size);
		piece = take_random_piece(&bytes);
		result = handshake_feed(to, piece.data, piece.size);
	}
	return result;
}

/* Starts a call, and returns the dialer's response. */
static struct recording call(struct handshake *dialer,
			     struct handshake *acceptor,
			     const struct identity *as)
{
	handshake_dial(dialer, as, callee.node);
	EXPECT(!dialer->output_size);
	handshake_accept(acceptor, &callee);
	EXPECT(play(take_output(acceptor), dialer) == HANDSHAKE_CONTINUE);
	return take_output(dialer);
}

static void set_sender(struct recording *said, uint32_t node)
{
	struct frame frame;
	uint32_t length = frame_read_header(said->bytes, &frame);

	frame_write_header(said->bytes, frame.type, node, length);
}

SEEDED_TEST(both_sides_prove_the_secret_and_want_no_more, 200)
{
	struct handshake dialer, acceptor;

	EXPECT(play(call(&dialer, &acceptor, &caller), &acceptor) ==
	       HANDSHAKE_PROVEN);
	EXPECT(acceptor.peer == caller.node);
	EXPECT(play(take_output(&acceptor), &dialer) == HANDSHAKE_PROVEN);
	EXPECT(!handshake_wanted(&dialer) && !handshake_wanted(&acceptor));
	EXPECT(!dialer.output_size);
}

SEEDED_TEST(a_wrong_secret_gets_no_answer, 50)
{
	struct identity stranger = caller;
	struct handshake dialer, acceptor;

	stranger.secret[random_below(SECRET_SIZE)] ^= 1 << random_below(8);
	EXPECT(play(call(&dialer, &acceptor, &stranger), &acceptor) ==
	       HANDSHAKE_REFUSED);
	EXPECT(!acceptor.output_size);
}

TEST(every_bit_of_a_response_and_a_welcome_counts)
{
	for (size_t bit = 0; bit < 8UL * HANDSHAKE_FRAME_MAX; bit++) {
		struct handshake dialer, acceptor, fooled;
		struct recording said = call(&dialer, &acceptor, &caller);
		struct recording damaged = said;

		fooled = acceptor;
		damaged.bytes[bit / 8] ^= 1 << bit % 8;
		EXPECT(play(damaged, &fooled) >= HANDSHAKE_REFUSED);
		EXPECT(play(said, &acceptor) == HANDSHAKE_PROVEN);
		damaged = take_output(&acceptor);
		damaged.bytes[bit / 8 % damaged.size] ^= 1 << bit % 8;
		EXPECT(play(damaged, &dialer) >= HANDSHAKE_REFUSED);
	}
}

TEST(a_recorded_call_cannot_be_replayed_to_either_side)
{
	struct recording challenge, response, welcome;
	struct handshake dialer, acceptor;

	handshake_dial(&dialer, &caller, callee.node);
	handshake_accept(&acceptor, &callee);
	play(challenge = take_output(&acceptor), &dialer);
	play(response = take_output(&dialer), &acceptor);
	EXPECT(play(welcome = take_output(&acceptor), &dialer) ==
	       HANDSHAKE_PROVEN);

	handshake_accept(&acceptor, &callee);
	EXPECT(play(response, &acceptor) == HANDSHAKE_REFUSED);
	handshake_dial(&dialer, &caller, callee.node);
	EXPECT(play(challenge, &dialer) == HANDSHAKE_CONTINUE);
	EXPECT(play(welcome, &dialer) == HANDSHAKE_REFUSED);
}

TEST(a_dialers_own_proof_is_no_welcome)
{
	struct handshake dialer, acceptor;
	struct recording response = call(&dialer, &acceptor, &caller);
	struct recording welcome = { .size = FRAME_HEADER_SIZE + PROOF_SIZE };

	frame_write_header(welcome.bytes, FRAME_WELCOME, callee.node,
			   PROOF_SIZE);
	memcpy(welcome.bytes + FRAME_HEADER_SIZE,
	       response.bytes + FRAME_HEADER_SIZE + NONCE_SIZE, PROOF_SIZE);
	EXPECT(play(welcome, &dialer) == HANDSHAKE_REFUSED);
}

TEST(a_node_cannot_be_made_to_answer_its_own_challenge)
{
	struct handshake dialer, acceptor;
	struct recording said;

	handshake_accept(&acceptor, &callee);
	handshake_dial(&dialer, &callee, caller.node);
	said = take_output(&acceptor);
	set_sender(&said, caller.node);
	EXPECT(play(said, &dialer) == HANDSHAKE_CONTINUE);
	said = take_output(&dialer);
	set_sender(&said, caller.node);
	EXPECT(play(said, &acceptor) == HANDSHAKE_REFUSED);
}

TEST(a_call_that_reaches_the_wrong_node_fails)
{
	struct handshake dialer, acceptor;
	struct recording challenge;

	handshake_accept(&acceptor, &callee);
	challenge = take_output(&acceptor);
	handshake_dial(&dialer, &caller, callee.node + 1);
	EXPECT(play(challenge, &dialer) == HANDSHAKE_REFUSED);

	/* Also when somebody between them rewrites the number. */
	set_sender(&challenge, callee.node + 1);
	handshake_dial(&dialer, &caller, callee.node + 1);
	EXPECT(play(challenge, &dialer) == HANDSHAKE_CONTINUE);
	EXPECT(play(take_output(&dialer), &acceptor) == HANDSHAKE_REFUSED);
}

SEEDED_TEST(another_version_is_named, 20)
{
	struct handshake dialer, acceptor;
	struct recording said = call(&dialer, &acceptor, &caller);

	said.bytes[1]++;
	EXPECT(play(said, &acceptor) == HANDSHAKE_OTHER_VERSION);
	EXPECT(acceptor.peer_version == WIRE_VERSION + 1);

	handshake_dial(&dialer, &caller, callee.node);
	handshake_accept(&acceptor, &callee);
	said = take_output(&acceptor);
	said.bytes[1] += 2;
	EXPECT(play(said, &dialer) == HANDSHAKE_OTHER_VERSION);
	EXPECT(dialer.peer_version == WIRE_VERSION + 2);
}

TEST(more_bytes_than_wanted_are_refused)
{
	uint8_t bytes[HANDSHAKE_FRAME_MAX + 1] = { 0 };
	struct handshake dialer, acceptor;
	struct recording said = call(&dialer, &acceptor, &caller);

	memcpy(bytes, said.bytes, said.size);
	EXPECT(handshake_feed(&acceptor, bytes, said.size + 1) ==
	       HANDSHAKE_REFUSED);
}

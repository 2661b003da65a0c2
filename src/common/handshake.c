#include "common/handshake.h"

#include <sodium.h>
#include <string.h>

_Static_assert(PROOF_SIZE == crypto_generichash_BYTES, "a proof is one hash");

static size_t payload_size(enum frame_type type)
{
	return (type == FRAME_WELCOME ? 0 : NONCE_SIZE) +
	       (type == FRAME_CHALLENGE ? 0 : PROOF_SIZE);
}

static void prove(const struct handshake *handshake, enum frame_type type,
		  bool own, uint8_t proof[PROOF_SIZE])
{
	const struct identity *self = handshake->self;
	struct blob *facts = blob_create();

	blob_put_u32(facts, type);
	blob_put_u32(facts, own ? self->node : handshake->peer);
	blob_put_u32(facts, own ? handshake->peer : self->node);
	blob_put(facts, own ? handshake->own_nonce : handshake->peer_nonce,
		 NONCE_SIZE);
	blob_put(facts, own ? handshake->peer_nonce : handshake->own_nonce,
		 NONCE_SIZE);
	crypto_generichash(proof, PROOF_SIZE, facts->data, facts->size,
			   self->secret, SECRET_SIZE);
	blob_drop(facts);
}

static void say(struct handshake *handshake, enum frame_type type)
{
	uint8_t *payload = handshake->output + FRAME_HEADER_SIZE;

	frame_write_header(handshake->output, type, handshake->self->node,
			   payload_size(type));
	handshake->output_size = FRAME_HEADER_SIZE + payload_size(type);
	if (type != FRAME_WELCOME) {
		randombytes_buf(handshake->own_nonce, NONCE_SIZE);
		memcpy(payload, handshake->own_nonce, NONCE_SIZE);
		payload += NONCE_SIZE;
	}
	if (type != FRAME_CHALLENGE)
		prove(handshake, type, true, payload);
}

void handshake_dial(struct handshake *handshake, const struct identity *self,
		    uint32_t peer)
{
	*handshake = (struct handshake){ .self = self,
					 .peer = peer,
					 .expected = FRAME_CHALLENGE };
}

void handshake_accept(struct handshake *handshake, const struct identity *self)
{
	*handshake =
		(struct handshake){ .self = self, .expected = FRAME_RESPONSE };
	say(handshake, FRAME_CHALLENGE);
}

size_t handshake_wanted(const struct handshake *handshake)
{
	return FRAME_HEADER_SIZE + payload_size(handshake->expected) -
	       handshake->input_size;
}

static enum handshake_result check_header(struct handshake *handshake)
{
	struct frame frame;
	uint32_t length = frame_read_header(handshake->input, &frame);

	handshake->peer_version = frame.version;
	if (frame.type != handshake->expected)
		return HANDSHAKE_REFUSED;
	if (frame.version != WIRE_VERSION)
		return HANDSHAKE_OTHER_VERSION;
	if (frame.type == FRAME_RESPONSE)
		handshake->peer = frame.node;
	if (handshake->peer == NODE_GUEST && handshake->host)
		handshake->self = handshake->host;
	if (frame.node != handshake->peer || length != payload_size(frame.type))
		return HANDSHAKE_REFUSED;
	return HANDSHAKE_CONTINUE;
}

static enum handshake_result answer(struct handshake *handshake)
{
	const uint8_t *payload = handshake->input + FRAME_HEADER_SIZE;
	enum frame_type type = handshake->expected;
	uint8_t proof[PROOF_SIZE];

	if (type != FRAME_WELCOME) {
		memcpy(handshake->peer_nonce, payload, NONCE_SIZE);
		payload += NONCE_SIZE;
	}
	if (type == FRAME_CHALLENGE) {
		say(handshake, FRAME_RESPONSE);
		handshake->expected = FRAME_WELCOME;
		handshake->input_size = 0;
		return HANDSHAKE_CONTINUE;
	}
	prove(handshake, type, false, proof);
	if (sodium_memcmp(proof, payload, PROOF_SIZE))
		return HANDSHAKE_REFUSED;
	if (type == FRAME_RESPONSE)
		say(handshake, FRAME_WELCOME);
	return HANDSHAKE_PROVEN;
}

enum handshake_result handshake_feed(struct handshake *handshake,
				     const void *bytes, size_t size)
{
	enum handshake_result result = HANDSHAKE_CONTINUE;

	if (size > handshake_wanted(handshake))
		return HANDSHAKE_REFUSED;
	memcpy(handshake->input + handshake->input_size, bytes, size);
	handshake->input_size += size;
	if (handshake->input_size >= FRAME_HEADER_SIZE)
		result = check_header(handshake);
	if (result != HANDSHAKE_CONTINUE || handshake_wanted(handshake))
		return result;
	return answer(handshake);
}

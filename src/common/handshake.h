/*
 * Mutual proof of the step's secret, without I/O. The acceptor speaks first and
 * tells a stranger nothing but a nonce. A proof covers both nonces, both node
 * numbers and its frame's type, so it can be neither replayed nor reflected.
 */
#ifndef WIREUP_HANDSHAKE_H
#define WIREUP_HANDSHAKE_H

#include "common/wire.h"

enum {
	NONCE_SIZE = 32,
	PROOF_SIZE = 32,
	HANDSHAKE_FRAME_MAX = FRAME_HEADER_SIZE + NONCE_SIZE + PROOF_SIZE,
};

/* The number under which another step's hub calls a hub. */
#define NODE_GUEST (NODE_HUB - 1)

struct identity {
	uint8_t secret[SECRET_SIZE];
	uint32_t node;
};

enum handshake_result {
	HANDSHAKE_CONTINUE,
	HANDSHAKE_PROVEN,
	HANDSHAKE_REFUSED,
	HANDSHAKE_OTHER_VERSION,
};

struct handshake {
	const struct identity *self;
	/* An acceptor may set this: it then is the self for NODE_GUEST. */
	const struct identity *host;
	uint32_t peer;
	uint16_t peer_version;
	enum frame_type expected;
	uint8_t own_nonce[NONCE_SIZE];
	uint8_t peer_nonce[NONCE_SIZE];
	uint8_t input[HANDSHAKE_FRAME_MAX];
	size_t input_size;
	/* For the caller to send, and then to set `output_size` to 0. */
	uint8_t output[HANDSHAKE_FRAME_MAX];
	size_t output_size;
};

void handshake_dial(struct handshake *handshake, const struct identity *self,
		    uint32_t peer);
void handshake_accept(struct handshake *handshake, const struct identity *self);

/* How many bytes to read next. Reading no more leaves later frames alone. */
size_t handshake_wanted(const struct handshake *handshake);
/*
 * An acceptor that gets HANDSHAKE_PROVEN may still turn the dialer away, by
 * closing in place of sending the output.
 */
enum handshake_result handshake_feed(struct handshake *handshake,
				     const void *bytes, size_t size);

#endif

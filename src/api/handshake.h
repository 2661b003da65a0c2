/*
 * The connection data of a request and of its acceptance. Each carries a token
 * made with the listener's key, which only the ranks of the step can look up.
 */
#ifndef WIREUP_API_HANDSHAKE_H
#define WIREUP_API_HANDSHAKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* verbs has room for about 55 bytes. */
#define HANDSHAKE_SIZE 30

struct key {
	uint8_t bytes[16];
};

enum handshake_kind {
	HANDSHAKE_REQUEST = 1,
	HANDSHAKE_ACCEPT,
};

/* A rank numbers its requests to each peer from 1, so none counts twice. */
struct handshake {
	uint32_t rank;	 /* the sender */
	uint32_t serial; /* its latest request to the receiver */
	uint32_t seen; /* the receiver's latest request that it is done with */
};

int key_generate(struct key *key);

void handshake_encode(const struct handshake *handshake,
		      enum handshake_kind kind, const struct key *key,
		      uint8_t data[HANDSHAKE_SIZE]);

/* False unless the data is of this kind and was made with this key. */
bool handshake_decode(struct handshake *handshake, enum handshake_kind kind,
		      const struct key *key, const uint8_t *data, size_t size);

#endif

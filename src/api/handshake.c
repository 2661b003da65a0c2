#include "api/handshake.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "api/error.h"

#define HANDSHAKE_VERSION 1

/* Numbers are in network byte order. */
struct __attribute__((packed)) wire {
	uint8_t version;
	uint8_t kind;
	uint32_t rank;
	uint32_t serial;
	uint32_t seen;
	uint8_t token[16]; /* a keyed hash of the fields above */
};

_Static_assert(sizeof(struct wire) == HANDSHAKE_SIZE, "wrong HANDSHAKE_SIZE");

int key_generate(struct key *key)
{
	if (sodium_init() < 0)
		return error_set(-EIO, "cannot initialize libsodium");
	randombytes_buf(key->bytes, sizeof(key->bytes));
	return 0;
}

void handshake_encode(const struct handshake *handshake,
		      enum handshake_kind kind, const struct key *key,
		      uint8_t data[HANDSHAKE_SIZE])
{
	struct wire wire = {
		.version = HANDSHAKE_VERSION,
		.kind = kind,
		.rank = htonl(handshake->rank),
		.serial = htonl(handshake->serial),
		.seen = htonl(handshake->seen),
	};

	crypto_generichash(wire.token, sizeof(wire.token),
			   (const uint8_t *)&wire, offsetof(struct wire, token),
			   key->bytes, sizeof(key->bytes));
	memcpy(data, &wire, sizeof(wire));
}

bool handshake_decode(struct handshake *handshake, enum handshake_kind kind,
		      const struct key *key, const uint8_t *data, size_t size)
{
	uint8_t expected[HANDSHAKE_SIZE];
	struct wire wire;

	/* It may be longer: verbs pads connection data. */
	if (size < sizeof(wire))
		return false;
	memcpy(&wire, data, sizeof(wire));
	handshake->rank = ntohl(wire.rank);
	handshake->serial = ntohl(wire.serial);
	handshake->seen = ntohl(wire.seen);
	handshake_encode(handshake, kind, key, expected);
	return sodium_memcmp(expected, data, sizeof(expected)) == 0;
}

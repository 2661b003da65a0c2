#include "server/pmix/identity.h"

#include <arpa/inet.h>
#include <string.h>

#include "server/pmix/release.h"

static void skip_introduction(struct reader *reader)
{
	const uint8_t *kind = take_bytes(reader, 1);

	/* A tool's differs, and is left as it is. */
	reader->failed |= kind && *kind != PEER_SIMPLE_CLIENT;
	take_string(reader);   /* namespace */
	take_u32(reader);      /* rank */
	take_string(reader);   /* libpmix's release */
	take_string(reader);   /* packing module */
	take_bytes(reader, 1); /* buffer type */
	take_string(reader);   /* store modules */
}

/*
 * A tool outside any step picks MUNGE, which the server does not load and could
 * tell it no more than the kernel has. The name grows into the credential.
 */
static void make_native(uint8_t *body, size_t size, struct identity identity)
{
	struct reader reader = reader_of(body, size);
	bool munge = !strcmp(take_string(&reader), "munge");
	uint32_t length = take_u32(&reader);

	if (!munge || length <= sizeof(identity) || length > reader.size)
		return;
	length = htonl(length - 1);
	memcpy(body, "native", sizeof("native"));
	memcpy(body + sizeof("native"), &length, sizeof(length));
	memcpy(body + sizeof("native") + sizeof(length), &identity,
	       sizeof(identity));
}

/*
 * Newer clients end the greeting with their pid and their ids once more. That
 * part is optional, so it goes. The header has been read and the size must
 * stay, so the credential grows by as much: libpmix reads only its start.
 */
void identity_restate(uint8_t *body, size_t size, struct identity identity)
{
	struct reader reader = reader_of(body, size);
	bool native = !strcmp(take_string(&reader), "native");
	uint32_t length = take_u32(&reader);
	uint8_t *credential = body + size - reader.size;
	size_t rest;

	make_native(body, size, identity);
	take_bytes(&reader, length);
	rest = reader.size;
	skip_introduction(&reader);
	if (reader.failed || !native || length < sizeof(identity))
		return;
	memmove(credential + length + reader.size, credential + length,
		rest - reader.size);
	memcpy(credential, &identity, sizeof(identity));
	length = htonl(length + reader.size);
	memcpy(credential - sizeof(length), &length, sizeof(length));
}

/*
 * Every node holds every card, so they are kept short: a version, the key, the
 * address behind its size, and three strings that each end in a zero.
 */
#include "api/card.h"

#include <string.h>

#define CARD_VERSION 1

struct reader {
	const uint8_t *next;
	size_t left;
};

static uint8_t *put_string(uint8_t *next, const char *string)
{
	return mempcpy(next, string, strlen(string) + 1);
}

size_t card_encode(const struct card *card, uint8_t data[CARD_MAX_SIZE])
{
	uint8_t *next = data;

	*next++ = CARD_VERSION;
	next = mempcpy(next, &card->key, sizeof(card->key));
	*next++ = card->address_size;
	next = mempcpy(next, card->address, card->address_size);
	next = put_string(next, card->host);
	next = put_string(next, card->provider);
	next = put_string(next, card->failure);
	return next - data;
}

static bool take(struct reader *reader, void *field, size_t size)
{
	if (size > reader->left)
		return false;
	memcpy(field, reader->next, size);
	reader->next += size;
	reader->left -= size;
	return true;
}

static bool take_string(struct reader *reader, char *field, size_t room)
{
	size_t length = strnlen((const char *)reader->next, reader->left);

	return length < room && take(reader, field, length + 1);
}

bool card_decode(struct card *card, const uint8_t *data, size_t size)
{
	struct reader reader = { data, size };
	uint8_t version, address_size;

	if (!take(&reader, &version, 1) || version != CARD_VERSION ||
	    !take(&reader, &card->key, sizeof(card->key)) ||
	    !take(&reader, &address_size, 1) ||
	    address_size > sizeof(card->address))
		return false;
	card->address_size = address_size;
	return take(&reader, card->address, address_size) &&
	       take_string(&reader, card->host, sizeof(card->host)) &&
	       take_string(&reader, card->provider, sizeof(card->provider)) &&
	       take_string(&reader, card->failure, sizeof(card->failure));
}

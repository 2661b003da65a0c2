/* What a rank publishes: where it listens, or why it does not. */
#ifndef WIREUP_API_CARD_H
#define WIREUP_API_CARD_H

#include <limits.h>
#include <stdalign.h>
#include <stdbool.h>

#include "api/error.h"
#include "api/handshake.h"

/* The name of the exchange that carries the cards. */
#define CARD_EXCHANGE "card"

struct card {
	alignas(max_align_t) uint8_t address[128];
	size_t address_size;
	struct key key;
	char host[HOST_NAME_MAX + 1];
	char provider[64];
	char failure[ERROR_TEXT_SIZE]; /* empty if the rank listens */
};

#define CARD_MAX_SIZE sizeof(struct card)

/* Returns the size. */
size_t card_encode(const struct card *card, uint8_t data[CARD_MAX_SIZE]);

bool card_decode(struct card *card, const uint8_t *data, size_t size);

#endif

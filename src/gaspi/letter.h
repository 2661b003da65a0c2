/* Messages of any size between the library's parts on two ranks, in order. */
#ifndef WIREUP_GASPI_LETTER_H
#define WIREUP_GASPI_LETTER_H

#include <stddef.h>

#include "gaspi/peer.h"

#define LETTER_SIZE_MAX (1UL << 30)

enum letter_kind {
	LETTER_COLLECTIVE,
	LETTER_PASSIVE,
	LETTER_PASSIVE_TAKEN,
	LETTER_PIPELINE,
	LETTER_IPC,
	LETTER_KINDS,
};

/* Its kind says what these mean. */
struct heading {
	enum letter_kind kind;
	uint64_t subject;
	uint32_t number;
	bool flag;
};

struct letter {
	struct heading heading;
	struct peer *sender;
	size_t size, arrived;
	struct letter *prev, *next;
	_Alignas(max_align_t) char data[];
};

/* Each takes over a whole letter, in a turn of progress. */
extern void (*const letter_handlers[LETTER_KINDS])(struct letter *letter);

/* Copies `data` unless that is NULL. Needs no lock. Freed by free(). */
struct letter *letter_create(struct heading heading, const void *data,
			     size_t size);
/* Takes it over, as peer_post does. */
void letter_post(struct peer *peer, struct letter *letter);
/* Returns false if the record is malformed. */
bool letter_take_part(struct peer *peer, const struct record *record,
		      const char *payload);
void letters_free(struct letter **list);

#endif

#include "gaspi/letter.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct letter *letter_create(struct heading heading, const void *data,
			     size_t size)
{
	struct letter *letter = must_realloc(NULL, sizeof(*letter) + size);

	*letter = (struct letter){ .heading = heading, .size = size };
	if (data)
		memcpy(letter->data, data, size);
	return letter;
}

void letter_post(struct peer *peer, struct letter *letter)
{
	struct op *op = op_create(peer, RECORD_LETTER, NULL, NULL);

	op->letter = letter;
	op->record.segment = letter->heading.kind;
	op->record.offset = letter->heading.subject;
	op->record.generation = letter->heading.number;
	op->record.value = letter->heading.flag;
	op->record.size = letter->size;
	peer_post(op);
}

bool letter_take_part(struct peer *peer, const struct record *record,
		      const char *payload)
{
	struct heading heading = { record->segment, record->offset,
				   record->generation, record->value };
	struct letter *letter;

	if (record->segment >= LETTER_KINDS || record->size > LETTER_SIZE_MAX)
		return false;
	if (!peer->arriving)
		peer->arriving = letter_create(heading, NULL, record->size);
	letter = peer->arriving;
	if (record->length > letter->size - letter->arrived)
		return false;
	memcpy(letter->data + letter->arrived, payload, record->length);
	letter->arrived += record->length;
	if (letter->arrived == letter->size) {
		peer->arriving = NULL;
		letter->sender = peer;
		letter_handlers[letter->heading.kind](letter);
	}
	return true;
}

void letters_free(struct letter **list)
{
	struct letter *letter, *next;

	DL_FOREACH_SAFE(*list, letter, next)
		free(letter);
	*list = NULL;
}

#include "api/deck.h"

#include <errno.h>
#include <stdlib.h>

#define HAND_MAX 64

struct deck {
	struct step *step;
	size_t wanted;
	struct lookup lookups[HAND_MAX];
	uint8_t data[HAND_MAX][CARD_MAX_SIZE];
};

struct deck *deck_create(struct step *step)
{
	struct deck *deck = malloc(sizeof(*deck));

	if (!deck) {
		error_no_memory();
		return NULL;
	}
	deck->step = step;
	deck->wanted = 0;
	return deck;
}

void deck_destroy(struct deck *deck)
{
	free(deck);
}

bool deck_want(struct deck *deck, int rank)
{
	deck->lookups[deck->wanted] = (struct lookup){
		.rank = rank,
		.buffer = deck->data[deck->wanted],
		.room = CARD_MAX_SIZE,
	};
	return ++deck->wanted == HAND_MAX;
}

size_t deck_draw(struct deck *deck)
{
	size_t count = deck->wanted;

	step_look_up_many(deck->step, CARD_EXCHANGE, deck->lookups, count);
	deck->wanted = 0;
	return count;
}

int deck_rank(const struct deck *deck, size_t place)
{
	return deck->lookups[place].rank;
}

int deck_card(const struct deck *deck, size_t place, struct card *card)
{
	ssize_t size = lookup_result(&deck->lookups[place]);

	if (size < 0)
		return (int)size;
	if (!card_decode(card, deck->data[place], size))
		return error_set(-EPROTO, "it runs another libwireup release");
	return 0;
}

/* Draws the cards of a list of ranks from the launcher, many at a time. */
#ifndef WIREUP_API_DECK_H
#define WIREUP_API_DECK_H

#include "api/card.h"
#include "api/step.h"

struct deck;

/* NULL after an error. */
struct deck *deck_create(struct step *step);
void deck_destroy(struct deck *deck);

/* Adds a rank to the next hand. Returns whether that is now full. */
bool deck_want(struct deck *deck, int rank);
/* Waits for the hand, and returns its size. The next one starts empty. */
size_t deck_draw(struct deck *deck);
/* Of the hand that was drawn. */
int deck_rank(const struct deck *deck, size_t place);
int deck_card(const struct deck *deck, size_t place, struct card *card);

#endif

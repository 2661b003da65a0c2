/* The protocols that a step's ranks are offered. */
#ifndef WIREUP_OFFER_H
#define WIREUP_OFFER_H

#include "common/wire.h"

enum offer {
	OFFER_PMIX = 1 << 0,
	OFFER_PMI1 = 1 << 1,
	OFFER_PMI2 = 1 << 2,
	OFFER_ALL = OFFER_PMIX | OFFER_PMI1 | OFFER_PMI2,
};

/* The set that one word of a setting stands for, or 0. */
uint32_t offers_parse(const char *word);
/* With commas. */
void offers_print(uint32_t offers, struct blob *text);
/* Ends the step, whose ranks would else run as so many one-rank jobs. */
struct report report_not_offered(const char *node, enum offer spoken,
				 uint32_t withheld);

#endif

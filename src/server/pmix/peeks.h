/*
 * Asks other nodes for what their ranks have committed by now, in one message
 * for each node. A rank's peeks are counted from 1, and answered in order.
 */
#ifndef WIREUP_PMIX_PEEKS_H
#define WIREUP_PMIX_PEEKS_H

#include "server/pmix/upcall.h"

struct peeks;

/* For one program. */
struct peeks *peeks_create(const struct pmix_host *host);
void peeks_destroy(struct peeks *peeks);

/* For those of the `count` ranks after that one whose key is not here. */
void peeks_ahead(struct peeks *peeks, uint32_t rank, uint32_t count,
		 const char *key);
/* Those that were asked in vain may be asked again. */
void peeks_renew(struct peeks *peeks);
/* For all that a rank of another node has. Returns the peek's number. */
uint32_t peeks_refresh(struct peeks *peeks, uint32_t rank);

uint32_t peeks_latest(const struct peeks *peeks, uint32_t rank);
bool peeks_is_answered(const struct peeks *peeks, uint32_t rank, uint32_t peek);
/* Takes a MESSAGE_PEEKED, and then tells of each rank. False if malformed. */
bool peeks_take_answer(struct peeks *peeks, uint32_t node, struct blob *message,
		       void (*answered)(uint32_t rank));

#endif

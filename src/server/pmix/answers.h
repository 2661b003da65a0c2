/*
 * The replies to gets. A client keeps all that a reply holds, so it is sent
 * each value only once. For one that asks for one rank after another, the next
 * ranks' values ride along, which saves it a round trip for each.
 */
#ifndef WIREUP_PMIX_ANSWERS_H
#define WIREUP_PMIX_ANSWERS_H

#include "server/pmix/ledger.h"
#include "server/pmix/tap.h"
#include "server/pmix/upcall.h"

/* What this node's ranks may read of that rank. */
const struct account *answers_account(const struct pmix_host *host,
				      uint32_t rank);
/* As a get arrives: how many of the ranks after the one that it asks to offer.
 */
uint32_t answers_plan(const struct pmix_host *host, const struct call *get);
/* Sends the account, which is the rank's, and what there is of the offer. */
void answers_send(const struct pmix_host *host, struct call *get, uint32_t rank,
		  const struct account *account, uint32_t offer);

#endif

/*
 * What read-ahead wants of other nodes, when no fence has collected it. Each is
 * asked once for several ranks, and answers at once with what it has.
 */
#ifndef WIREUP_PMIX_PEEK_H
#define WIREUP_PMIX_PEEK_H

#include "server/pmix/archive.h"
#include "server/pmix/upcall.h"

void peeks_open(const struct pmix_host *host, struct archive *archive);

/*
 * From libpmix's thread. Takes over the ranks, an array of uint32_t. What comes
 * goes to readahead_shelve(), with the version.
 */
void peek_at(struct blob *ranks, const char *key, uint64_t version);

#endif

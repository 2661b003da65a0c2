/* PMIx_Query: namespaces, process tables, process sets and groups. */
#ifndef WIREUP_PMIX_QUERIES_H
#define WIREUP_PMIX_QUERIES_H

#include "server/pmix/upcall.h"

/* In a step of several applications, each is a process set. */
#define PSET_FORMAT "wireup://app/%u"

void queries_front_open(const struct pmix_host *host);

#endif

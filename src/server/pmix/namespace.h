/* Tells libpmix of the step: the keys that the PMIx standard asks of a host. */
#ifndef WIREUP_PMIX_NAMESPACE_H
#define WIREUP_PMIX_NAMESPACE_H

#include "server/pmix/release.h"
#include "server/server.h"

/* With its local ranks. Exits if it cannot. */
void namespace_register(const struct server *server, hwloc_topology_t topology,
			const char *topology_xml, const char *scratch);
/* libpmix forgets all its keys, and removes the files that ranks registered. */
void namespace_deregister(const struct server *server);

/* Another namespace; with no layout, only that it has no ranks here. */
void namespace_register_foreign(const struct server *server, const char *name,
				const struct layout *layout);

#endif

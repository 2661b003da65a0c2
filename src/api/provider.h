/* Chooses a provider and one of its addresses from the caller's hints. */
#ifndef WIREUP_API_PROVIDER_H
#define WIREUP_API_PROVIDER_H

#include "api/address.h"
#include "api/loader.h"

/* The caller frees the result with libfabric.freeinfo. */
int provider_choose(const struct fi_info *hints, struct fi_info **info);

/* False if the provider's addresses are not IP addresses. */
bool provider_address(const struct fi_info *info, union address *address);

#endif

/* Chooses a provider and one of its addresses from the caller's hints. */
#ifndef WIREUP_API_PROVIDER_H
#define WIREUP_API_PROVIDER_H

#include "api/address.h"
#include "api/loader.h"

struct demands {
	const struct fi_info *hints; /* may be NULL */
	bool any_type;	 /* hints without a type take either, not FI_EP_MSG */
	uint64_t wishes; /* capabilities that have no say in the choice */
};

/* The caller frees the result with libfabric.freeinfo. */
int provider_choose(const struct demands *demands, struct fi_info **info);

bool provider_is_connectionless(const struct fi_info *info);

/* False for a provider of shared memory. */
bool provider_leaves_node(const struct fi_info *info);

/* Ranks can talk if their labels are equal. */
void provider_label(const struct fi_info *info, char *label, size_t size);

/* False if the provider's addresses are not IP addresses. */
bool provider_address(const struct fi_info *info, union address *address);

#endif

#include "api/provider.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/error.h"

bool provider_address(const struct fi_info *info, union address *address)
{
	return (info->addr_format == FI_SOCKADDR ||
		info->addr_format == FI_SOCKADDR_IN ||
		info->addr_format == FI_SOCKADDR_IN6) &&
	       address_copy(address, info->src_addr, info->src_addrlen);
}

static void resolve_host_name(union address *address)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	const char *name = getenv("WIREUP_NODE_HOST");
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host));
	if (getaddrinfo(name ? name : host, NULL, &hints, &found))
		return;
	address_copy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static bool is_local(const union address *address)
{
	int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool local;

	if (fd < 0)
		return errno != EAFNOSUPPORT;
	local = !bind(fd, &address->any, address_size(address)) ||
		errno != EADDRNOTAVAIL;
	close(fd);
	return local;
}

static int find_node_address(union address *address)
{
	const char *text = getenv(NODE_ADDR_VARIABLE);
	int rc = address_parse(address, text);

	if (rc)
		return rc;
	if (address->any.sa_family == AF_UNSPEC)
		resolve_host_name(address);
	else if (!is_local(address))
		return error_set(-EADDRNOTAVAIL,
				 "%s=%s is not an address of this node",
				 NODE_ADDR_VARIABLE, text);
	return 0;
}

/* Holds shallow copies: the strings and addresses stay the caller's. */
struct full_hints {
	struct fi_info info;
	struct fi_tx_attr tx;
	struct fi_rx_attr rx;
	struct fi_ep_attr ep;
	struct fi_domain_attr domain;
	struct fi_fabric_attr fabric;
};

#define FILL_IN(full, part)                                                    \
	do {                                                                   \
		if ((full)->info.part##_attr)                                  \
			(full)->part = *(full)->info.part##_attr;              \
		(full)->info.part##_attr = &(full)->part;                      \
	} while (0)

/*
 * Missing parts become zeros, as fi_allocinfo has them. Otherwise a provider
 * turns on every flag that it knows, such as FI_MULTI_RECV for all receives.
 */
static void fill_in_hints(struct full_hints *full, const struct fi_info *hints)
{
	*full = (struct full_hints){ .info.caps = FI_MSG };
	if (hints)
		full->info = *hints;
	FILL_IN(full, tx);
	FILL_IN(full, rx);
	FILL_IN(full, ep);
	FILL_IN(full, domain);
	FILL_IN(full, fabric);
	if (full->ep.type == FI_EP_UNSPEC)
		full->ep.type = FI_EP_MSG;
}

static int report_no_match(const char *name)
{
	if (!name)
		name = getenv("FI_PROVIDER");
	return error_set(-FI_ENODATA,
			 "no libfabric provider%s%s has connected endpoints "
			 "that fit the hints; see fi_info -t FI_EP_MSG",
			 name ? " named " : "", name ? name : "");
}

static int list_matches(const struct fi_info *hints, struct fi_info **matches)
{
	struct full_hints full;
	int rc;

	fill_in_hints(&full, hints);
	if (full.ep.type != FI_EP_MSG)
		return error_set(-ENOSYS,
				 "the hints ask for connectionless endpoints, "
				 "but only FI_EP_MSG is supported");
	rc = libfabric.getinfo(LIBFABRIC_API, NULL, NULL, 0, &full.info,
			       matches);
	if (rc == -FI_ENODATA)
		return report_no_match(full.fabric.prov_name);
	return libfabric_check(rc, "fi_getinfo");
}

static int merit_of(const struct fi_info *info, const union address *node)
{
	union address address;

	return provider_address(info, &address) ? address_merit(&address, node)
						: -1;
}

/*
 * libfabric lists the best provider first. The node's address only picks among
 * that provider's interfaces: a fast fabric is often on another network.
 */
static const struct fi_info *best_match(const struct fi_info *matches,
					const union address *node)
{
	const char *provider = matches->fabric_attr->prov_name;
	const struct fi_info *best = matches;

	for (const struct fi_info *info = matches; info; info = info->next)
		if (!strcmp(info->fabric_attr->prov_name, provider) &&
		    merit_of(info, node) > merit_of(best, node))
			best = info;
	return best;
}

int provider_choose(const struct fi_info *hints, struct fi_info **info)
{
	struct fi_info *matches = NULL;
	union address node;
	int rc = find_node_address(&node);

	if (!rc)
		rc = libfabric_load();
	if (!rc)
		rc = list_matches(hints, &matches);
	if (!matches)
		return rc;
	*info = libfabric.dupinfo(best_match(matches, &node));
	libfabric.freeinfo(matches);
	return *info ? 0 : error_no_memory();
}

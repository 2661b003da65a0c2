#include "api/provider.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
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

bool provider_is_connectionless(const struct fi_info *info)
{
	return info->ep_attr->type == FI_EP_RDM;
}

bool provider_leaves_node(const struct fi_info *info)
{
	const char *name = info->fabric_attr->prov_name;

	return strcmp(name, "shm") != 0 && strcmp(name, "sm2") != 0;
}

void provider_label(const struct fi_info *info, char *label, size_t size)
{
	snprintf(label, size, "%s%s", info->fabric_attr->prov_name,
		 provider_is_connectionless(info) ? " (connectionless)" : "");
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
}

static int report_no_match(const struct full_hints *full)
{
	const char *name = full->fabric.prov_name;
	const char *kind = "", *option = "";

	if (!name)
		name = getenv("FI_PROVIDER");
	if (full->ep.type == FI_EP_MSG) {
		kind = "connected ";
		option = " -t FI_EP_MSG";
	} else if (full->ep.type == FI_EP_RDM) {
		kind = "connectionless ";
		option = " -t FI_EP_RDM";
	}
	return error_set(-FI_ENODATA,
			 "no libfabric provider%s%s has %sendpoints that fit "
			 "the hints; see fi_info%s",
			 name ? " named " : "", name ? name : "", kind, option);
}

/* One endpoint has nobody to share a context with. */
static void unshare_contexts(struct fi_ep_attr *ep)
{
	if (ep->tx_ctx_cnt == FI_SHARED_CONTEXT)
		ep->tx_ctx_cnt = 0;
	if (ep->rx_ctx_cnt == FI_SHARED_CONTEXT)
		ep->rx_ctx_cnt = 0;
}

/* Asks with the hints, narrowed to a type, and to a provider unless NULL. */
static int query(const struct full_hints *full, enum fi_ep_type type,
		 const char *provider, struct fi_info **matches)
{
	struct full_hints narrow;

	fill_in_hints(&narrow, &full->info);
	narrow.ep.type = type;
	if (provider)
		narrow.fabric.prov_name = (char *)provider;
	if (type == FI_EP_RDM && full->ep.type == FI_EP_UNSPEC)
		unshare_contexts(&narrow.ep);
	return libfabric.getinfo(LIBFABRIC_API, NULL, NULL, 0, &narrow.info,
				 matches);
}

/*
 * Where one of these is present, connected endpoints would mean TCP. psm3 is
 * not among them, since it also offers itself on any Ethernet.
 */
static const char *const connectionless_fabrics[] = { "efa", "cxi", "opx",
						      "psm2", NULL };

static int query_any_type(const struct full_hints *full,
			  struct fi_info **matches)
{
	const char *named = full->fabric.prov_name;
	int rc;

	for (const char *const *name = connectionless_fabrics; !named && *name;
	     name++)
		if (!query(full, FI_EP_RDM, *name, matches))
			return 0;
	rc = query(full, FI_EP_MSG, NULL, matches);
	return rc == -FI_ENODATA ? query(full, FI_EP_RDM, NULL, matches) : rc;
}

/* Replaces the matches with those of the same provider that can do more. */
static void add_wishes(struct full_hints *full, uint64_t wishes,
		       struct fi_info **matches)
{
	for (uint64_t wish = 1; wish; wish <<= 1) {
		uint64_t caps = full->info.caps;
		struct fi_info *better;

		if (!(wishes & wish))
			continue;
		full->info.caps |= wish;
		if (query(full, (*matches)->ep_attr->type,
			  (*matches)->fabric_attr->prov_name, &better)) {
			full->info.caps = caps;
			continue;
		}
		libfabric.freeinfo(*matches);
		*matches = better;
	}
}

static int list_matches(const struct demands *demands, struct fi_info **matches)
{
	struct full_hints full;
	int rc;

	fill_in_hints(&full, demands->hints);
	if (full.ep.type == FI_EP_UNSPEC && !demands->any_type)
		full.ep.type = FI_EP_MSG;
	if (full.ep.type == FI_EP_UNSPEC)
		rc = query_any_type(&full, matches);
	else if (full.ep.type == FI_EP_MSG || full.ep.type == FI_EP_RDM)
		rc = query(&full, full.ep.type, NULL, matches);
	else
		return error_set(-ENOSYS, "the hints ask for endpoints other "
					  "than FI_EP_MSG and FI_EP_RDM");
	if (rc == -FI_ENODATA)
		return report_no_match(&full);
	if (!rc)
		add_wishes(&full, demands->wishes, matches);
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

int provider_choose(const struct demands *demands, struct fi_info **info)
{
	struct fi_info *matches = NULL;
	union address node;
	int rc = find_node_address(&node);

	if (!rc)
		rc = libfabric_load();
	if (!rc)
		rc = list_matches(demands, &matches);
	if (!matches)
		return rc;
	*info = libfabric.dupinfo(best_match(matches, &node));
	libfabric.freeinfo(matches);
	return *info ? 0 : error_no_memory();
}

#include "common/network.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/number.h"

enum {
	IPV4_OFFSET = 12,
	IPV4_PREFIX = 8 * IPV4_OFFSET,
	PREFIX_MAX = 128,
};

static struct in6_addr map_ipv4(const void *bytes)
{
	struct in6_addr host = { .s6_addr = { [10] = 0xff, 0xff } };

	memcpy(&host.s6_addr[IPV4_OFFSET], bytes, sizeof(struct in_addr));
	return host;
}

struct in6_addr address_to_host(const void *address)
{
	const struct sockaddr_in6 *v6 = address;
	const struct sockaddr_in *v4 = address;

	return v4->sin_family == AF_INET6 ? v6->sin6_addr
					  : map_ipv4(&v4->sin_addr);
}

struct sockaddr_storage address_of_host(struct in6_addr host)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { 0 };

	if (IN6_IS_ADDR_V4MAPPED(&host)) {
		address.v4.sin_family = AF_INET;
		memcpy(&address.v4.sin_addr, &host.s6_addr[IPV4_OFFSET],
		       sizeof(struct in_addr));
	} else {
		address.v6.sin6_family = AF_INET6;
		address.v6.sin6_addr = host;
	}
	return address.any;
}

/* Returns the length of the prefix that it implies, or -1. */
static int parse_host(const char *text, struct in6_addr *host)
{
	struct in_addr v4;

	if (inet_pton(AF_INET, text, &v4) == 1) {
		*host = map_ipv4(&v4);
		return IPV4_PREFIX;
	}
	if (inet_pton(AF_INET6, text, host) == 1 && !IN6_IS_ADDR_V4MAPPED(host))
		return 0;
	return -1;
}

static bool parse_subnet(const char *text, const char *slash,
			 struct subnet *subnet)
{
	char host[INET6_ADDRSTRLEN] = "";
	uint32_t bits;
	int implied;

	if (slash - text >= INET6_ADDRSTRLEN)
		return false;
	memcpy(host, text, slash - text);
	implied = parse_host(host, &subnet->address);
	if (implied < 0 || !parse_u32(slash + 1, &bits) ||
	    bits > (uint32_t)(PREFIX_MAX - implied))
		return false;
	subnet->prefix = implied + bits;
	return true;
}

static bool is_interface_name(const char *text)
{
	struct in6_addr host;

	if (!isalpha((unsigned char)*text) || strlen(text) >= IF_NAMESIZE ||
	    parse_host(text, &host) >= 0)
		return false;
	while (isalnum((unsigned char)*text) ||
	       (*text && strchr("_-.:", *text)))
		text++;
	return !*text;
}

bool network_parse(const char *text, struct network *network)
{
	const char *slash = strchr(text, '/');

	*network = (struct network){ 0 };
	if (slash)
		return parse_subnet(text, slash, &network->subnet);
	if (!is_interface_name(text))
		return false;
	memcpy(network->interface, text, strlen(text) + 1);
	return true;
}

static void print_network(const struct network *network, struct blob *text)
{
	const struct subnet *subnet = &network->subnet;
	const uint8_t *bytes = subnet->address.s6_addr;
	char host[INET6_ADDRSTRLEN];

	if (*network->interface)
		blob_print(text, "%s", network->interface);
	else if (IN6_IS_ADDR_V4MAPPED(&subnet->address))
		blob_print(text, "%s/%d",
			   inet_ntop(AF_INET, bytes + IPV4_OFFSET, host,
				     sizeof(host)),
			   subnet->prefix - IPV4_PREFIX);
	else
		blob_print(text, "%s/%d",
			   inet_ntop(AF_INET6, bytes, host, sizeof(host)),
			   subnet->prefix);
}

void networks_print(const struct networks *networks, struct blob *text)
{
	for (uint32_t i = 0; i < networks->count; i++) {
		blob_print(text, "%s", i ? "," : "");
		print_network(&networks->each[i], text);
	}
}

/* Not so for "any", loopback, link-local and multicast addresses. */
static bool names_one_host(const struct in6_addr *host)
{
	const uint8_t *v4 = &host->s6_addr[IPV4_OFFSET];

	if (IN6_IS_ADDR_V4MAPPED(host))
		return v4[0] && v4[0] != IN_LOOPBACKNET && v4[0] < 224 &&
		       !(v4[0] == 169 && v4[1] == 254);
	return !IN6_IS_ADDR_UNSPECIFIED(host) && !IN6_IS_ADDR_LOOPBACK(host) &&
	       !IN6_IS_ADDR_LINKLOCAL(host) && !IN6_IS_ADDR_MULTICAST(host);
}

static bool subnet_has(const struct subnet *subnet, const struct in6_addr *host)
{
	const uint8_t *first = subnet->address.s6_addr;

	for (int bit = 0; bit < subnet->prefix; bit++)
		if ((first[bit / 8] ^ host->s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return IN6_IS_ADDR_V4MAPPED(host) ==
	       IN6_IS_ADDR_V4MAPPED(&subnet->address);
}

static struct subnet subnet_of(const struct ifaddrs *interface)
{
	bool is_v4 = interface->ifa_addr->sa_family == AF_INET;
	struct in6_addr mask = address_to_host(interface->ifa_netmask);
	struct subnet subnet = { address_to_host(interface->ifa_addr),
				 is_v4 ? IPV4_PREFIX : 0 };

	for (int i = subnet.prefix / 8; i < PREFIX_MAX / 8; i++)
		subnet.prefix += __builtin_popcount(mask.s6_addr[i]);
	return subnet;
}

static void add_subnet(struct attachment *attachment, struct subnet subnet)
{
	if (attachment->subnet_count < SUBNETS_MAX)
		attachment->subnets[attachment->subnet_count++] = subnet;
}

static void attach(struct attachment *attachment, const struct network *network,
		   const struct ifaddrs *interfaces, sa_family_t family)
{
	for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
		struct subnet own;

		if (!at->ifa_addr || at->ifa_addr->sa_family != family ||
		    !(at->ifa_flags & IFF_UP))
			continue;
		own = subnet_of(at);
		if (!names_one_host(&own.address))
			continue;
		if (!strcasecmp(network->interface, at->ifa_name))
			add_subnet(attachment, own);
		else if (*network->interface ||
			 !subnet_has(&network->subnet, &own.address))
			continue;
		if (!attachment->address.ss_family)
			attachment->address = address_of_host(own.address);
	}
}

struct attachment attachment_among(const struct networks *networks,
				   const struct ifaddrs *interfaces)
{
	struct attachment attachment = { 0 };

	for (uint32_t i = 0; i < networks->count; i++) {
		const struct network *network = &networks->each[i];

		if (!*network->interface)
			add_subnet(&attachment, network->subnet);
		attach(&attachment, network, interfaces, AF_INET);
		attach(&attachment, network, interfaces, AF_INET6);
	}
	return attachment;
}

struct attachment attachment_find(const struct networks *networks)
{
	struct attachment attachment = { 0 };
	struct ifaddrs *interfaces;

	if (!networks->count || getifaddrs(&interfaces))
		return attachment;
	attachment = attachment_among(networks, interfaces);
	freeifaddrs(interfaces);
	return attachment;
}

bool attachment_reaches(const struct attachment *attachment,
			const struct sockaddr_storage *address)
{
	struct in6_addr host = address_to_host(address);

	for (uint32_t i = 0; i < attachment->subnet_count; i++)
		if (subnet_has(&attachment->subnets[i], &host))
			return names_one_host(&host);
	return false;
}

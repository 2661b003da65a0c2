#include "api/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "api/error.h"

enum merit {
	MERIT_LINK_LOCAL, /* IPv6 needs an interface, which peers cannot know */
	MERIT_LOOPBACK,
	MERIT_SELF_ASSIGNED,
	MERIT_IPV6,
	MERIT_IPV4,
	MERIT_NODE,
};

int address_parse(union address *address, const char *text)
{
	memset(address, 0, sizeof(*address));
	if (!text || !*text)
		return 0;
	if (inet_pton(AF_INET, text, &address->v4.sin_addr) == 1)
		address->any.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1)
		address->any.sa_family = AF_INET6;
	else
		return error_set(-EINVAL,
				 "%s=%s is not a numeric IPv4 or IPv6 address",
				 NODE_ADDR_VARIABLE, text);
	return 0;
}

/* Returns what follows the port and its terminator, or NULL. */
static const char *parse_port(const char *text, char terminator,
			      unsigned int *port)
{
	unsigned long number;
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	number = strtoul(text, &end, 10);
	if (number < 1 || number > UINT16_MAX || *end != terminator)
		return NULL;
	*port = number;
	return end + 1;
}

int port_range_parse(struct port_range *range, const char *text)
{
	const char *high;

	*range = (struct port_range){ 0, 0 };
	if (!text || !*text)
		return 0;
	high = parse_port(text, '-', &range->low);
	if (high &&
	    parse_port(high, strchr(high, ',') ? ',' : '\0', &range->high) &&
	    range->low <= range->high)
		return 0;
	return error_set(-EINVAL,
			 "%s=%s is not a range LOW-HIGH of ports 1 to 65535",
			 RANK_PORTS_VARIABLE, text);
}

bool address_copy(union address *address, const void *source, size_t size)
{
	memset(address, 0, sizeof(*address));
	if (!source || size > sizeof(*address))
		return false;
	memcpy(address, source, size);
	return address->any.sa_family == AF_INET ||
	       address->any.sa_family == AF_INET6;
}

socklen_t address_size(const union address *address)
{
	return address->any.sa_family == AF_INET ? sizeof(address->v4)
						 : sizeof(address->v6);
}

unsigned int address_port(const union address *address)
{
	return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port
						       : address->v6.sin6_port);
}

void address_set_port(union address *address, unsigned int port)
{
	if (address->any.sa_family == AF_INET)
		address->v4.sin_port = htons(port);
	else
		address->v6.sin6_port = htons(port);
}

static bool same_host(const union address *a, const union address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

static enum merit merit_v4(uint32_t host)
{
	if (host >> 24 == IN_LOOPBACKNET)
		return MERIT_LOOPBACK;
	return host >> 16 == (169 << 8 | 254) ? MERIT_SELF_ASSIGNED
					      : MERIT_IPV4;
}

static enum merit merit_v6(const struct in6_addr *host)
{
	if (IN6_IS_ADDR_LOOPBACK(host))
		return MERIT_LOOPBACK;
	return IN6_IS_ADDR_LINKLOCAL(host) ? MERIT_LINK_LOCAL : MERIT_IPV6;
}

int address_merit(const union address *address, const union address *node)
{
	enum merit merit =
		address->any.sa_family == AF_INET
			? merit_v4(ntohl(address->v4.sin_addr.s_addr))
			: merit_v6(&address->v6.sin6_addr);

	/* Many hosts' own names resolve to loopback, which serves no peer. */
	if (merit > MERIT_LOOPBACK && same_host(address, node))
		return MERIT_NODE;
	return merit;
}

/* WireupNetwork: which address a host has on it, and who else can be there. */
#ifndef WIREUP_NETWORK_H
#define WIREUP_NETWORK_H

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include "common/blob.h"

enum {
	NETWORKS_MAX = 8,
	SUBNETS_MAX = 32,
};

/* An IPv4 address is held in its mapped form, here and on the wire. */
struct subnet {
	struct in6_addr address;
	uint8_t prefix;
};

/* An interface or, if that is "", a subnet. */
struct network {
	char interface[IF_NAMESIZE];
	struct subnet subnet;
};

/* In the order of preference. */
struct networks {
	struct network each[NETWORKS_MAX];
	uint32_t count;
};

/* The networks as one host sees them. */
struct attachment {
	/* Its own, with no port; AF_UNSPEC if it is on none of them. */
	struct sockaddr_storage address;
	struct subnet subnets[SUBNETS_MAX];
	uint32_t subnet_count;
};

/* Reads an interface's name, or ADDRESS/BITS. */
bool network_parse(const char *text, struct network *network);
/* With commas. */
void networks_print(const struct networks *networks, struct blob *text);

/* From getifaddrs()'s list. Of an interface's addresses, IPv4 comes first. */
struct attachment attachment_among(const struct networks *networks,
				   const struct ifaddrs *interfaces);
/* The same for this host, now. */
struct attachment attachment_find(const struct networks *networks);
/* Whether a host of these networks can have that address. */
bool attachment_reaches(const struct attachment *attachment,
			const struct sockaddr_storage *address);

/* Takes any kind of IP socket address. */
struct in6_addr address_to_host(const void *address);
struct sockaddr_storage address_of_host(struct in6_addr host);

#endif

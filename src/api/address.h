/* IP addresses and ports: reading the settings, and which address is best. */
#ifndef WIREUP_API_ADDRESS_H
#define WIREUP_API_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

#define NODE_ADDR_VARIABLE "WIREUP_NODE_ADDR"
#define RANK_PORTS_VARIABLE "WIREUP_RANK_PORTS"

/* Its family is AF_UNSPEC where there is no address. */
union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* 0 to 0 stands for any port. */
struct port_range {
	unsigned int low;
	unsigned int high;
};

/* Both take a variable's value, which is NULL or empty when it is not set. */
int address_parse(union address *address, const char *text);
/* Of a list with commas, it reads the first. */
int port_range_parse(struct port_range *range, const char *text);

/* False if it is not an IP address. */
bool address_copy(union address *address, const void *source, size_t size);

socklen_t address_size(const union address *address);
unsigned int address_port(const union address *address);
void address_set_port(union address *address, unsigned int port);

/* Higher for an address at which other nodes are more likely to reach us. */
int address_merit(const union address *address, const union address *node);

#endif

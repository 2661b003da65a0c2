#ifndef WIREUP_PORTS_H
#define WIREUP_PORTS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* Zeroed means any port. */
struct port_range {
	uint16_t low, high;
};

/* Reads "LOW-HIGH". */
bool port_range_parse(const char *text, struct port_range *range);
/* SrunPortRange, in words for a message. The caller frees them. */
char *port_range_describe(struct port_range srun_ports);
/* The part of SrunPortRange for ranks: the rest stays free for sruns. */
struct port_range port_range_for_ranks(struct port_range srun_ports);

/*
 * Returns a non-blocking socket that listens on a free port of the range, and
 * sets that port in `address`. Fails with EADDRINUSE when none is free.
 */
int listen_in_range(struct sockaddr_storage *address, struct port_range range);
/* The same for any port on IPv4's loopback address. */
int listen_on_loopback(struct sockaddr_storage *address);
/* Whether `count` ports of the range are free just now. */
bool ports_are_free(struct sockaddr_storage address, struct port_range range,
		    uint32_t count);

uint16_t address_port(const struct sockaddr_storage *address);
void address_set_port(struct sockaddr_storage *address, uint16_t port);
/* Writes the numeric host. False for a loopback address. */
bool address_print_routable(const struct sockaddr_storage *address,
			    char host[INET6_ADDRSTRLEN]);

#endif

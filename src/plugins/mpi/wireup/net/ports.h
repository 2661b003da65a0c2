#ifndef WIREUP_PORTS_H
#define WIREUP_PORTS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "common/blob.h"
#include "common/port_range.h"

/*
 * Returns a non-blocking socket that listens on a free port of the range, and
 * sets that port in `address`. Fails with EADDRINUSE when none is free.
 */
int listen_in_range(struct sockaddr_storage *address, struct port_range range);
/* The same, on a reserved port if one is free. */
int listen_by_plan(struct sockaddr_storage *address,
		   const struct port_plan *plan);
/* The same for any port on IPv4's loopback address. */
int listen_on_loopback(struct sockaddr_storage *address);
/* Whether `count` ports of the range are free just now. */
bool ports_are_free(struct sockaddr_storage address, struct port_range range,
		    uint32_t count);

uint16_t address_port(const struct sockaddr_storage *address);
void address_set_port(struct sockaddr_storage *address, uint16_t port);
/* Reads an inquiry's numeric host and port. */
bool take_return_address(struct reader *inquiry,
			 struct sockaddr_storage *address);
/* Whether this host can listen there. */
bool address_is_own(struct sockaddr_storage address);
/* Writes the numeric host. False for a loopback address. */
bool address_print_routable(const struct sockaddr_storage *address,
			    char host[INET6_ADDRSTRLEN]);

#endif

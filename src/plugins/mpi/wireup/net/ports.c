#include "net/ports.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

uint16_t address_port(const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_INET6)
		return ntohs(((const struct sockaddr_in6 *)address)->sin6_port);
	return ntohs(((const struct sockaddr_in *)address)->sin_port);
}

void address_set_port(struct sockaddr_storage *address, uint16_t port)
{
	if (address->ss_family == AF_INET6)
		((struct sockaddr_in6 *)address)->sin6_port = htons(port);
	else
		((struct sockaddr_in *)address)->sin_port = htons(port);
}

bool address_print_routable(const struct sockaddr_storage *address,
			    char host[INET6_ADDRSTRLEN])
{
	const struct in6_addr *v6 =
		&((const struct sockaddr_in6 *)address)->sin6_addr;
	const uint8_t *v4 =
		(const uint8_t *)&((const struct sockaddr_in *)address)
			->sin_addr;

	if (address->ss_family == AF_INET6) {
		if (!IN6_IS_ADDR_V4MAPPED(v6))
			return !IN6_IS_ADDR_LOOPBACK(v6) &&
			       inet_ntop(AF_INET6, v6, host, INET6_ADDRSTRLEN);
		v4 = &v6->s6_addr[12];
	}
	return v4[0] != IN_LOOPBACKNET &&
	       inet_ntop(AF_INET, v4, host, INET6_ADDRSTRLEN);
}

bool take_return_address(struct reader *inquiry,
			 struct sockaddr_storage *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct addrinfo *found;

	if (getaddrinfo(take_string(inquiry), NULL, &hints, &found))
		return false;
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	address_set_port(address, take_u32(inquiry));
	return !inquiry->failed;
}

bool address_is_own(struct sockaddr_storage address)
{
	int fd = socket(address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool own;

	if (fd < 0)
		return false;
	address_set_port(&address, 0);
	own = !bind(fd, (struct sockaddr *)&address, sizeof(address));
	close(fd);
	return own;
}

static int listen_at(struct sockaddr_storage *address)
{
	int fd = socket(address->ss_family,
			SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(*address);
	int on = 1;
	int cause;

	if (fd < 0)
		return -1;
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    !bind(fd, (struct sockaddr *)address, size) &&
	    !listen(fd, UINT16_MAX) &&
	    !getsockname(fd, (struct sockaddr *)address, &size))
		return fd;
	cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

int listen_in_range(struct sockaddr_storage *address, struct port_range range)
{
	uint32_t size = range.high - range.low + 1;
	uint32_t start = randombytes_uniform(size);
	int fd = -1;

	for (uint32_t i = 0; i < size; i++) {
		address_set_port(address, range.low + (start + i) % size);
		fd = listen_at(address);
		if (fd >= 0 || errno != EADDRINUSE)
			break;
	}
	return fd;
}

int listen_by_plan(struct sockaddr_storage *address,
		   const struct port_plan *plan)
{
	for (uint32_t i = 0; i < plan->reserved_count; i++) {
		int fd = listen_in_range(address, plan->reserved[i]);

		if (fd >= 0)
			return fd;
	}
	return listen_in_range(address, plan->range);
}

int listen_on_loopback(struct sockaddr_storage *address)
{
	*address = (struct sockaddr_storage){ .ss_family = AF_INET };
	((struct sockaddr_in *)address)->sin_addr.s_addr =
		htonl(INADDR_LOOPBACK);
	return listen_in_range(address, (struct port_range){ 0 });
}

bool ports_are_free(struct sockaddr_storage address, struct port_range range,
		    uint32_t count)
{
	uint32_t found = 0;

	if (!range.low)
		return true;
	/*
	 * One at a time, so as not to take them from an srun that is starting.
	 */
	for (uint32_t port = range.low; port <= range.high && found < count;
	     port++) {
		int fd;

		address_set_port(&address, port);
		fd = listen_at(&address);
		if (fd >= 0) {
			close(fd);
			found++;
		}
	}
	return found == count;
}

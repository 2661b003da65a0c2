#include "api/listener.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

#include <rdma/fi_cm.h>

/*
 * Over TCP every peer costs a descriptor, and so does every stranger who
 * connects and stays silent. The usual soft limit of 1,024 is soon reached.
 */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int open_passive(struct fabric *fabric, union address *address,
			struct fid_pep **listener)
{
	struct fid_pep *pep;
	int rc = fi_passive_ep(fabric->fabric, fabric->info, &pep, NULL);

	if (rc)
		return libfabric_check(rc, "fi_passive_ep");
	if (address)
		rc = fi_setname(&pep->fid, address, address_size(address));
	if (!rc)
		rc = fi_pep_bind(pep, &fabric->eq->fid, 0);
	if (!rc)
		rc = fi_listen(pep);
	if (rc)
		fi_close(&pep->fid);
	else
		*listener = pep;
	return libfabric_check(rc, "fi_listen");
}

/*
 * Two ranks can bind one port until either listens. ofi_rxm then fails in
 * fi_enable, and leaves the caller's queue pointing at the closed endpoint. So
 * a rank first claims the port, by a name that goes with the descriptor.
 */
static int claim_port(const union address *address)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), rc;

	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "wireup.port.%u",
		 address_port(address));
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&name, sizeof(name)))
		return fd;
	rc = error_from_errno("claim a port");
	if (fd >= 0)
		close(fd);
	return rc;
}

static int open_connectionless(struct fabric *fabric, union address *address,
			       struct fid_ep **ep)
{
	struct fi_info info = *fabric->info;
	int claim, rc;

	if (!address)
		return fabric_open_endpoint(fabric, &info, NULL, ep);
	claim = claim_port(address);
	if (claim < 0)
		return claim;
	info.src_addr = address;
	info.src_addrlen = address_size(address);
	rc = fabric_open_endpoint(fabric, &info, NULL, ep);
	close(claim);
	return rc;
}

/* With a NULL address, the provider picks one. */
static int listen_at(struct fabric *fabric, union address *address,
		     struct listener *listener)
{
	if (fabric->av)
		return open_connectionless(fabric, address,
					   &listener->connectionless);
	return open_passive(fabric, address, &listener->passive);
}

static int listen_in_range(struct fabric *fabric, union address *address,
			   struct port_range range, struct listener *listener)
{
	unsigned int count = range.high - range.low + 1;
	/* So that the ranks of a node do not all try the same ports. */
	unsigned int first = randombytes_uniform(count);

	for (unsigned int i = 0; i < count; i++) {
		int rc;

		address_set_port(address, range.low + (first + i) % count);
		rc = listen_at(fabric, address, listener);
		if (!rc)
			return 0;
		if (rc != -FI_EADDRINUSE)
			return error_set(rc, "ports %u-%u: %s", range.low,
					 range.high, libfabric.strerror(-rc));
	}
	return error_set(-EADDRINUSE,
			 "every port of %u-%u (%s) is in use; widen "
			 "WireupRankPorts, MpiParams=ports= or SrunPortRange",
			 range.low, range.high, RANK_PORTS_VARIABLE);
}

/* A later range is used only when those before it are full. */
static int listen_in_list(struct fabric *fabric, union address *address,
			  const char *list, struct listener *listener)
{
	for (;;) {
		struct port_range range;
		int rc = port_range_parse(&range, list);

		if (!rc)
			rc = listen_in_range(fabric, address, range, listener);
		list = strchr(list, ',');
		if (rc != -EADDRINUSE || !list || !*++list)
			return rc;
	}
}

static struct fid *fid_of(const struct listener *listener)
{
	if (listener->connectionless)
		return &listener->connectionless->fid;
	return listener->passive ? &listener->passive->fid : NULL;
}

static int describe(struct fabric *fabric, struct fid *listener,
		    struct card *card)
{
	size_t size = sizeof(card->address);
	int rc = fi_getname(listener, card->address, &size);

	if (rc)
		return libfabric_check(rc, "fi_getname");
	card->address_size = size;
	provider_label(fabric->info, card->provider, sizeof(card->provider));
	return 0;
}

int listener_open(struct fabric *fabric, struct card *card,
		  struct listener *listener)
{
	const char *ports = getenv(RANK_PORTS_VARIABLE);
	struct port_range range;
	union address address;
	int rc = port_range_parse(&range, ports);

	if (rc)
		return rc;
	raise_descriptor_limit();
	if (ports && range.low && provider_address(fabric->info, &address))
		rc = listen_in_list(fabric, &address, ports, listener);
	else
		rc = listen_at(fabric, NULL, listener);
	if (!fid_of(listener))
		return rc;
	rc = describe(fabric, fid_of(listener), card);
	if (rc)
		listener_close(listener);
	return rc;
}

void listener_close(struct listener *listener)
{
	if (fid_of(listener))
		fi_close(fid_of(listener));
	*listener = (struct listener){ 0 };
}

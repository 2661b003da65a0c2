#include "api/listener.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <rdma/fi_cm.h>

#include "api/provider.h"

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

/* With a NULL address, the provider picks one. */
static int listen_at(struct fabric *fabric, union address *address,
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

static int listen_in_range(struct fabric *fabric, union address *address,
			   struct port_range range, struct fid_pep **listener)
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
			  const char *list, struct fid_pep **listener)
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

static int describe(struct fabric *fabric, struct fid_pep *listener,
		    struct card *card)
{
	size_t size = sizeof(card->address);
	int rc = fi_getname(&listener->fid, card->address, &size);

	if (rc)
		return libfabric_check(rc, "fi_getname");
	card->address_size = size;
	snprintf(card->provider, sizeof(card->provider), "%s",
		 fabric->info->fabric_attr->prov_name);
	return 0;
}

int listener_open(struct fabric *fabric, struct card *card,
		  struct fid_pep **listener)
{
	const char *ports = getenv(RANK_PORTS_VARIABLE);
	struct fid_pep *pep = NULL;
	struct port_range range;
	union address address;
	int rc = port_range_parse(&range, ports);

	if (rc)
		return rc;
	raise_descriptor_limit();
	if (ports && range.low && provider_address(fabric->info, &address))
		rc = listen_in_list(fabric, &address, ports, &pep);
	else
		rc = listen_at(fabric, NULL, &pep);
	if (!pep)
		return rc;
	rc = describe(fabric, pep, card);
	if (rc)
		fi_close(&pep->fid);
	else
		*listener = pep;
	return rc;
}

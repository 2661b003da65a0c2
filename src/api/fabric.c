#include "api/fabric.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include <rdma/fi_cm.h>

#include "api/error.h"

struct binding {
	struct fid *fid;
	uint64_t flags;
	struct binding *next;
};

static int open_address_vector(struct fabric *fabric, size_t rank_count)
{
	struct fi_av_attr attr = { .type = fabric->info->domain_attr->av_type,
				   .count = rank_count };

	return libfabric_check(
		fi_av_open(fabric->domain, &attr, &fabric->av, NULL),
		"fi_av_open");
}

static int open_objects(struct fabric *fabric, size_t rank_count)
{
	struct fi_eq_attr eq_attr = { .wait_obj = FI_WAIT_FD };
	int rc;

	rc = libfabric.fabric(fabric->info->fabric_attr, &fabric->fabric, NULL);
	if (rc)
		return libfabric_check(rc, "fi_fabric");
	rc = fi_domain(fabric->fabric, fabric->info, &fabric->domain, NULL);
	if (rc)
		return libfabric_check(rc, "fi_domain");
	if (provider_is_connectionless(fabric->info))
		return open_address_vector(fabric, rank_count);
	rc = fi_eq_open(fabric->fabric, &eq_attr, &fabric->eq, NULL);
	return libfabric_check(rc, "fi_eq_open");
}

int fabric_create(const struct demands *demands, size_t rank_count,
		  struct fabric **result)
{
	struct fabric *fabric = calloc(1, sizeof(*fabric));
	int rc;

	if (!fabric)
		return error_no_memory();
	rc = provider_choose(demands, &fabric->info);
	if (!rc)
		rc = open_objects(fabric, rank_count);
	if (rc) {
		fabric_destroy(fabric);
		return rc;
	}
	*result = fabric;
	return 0;
}

int fabric_destroy(struct fabric *fabric)
{
	struct binding *binding, *next;
	int rc = 0;

	if (!fabric)
		return 0;
	if (fabric->eq)
		fi_close(&fabric->eq->fid);
	if (fabric->av)
		fi_close(&fabric->av->fid);
	if (fabric->domain && fi_close(&fabric->domain->fid))
		rc = error_set(-EBUSY,
			       "cannot close the domain: close your queues and "
			       "memory regions before wireup_finalize");
	else if (fabric->fabric)
		fi_close(&fabric->fabric->fid);
	if (fabric->info)
		libfabric.freeinfo(fabric->info);
	LL_FOREACH_SAFE(fabric->bindings, binding, next)
		free(binding);
	free(fabric);
	return rc;
}

int fabric_bind(struct fabric *fabric, struct fid *fid, uint64_t flags)
{
	struct binding *binding = malloc(sizeof(*binding));

	if (!binding)
		return error_no_memory();
	*binding = (struct binding){ .fid = fid, .flags = flags };
	LL_APPEND(fabric->bindings, binding);
	return 0;
}

void fabric_drive_queues(struct fabric *fabric)
{
	struct binding *binding;

	LL_FOREACH(fabric->bindings, binding) {
		if (binding->fid->fclass == FI_CLASS_CQ)
			fi_cq_read((struct fid_cq *)binding->fid, NULL, 0);
		else if (binding->fid->fclass == FI_CLASS_CNTR)
			fi_cntr_read((struct fid_cntr *)binding->fid);
	}
}

static int bind_and_enable(struct fabric *fabric, struct fid_ep *ep)
{
	struct fid *ours = fabric->av ? &fabric->av->fid : &fabric->eq->fid;
	int rc = fi_ep_bind(ep, ours, 0);
	struct binding *binding;

	LL_FOREACH(fabric->bindings, binding)
		if (!rc)
			rc = fi_ep_bind(ep, binding->fid, binding->flags);
	if (rc)
		return libfabric_check(rc, "fi_ep_bind");
	return libfabric_check(fi_enable(ep), "fi_enable");
}

int fabric_open_endpoint(struct fabric *fabric, struct fi_info *info,
			 void *context, struct fid_ep **ep)
{
	int rc = fi_endpoint(fabric->domain, info, ep, context);

	if (rc) {
		*ep = NULL;
		return libfabric_check(rc, "fi_endpoint");
	}
	rc = bind_and_enable(fabric, *ep);
	if (rc)
		fabric_close_endpoint(fabric, ep, false);
	return rc;
}

int fabric_add_address(struct fabric *fabric, const void *name, fi_addr_t *addr)
{
	int added = fi_av_insert(fabric->av, name, 1, addr, 0, NULL);

	if (added == 1)
		return 0;
	*addr = FI_ADDR_UNSPEC;
	return libfabric_check(added ? added : -FI_EADDRNOTAVAIL,
			       "fi_av_insert");
}

/*
 * With sockets, fi_shutdown and fi_close both close the same descriptor, which
 * another thread may have been given in between. fi_close alone tells the peer.
 */
static bool can_shut_down(const struct fabric *fabric)
{
	return strcmp(fabric->info->fabric_attr->prov_name, "sockets") != 0;
}

void fabric_close_endpoint(struct fabric *fabric, struct fid_ep **ep,
			   bool connected)
{
	if (!*ep)
		return;
	if (connected && can_shut_down(fabric))
		fi_shutdown(*ep, 0);
	fi_close(&(*ep)->fid);
	*ep = NULL;
}

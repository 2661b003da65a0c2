/*
 * An open provider, and endpoints on it that are bound to the caller's queues.
 */
#ifndef WIREUP_API_FABRIC_H
#define WIREUP_API_FABRIC_H

#include <stdbool.h>

#include <rdma/fi_endpoint.h>

#include "api/provider.h"

struct binding;

struct fabric {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	/* Every endpoint is bound to one of these two; the other is NULL. */
	struct fid_eq *eq; /* if the provider is connected */
	struct fid_av *av; /* if it is connectionless */
	struct binding *bindings;
};

int fabric_create(const struct demands *demands, size_t rank_count,
		  struct fabric **result);

/* Fails if the caller has left something open on the domain. */
int fabric_destroy(struct fabric *fabric);

int fabric_bind(struct fabric *fabric, struct fid *fid, uint64_t flags);

/* Lets the provider move data, and leaves all completions in their queues. */
void fabric_drive_queues(struct fabric *fabric);

/* The endpoint is bound and enabled. Its events come with this context. */
int fabric_open_endpoint(struct fabric *fabric, struct fi_info *info,
			 void *context, struct fid_ep **ep);

/* Enters an endpoint's name in the address vector. */
int fabric_add_address(struct fabric *fabric, const void *name,
		       fi_addr_t *addr);

/* Takes NULL too, and sets *ep to NULL. */
void fabric_close_endpoint(struct fabric *fabric, struct fid_ep **ep,
			   bool connected);

#endif

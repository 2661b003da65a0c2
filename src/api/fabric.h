/*
 * An open provider, and endpoints on it that are bound to the caller's queues.
 */
#ifndef WIREUP_API_FABRIC_H
#define WIREUP_API_FABRIC_H

#include <stdbool.h>

#include <rdma/fi_endpoint.h>

struct binding;

struct fabric {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_eq *eq; /* the listener's and every endpoint's */
	struct binding *bindings;
};

int fabric_create(const struct fi_info *hints, struct fabric **result);

/* Fails if the caller has left something open on the domain. */
int fabric_destroy(struct fabric *fabric);

int fabric_bind(struct fabric *fabric, struct fid *fid, uint64_t flags);

/* Lets the provider move data, and leaves all completions in their queues. */
void fabric_drive_queues(struct fabric *fabric);

/* The endpoint is bound and enabled. Its events come with this context. */
int fabric_open_endpoint(struct fabric *fabric, struct fi_info *info,
			 void *context, struct fid_ep **ep);

/* Takes NULL too, and sets *ep to NULL. */
void fabric_close_endpoint(struct fabric *fabric, struct fid_ep **ep,
			   bool connected);

#endif

/*
 * Loads libfabric on first use: some builds take a third of a second to load.
 * All of its interface but these functions is inline.
 */
#ifndef WIREUP_API_LOADER_H
#define WIREUP_API_LOADER_H

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

/* The release whose behaviour we ask for, from it and from all later ones. */
#define LIBFABRIC_API FI_VERSION(1, 17)

struct libfabric {
	__typeof__(fi_getinfo) *getinfo;
	__typeof__(fi_dupinfo) *dupinfo;
	__typeof__(fi_freeinfo) *freeinfo;
	__typeof__(fi_fabric) *fabric;
	__typeof__(fi_strerror) *strerror;
};

/* Valid once libfabric_load has succeeded. */
extern struct libfabric libfabric;

int libfabric_load(void);

/* Passes a libfabric result on, and reports a failure as "CALL: ...". */
int libfabric_check(int result, const char *call);

#endif

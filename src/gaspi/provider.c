#include "gaspi/provider.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include <rdma/fi_endpoint.h>

#include "gaspi/gpu/driver.h"

#define CQ_SIZE 4096

struct region {
	struct fid_mr *mr;
	void *memory;
};

struct provider provider = { .fd = -1 };

static int open_best(void)
{
	struct fi_domain_attr domain = {
		.threading = FI_THREAD_DOMAIN,
		.resource_mgmt = FI_RM_ENABLED,
		.mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED |
			   FI_MR_PROV_KEY | FI_MR_ENDPOINT | FI_MR_HMEM,
	};
	struct fi_info hints = {
		.caps = FI_MSG | FI_RMA,
		.mode = FI_CONTEXT | FI_CONTEXT2,
		.domain_attr = &domain,
	};

	/* Providers start CUDA for FI_HMEM, and may slow all messages down. */
	return wireup_open_best(launcher, &hints,
				FI_ATOMIC | (driver_is_loaded() ? FI_HMEM : 0));
}

static bool is_named(const char *name)
{
	return !strcmp(provider.info->fabric_attr->prov_name, name);
}

static int open_queue(void)
{
	struct fi_cq_attr attr = { .size = CQ_SIZE,
				   .format = FI_CQ_FORMAT_MSG,
				   .wait_obj = FI_WAIT_FD };
	struct fid_domain *domain = wireup_domain(launcher);

	/* The descriptor of libfabric 1.17's "net" is always readable. */
	if (!is_named("net") &&
	    !fi_cq_open(domain, &attr, &provider.cq, NULL)) {
		if (!fi_control(&provider.cq->fid, FI_GETWAIT, &provider.fd))
			return 0;
		fi_close(&provider.cq->fid);
		provider.cq = NULL;
		provider.fd = -1;
	}
	attr.wait_obj = FI_WAIT_NONE;
	return fi_cq_open(domain, &attr, &provider.cq, NULL);
}

gaspi_return_t provider_open(void)
{
	int result = open_best();

	if (result)
		return launcher_check(result, GASPI_ERR_DEVICE);
	provider.info = wireup_info(launcher);
	result = open_queue();
	if (result) {
		engine_complain("cannot open a completion queue: %s",
				strerror(-result));
		return GASPI_ERR_DEVICE;
	}
	return launcher_check(
		wireup_bind(launcher, &provider.cq->fid, FI_TRANSMIT | FI_RECV),
		GASPI_ERR_DEVICE);
}

void provider_close(void)
{
	if (provider.cq)
		fi_close(&provider.cq->fid);
	provider = (struct provider){ .fd = -1 };
}

/*
 * libfabric promises nothing of the kind, and a NIC's atomics do race with the
 * CPU's. These providers do theirs with the target's CPU.
 */
bool provider_shares_atomics(void)
{
	const struct fi_info *info = provider.info;

	return (info->caps & FI_ATOMIC) &&
	       !(info->domain_attr->mr_mode & FI_MR_LOCAL) &&
	       (is_named("sockets") ||
		strstr(info->fabric_attr->prov_name, ";ofi_rxm"));
}

uint64_t provider_ordered_size(void)
{
	const struct fi_info *info = provider.info;

	if (info->tx_attr->msg_order & info->rx_attr->msg_order & FI_ORDER_SAW)
		return info->ep_attr->max_order_waw_size;
	return 0;
}

/* A connectionless provider lets anyone try a key. */
static uint64_t random_key(void)
{
	size_t size = provider.info->domain_attr->mr_key_size;
	uint64_t key;

	while (getrandom(&key, sizeof(key), 0) != sizeof(key))
		;
	return size && size < sizeof(key) ? key >> (64 - 8 * size) : key;
}

static int attach(struct fid_mr *mr)
{
	struct fid_ep *ep = wireup_endpoint(launcher);
	int result;

	if (!(provider.info->domain_attr->mr_mode & FI_MR_ENDPOINT))
		return 0;
	result = ep ? fi_mr_bind(mr, &ep->fid, 0) : -FI_EOPNOTSUPP;
	return result ? result : fi_mr_enable(mr);
}

#define LOCAL_ACCESS (FI_SEND | FI_RECV | FI_READ | FI_WRITE)
#define ALL_ACCESS (LOCAL_ACCESS | FI_REMOTE_READ | FI_REMOTE_WRITE)

static int enrol(struct iovec memory, struct fi_mr_attr attr,
		 struct region **made)
{
	struct region *region = must_calloc(1, sizeof(*region));
	int result;

	region->memory = memory.iov_base;
	attr.mr_iov = &memory;
	attr.iov_count = 1;
	attr.requested_key = random_key();
	result = fi_mr_regattr(wireup_domain(launcher), &attr, 0, &region->mr);
	if (result)
		region->mr = NULL;
	else
		result = attach(region->mr);
	if (result)
		region_close(region);
	*made = result ? NULL : region;
	return result;
}

struct region *region_open(void *memory, size_t size, bool by_key)
{
	struct fi_mr_attr attr = { .access =
					   by_key ? ALL_ACCESS : LOCAL_ACCESS };
	struct region *region;
	int result = enrol((struct iovec){ memory, size }, attr, &region);

	if (result)
		engine_complain("cannot register %zu bytes with %s: %s; see "
				"\"ulimit -l\"",
				size, provider.info->fabric_attr->prov_name,
				strerror(-result));
	return region;
}

struct region *region_open_on_device(void *memory, size_t size, int device)
{
	struct fi_mr_attr attr = { .access = ALL_ACCESS,
				   .iface = FI_HMEM_CUDA,
				   .device.cuda = device };
	struct region *region;

	enrol((struct iovec){ memory, size }, attr, &region);
	return region;
}

void region_close(struct region *region)
{
	if (region && region->mr)
		fi_close(&region->mr->fid);
	free(region);
}

void *region_descriptor(const struct region *region)
{
	return region ? fi_mr_desc(region->mr) : NULL;
}

struct remote_key region_key(const struct region *region)
{
	bool by_address = provider.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR;

	return (struct remote_key){ by_address ? (uintptr_t)region->memory : 0,
				    fi_mr_key(region->mr) };
}
